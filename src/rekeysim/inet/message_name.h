#pragma once

#include <inet/common/packet/Packet.h>
#include <inet/common/packet/chunk/BytesChunk.h>

#include <string>

#include "rekeysim/core/base/bytes.h"

namespace rekeysim {

/// TCP names its segments itself, so a control message's name rides on its bytes.
class MessageName : public inet::TagBase {
  public:
    MessageName* dup() const override { return new MessageName(*this); }

    const char* name = "";
};

inline inet::Packet* streamMessage(const core::Bytes& bytes, const char* name) {
    const auto content = inet::makeShared<inet::BytesChunk>(bytes);
    content->addTag<MessageName>()->name = name;
    return new inet::Packet(name, content);
}

/// Names a TCP segment after the first control message that it carries, if any.
inline void nameAfterContent(inet::Packet& segment) {
    const auto tags = segment.peekData()->getAllTags<MessageName>();
    if (!tags.empty()) {
        segment.setName(tags.front().getTag()->name);
    }
}

}  // namespace rekeysim
