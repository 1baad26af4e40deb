#pragma once

#include <cstdio>
#include <memory>
#include <string>
#include <string_view>

#include "rekeysim/core/base/bytes.h"

namespace rekeysim::core {

/// A file being written. Every failure throws, with the path and the system's reason.
class OutputFile {
  public:
    explicit OutputFile(std::string path);
    /// A file beside a run's scalar file, in a folder that is made if need be. With the suffix `.pcap`,
    /// `X.sca` gives `X.pcap`, and a sweep's `X.sca.part` gives `X.pcap.part`.
    static OutputFile beside(std::string scalarFile, const char* suffix);

    void write(std::string_view text);
    void write(const Bytes& bytes) { write({reinterpret_cast<const char*>(bytes.data()), bytes.size()}); }
    void close();

  private:
    [[noreturn]] void fail() const;

    std::string path_;
    std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_;
};

}  // namespace rekeysim::core
