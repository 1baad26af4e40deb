#pragma once

#include <cstdint>
#include <iomanip>
#include <ostream>
#include <string>

namespace rekeysim::core {

/// Where the lines of `Recorder::log` go. An engine has one for each module.
class Log {
  public:
    virtual ~Log() = default;
    /// Whether anyone reads at present.
    virtual bool wanted() const { return true; }
    virtual void write(const std::string& line) = 0;
};

/// An SPI in a line of the log, as Wireshark shows it.
struct ShownSpi {
    std::uint32_t spi;
};

inline std::ostream& operator<<(std::ostream& line, ShownSpi shown) {
    return line << "SPI 0x" << std::hex << std::setfill('0') << std::setw(8) << shown.spi << std::dec;
}

}  // namespace rekeysim::core
