#pragma once

#include <optional>
#include <string>

#include "rekeysim/core/base/parameters.h"
#include "rekeysim/core/base/time.h"
#include "rekeysim/core/io/output_file.h"

namespace rekeysim::core {

/// The `.trace` file of a run: the log of all its modules, each line after its time and module.
class TraceFile {
  public:
    /// Creates the file if Metrics.ned's `writeTrace` asks for it, and there is a scalar file to lie beside.
    void open(const Parameters& metrics, const std::string& scalarFile) {
        if (metrics.flag("writeTrace") && !scalarFile.empty()) {
            file_ = OutputFile::beside(scalarFile, ".trace");
            file_->write("# rekeysim trace, format 1: seconds, module and text, with tabs between\n");
        }
    }

    bool isOpen() const { return file_.has_value(); }

    void write(Time now, const std::string& module, const std::string& line) {
        if (file_) {
            file_->write(decimalSeconds(now) + '\t' + module + '\t' + line + '\n');
        }
    }

    void close() {
        if (file_) {
            file_->close();
            file_.reset();
        }
    }

  private:
    std::optional<OutputFile> file_;
};

}  // namespace rekeysim::core
