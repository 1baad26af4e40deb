#include "rekeysim/core/protocol.h"

#include <stdexcept>

#include "rekeysim/core/rrp/rapid_rekeying.h"

namespace rekeysim::core {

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
