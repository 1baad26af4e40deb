#include "rekeysim/core/protocols/rrp/settings.h"

#include <string>

#include "rekeysim/core/protocols/rrp/message.h"

namespace rekeysim::core::rrp {
namespace {

ControlChannel::Settings readTransport(const ProtocolContext& context) {
    const Parameters& parameters = context.parameters;
    const std::string transport = parameters.text("controlTransport");
    if (transport != "tcp" && transport != "udp") {
        parameters.reject("controlTransport", R"(unknown transport. Use "tcp" or "udp".)");
    }
    context.requireSameAtPeer("controlTransport", transport);
    context.requireSameAtPeer("controlPort", std::to_string(parameters.integer("controlPort")));
    return {transport == "tcp" ? IpProtocol::tcp : IpProtocol::udp,
            {context.peer, static_cast<Port>(parameters.integer("controlPort"))},
            Message::wireBytes,
            parameters.duration("retryInterval")};
}

}  // namespace

Settings::Settings(const ProtocolContext& context)
    : context(context),
      transport(readTransport(context)),
      data(context.addDataChannel()),
      control(context.ipsec.addControlChannel(context.peer,
                                              suiteParameter(context.parameters, "controlSuite"),
                                              ControlChannel::selectors(transport))),
      controlKeyInterval(context.parameters.duration("controlKeyInterval")),
      keepaliveTimeout(context.parameters.duration("keepaliveTimeout")),
      retryInterval(context.parameters.duration("retryInterval")),
      maxCatchUp(static_cast<std::uint64_t>(context.parameters.integer("maxCatchUp"))),
      omitCount(context.parameters.integer("omitCount")),
      omitAfter(context.parameters.integer("omitAfter")),
      advanceOnData(context.parameters.flag("advanceOnData")),
      keyFailureProbability(context.parameters.number("keyFailureProbability")) {}

KeyChain Settings::dataChain(Role role) const {
    return chain(role, "dataSuite", data.suite(), dataSpis, "installedSas");
}

KeyChain Settings::controlChain(Role role) const {
    return chain(role, "controlSuite", control.suite(), controlSpis, "installedControlSas");
}

KeyChain Settings::chain(Role role, const char* suiteName, const Suite& suite, SpiSpace space,
                         const char* sizeName) const {
    const auto reader =
        context.keys.open(context.streamName(role, suiteName), role, suite.name, suite.keyBytes);
    if (!reader) {
        context.parameters.reject(suiteName, "the peer uses another suite. Give both ends the same one.");
    }
    if (role == Role::slave) {
        context.keys.reserve(context.parameters, sizeName);
    }
    const auto tunnel = [&](const char* name) { return static_cast<Spi>(context.parameters.integer(name)); };
    return {*reader, space.part(tunnel("tunnelIndex"), tunnel("tunnelCount")),
            static_cast<std::size_t>(context.parameters.integer(sizeName))};
}

bool Settings::keyFails() const {
    return keyFailureProbability > 0 && context.host.random() < keyFailureProbability;
}

}  // namespace rekeysim::core::rrp
