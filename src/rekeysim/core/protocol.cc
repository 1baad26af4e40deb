#include "rekeysim/core/protocol.h"

#include <sstream>
#include <stdexcept>

#include "rekeysim/core/ike/ikev2.h"
#include "rekeysim/core/ipseq/ipseq.h"
#include "rekeysim/core/mkmp/mkmp.h"
#include "rekeysim/core/ppk/ikev2_ppk.h"
#include "rekeysim/core/rrp/rapid_rekeying.h"

namespace rekeysim::core {

SecureChannel& ProtocolContext::addDataChannel() const {
    const std::string mode = parameters.text("mode");
    if (mode != "transport" && mode != "tunnel") {
        parameters.reject("mode", R"(unknown mode. Use "transport" or "tunnel".)");
    }
    if (parameters.integer("tunnelIndex") >= parameters.integer("tunnelCount")) {
        parameters.reject("tunnelIndex", "it must be below tunnelCount. Number the tunnels from 0.");
    }
    requireSameAtPeer("mode", mode);
    requireSameAtPeer("tunnelCount", std::to_string(parameters.integer("tunnelCount")));
    DataPath path;
    path.tunnelSource = mode == "tunnel" ? local : 0;
    try {
        path.traffic = readSelector(parameters.text("traffic"), ipsec.hosts());
    } catch (const std::invalid_argument& error) {
        parameters.reject("traffic", error.what());
    }
    const Suite& suite = suiteParameter(parameters, "dataSuite");
    if (suite.isIpst && ipsec.hasRealCrypto()) {
        parameters.reject("dataSuite",
                          "IPST is modelled by its sizes and costs alone. Turn realCrypto and capture off, "
                          "or use an ESP or AH suite.");
    }
    return ipsec.addDataChannel(peer, suite, path);
}

StreamName ProtocolContext::streamName(Role role, const std::string& purpose) const {
    const std::string name = purpose + std::to_string(parameters.integer("tunnelIndex"));
    return role == Role::master ? StreamName{local, peer, name} : StreamName{peer, local, name};
}

void ProtocolContext::requireSameAtPeer(const char* parameter, const std::string& value) const {
    if (!keys.agree(streamName(local < peer ? Role::master : Role::slave, parameter), value)) {
        parameters.reject(parameter, "the peer has another value. Give both ends the same one.");
    }
}

std::unique_ptr<Protocol> makeProtocol(const std::string& name, const ProtocolContext& context) {
    if (context.peer == context.local) {
        context.parameters.reject("peer", "this is the host's own address. Name the other end.");
    }
    // No two modules have the same address, so a second claim to this name comes from this host.
    std::ostringstream claimant;
    claimant << &context.host;
    if (!context.keys.agree(context.streamName(Role::master, "owner"), claimant.str())) {
        context.parameters.reject("tunnelIndex", "another tunnel to this peer has it. Give each its own.");
    }
    if (name == "ike") {
        return std::make_unique<ike::Ikev2>(context);
    }
    if (name == "ipseq") {
        if (suiteParameter(context.parameters, "dataSuite").isIpst) {
            context.parameters.reject(
                "dataSuite",
                "IPSeQ finds keys by sequence number, and IPST has none. Use an ESP or AH suite.");
        }
        return std::make_unique<ipseq::Ipseq>(context);
    }
    if (name == "mkmp") {
        return mkmp::makeMkmp(context);
    }
    if (name == "rrp") {
        return std::make_unique<rrp::RapidRekeying>(context);
    }
    if (name == "ppk") {
        return ppk::makeIkev2Ppk(context);
    }
    throw std::invalid_argument("The core has no protocol \"" + name +
                                "\"; check the NED type's @core property");
}

}  // namespace rekeysim::core
