#include "rekeysim/core/protocols/protocol.h"

#include <algorithm>
#include <iterator>
#include <sstream>
#include <stdexcept>

#include "rekeysim/core/protocols/herald/herald.h"
#include "rekeysim/core/protocols/ike/ikev2.h"
#include "rekeysim/core/protocols/ipseq/ipseq.h"
#include "rekeysim/core/protocols/mkmp/mkmp.h"
#include "rekeysim/core/protocols/ppk/ikev2_ppk.h"
#include "rekeysim/core/protocols/rrp/rapid_rekeying.h"

namespace rekeysim::core {
namespace {

struct KnownProtocol {
    /// What its NED type gives as `@core`.
    const char* name;
    /// What it speaks to its peer. The two ends of a tunnel must speak the same.
    const char* speaks;
    std::unique_ptr<Protocol> (*make)(const ProtocolContext&);
};

template <typename Concrete>
std::unique_ptr<Protocol> construct(const ProtocolContext& context) {
    return std::make_unique<Concrete>(context);
}

// clang-format off
constexpr KnownProtocol knownProtocols[] = {
    {"herald", "Herald", herald::makeHerald},
    {"ike", "IKEv2", construct<ike::Ikev2>},
    {"ipseq", "IKEv2", ipseq::makeIpseq},
    {"mkmp", "MKMP", mkmp::makeMkmp},
    {"ppk", "IKEv2", ppk::makeIkev2Ppk},
    {"rrp", "Rapid Rekeying", construct<rrp::RapidRekeying>},
};
// clang-format on

const KnownProtocol& protocolNamed(const std::string& name) {
    for (const KnownProtocol& each : knownProtocols) {
        if (name == each.name) {
            return each;
        }
    }
    throw std::invalid_argument("The core has no protocol \"" + name +
                                "\". Check the NED type's @core property, or add a line to the table in "
                                "core/protocols/protocol.cc and run make.");
}

void requirePeerSpeaks(const ProtocolContext& context, const std::string& own) {
    const StreamName note =
        context.streamName(context.local < context.peer ? Role::master : Role::slave, "speaks");
    if (context.keys.agree(note, own)) {
        return;
    }
    // The peer's note stays, so `agree` now only compares.
    const KnownProtocol* peers =
        std::find_if(std::begin(knownProtocols), std::end(knownProtocols),
                     [&](const KnownProtocol& each) { return context.keys.agree(note, each.speaks); });
    throw std::invalid_argument(
        "one end of tunnel " + std::to_string(context.parameters.integer("tunnelIndex")) + " speaks " +
        peers->speaks + " and the other " + own +
        ", so it could carry nothing. Give the rekeying modules at both ends the same typename.");
}

}  // namespace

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
    const KnownProtocol& protocol = protocolNamed(name);
    requirePeerSpeaks(context, protocol.speaks);
    return protocol.make(context);
}

}  // namespace rekeysim::core
