#pragma once

#include <cstdint>
#include <iomanip>
#include <sstream>
#include <string>

namespace rekeysim::embedded {

/// A checksum of a run's course, which any change of it is all but sure to change.
class Digest {
  public:
    void add(std::uint64_t value) {
        state_ = (state_ ^ value) * 0x9e3779b97f4a7c15ULL;
        state_ ^= state_ >> 32U;
    }

    std::string text() const {
        std::ostringstream text;
        text << std::hex << std::setw(16) << std::setfill('0') << state_;
        return text.str();
    }

  private:
    std::uint64_t state_ = 0;
};

}  // namespace rekeysim::embedded
