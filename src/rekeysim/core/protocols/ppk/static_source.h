#pragma once

#include <optional>
#include <string>

#include "rekeysim/core/protocols/ike/extensions.h"
#include "rekeysim/core/protocols/ppk/message.h"

namespace rekeysim::core::ppk {

/// One PPK from the configuration, or none if `text` is empty. Its identifier is the same whatever the text,
/// so a wrong PPK shows only when authentication fails.
class StaticSource : public ike::SharedKeySource {
  public:
    explicit StaticSource(const std::string& text) {
        if (!text.empty()) {
            key_ = {bytesOf(std::uint64_t{0}), derive(Bytes(text.begin(), text.end()), "ppk")};
        }
    }

    void fetchNew(Answer answer) override { answer(key_); }
    void fetch(const Bytes& id, Answer answer) override {
        answer(key_ && key_->id == id ? key_ : std::nullopt);
    }

  private:
    std::optional<ike::SharedKey> key_;
};

}  // namespace rekeysim::core::ppk
