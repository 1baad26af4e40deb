#include "rekeysim/core/io/output_file.h"

#include <cerrno>
#include <filesystem>
#include <system_error>
#include <utility>

namespace rekeysim::core {
namespace {

bool removeSuffix(std::string& text, std::string_view suffix) {
    const bool found = text.size() >= suffix.size() && text.substr(text.size() - suffix.size()) == suffix;
    text.resize(text.size() - (found ? suffix.size() : 0));
    return found;
}

}  // namespace

OutputFile::OutputFile(std::string path)
    : path_(std::move(path)), file_(std::fopen(path_.c_str(), "wb"), std::fclose) {
    if (!file_) {
        fail();
    }
}

OutputFile OutputFile::beside(std::string scalarFile, const char* suffix) {
    const char* partial = removeSuffix(scalarFile, ".part") ? ".part" : "";
    removeSuffix(scalarFile, ".sca");
    const std::filesystem::path path = scalarFile + suffix + partial;
    std::error_code showsWhenOpening;
    std::filesystem::create_directories(path.parent_path(), showsWhenOpening);
    return OutputFile(path);
}

void OutputFile::write(std::string_view text) {
    if (std::fwrite(text.data(), 1, text.size(), file_.get()) != text.size()) {
        fail();
    }
}

void OutputFile::close() {
    if (std::fclose(file_.release()) != 0) {
        fail();
    }
}

void OutputFile::fail() const {
    throw std::system_error(errno, std::generic_category(), "Cannot write " + path_);
}

}  // namespace rekeysim::core
