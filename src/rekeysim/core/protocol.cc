#include "rekeysim/core/protocol.h"

#include <algorithm>
#include <stdexcept>

#include "rekeysim/core/rrp/rapid_rekeying.h"

namespace rekeysim::core {

void ProtocolContext::requireSameAtPeer(const char* parameter, const std::string& value) const {
    if (!keys.agree({std::min(local, peer), std::max(local, peer), parameter}, value)) {
        parameters.reject(parameter, "the peer has another value. Give both ends the same one.");
    }
}

std::unique_ptr<Protocol> makeProtocol(const std::string& name, const ProtocolContext& context) {
    if (context.peer == context.local) {
        context.parameters.reject("peer", "this is the host's own address. Name the other end.");
    }
    if (name == "rrp") {
        return std::make_unique<rrp::RapidRekeying>(context);
    }
    throw std::invalid_argument("The core has no protocol \"" + name +
                                "\"; check the NED type's @core property");
}

}  // namespace rekeysim::core
