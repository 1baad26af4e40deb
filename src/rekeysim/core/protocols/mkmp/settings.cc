#include "rekeysim/core/protocols/mkmp/settings.h"

#include <algorithm>
#include <string>

#include "rekeysim/core/protocols/starvation.h"

namespace rekeysim::core::mkmp {

Settings::Settings(const ProtocolContext& context)
    : port(static_cast<Port>(context.parameters.integer("mkmpPort"))),
      firstNonce(static_cast<Nonce>(context.parameters.integer("tunnelIndex"))),
      masterKeyLifetime(context.parameters.duration("masterKeyLifetime")),
      keyLifetime(context.parameters.duration("keyInterval")),
      refreshmentFactor(context.parameters.number("refreshmentFactor")),
      gracePeriod(context.parameters.duration("gracePeriod")),
      retransmitTimeout(context.parameters.duration("retransmitTimeout")),
      messageCost(context.parameters.duration("messageCost")),
      sharesProcessor(context.parameters.flag("sharesProcessor")) {
    const Parameters& parameters = context.parameters;
    const std::string initiator = parameters.text("initiator");
    if (initiator != "lower" && initiator != "higher" && initiator != "both") {
        parameters.reject("initiator", R"(unknown peer. Use "lower", "higher" or "both".)");
    }
    leads = (context.local < context.peer) != (initiator == "higher");
    initiates = leads || initiator == "both";

    const std::string source = parameters.text("masterKeySource");
    if (source != "manual" && source != "qkd") {
        parameters.reject("masterKeySource", R"(unknown source. Use "manual" or "qkd".)");
    }
    usesQkd = source == "qkd";
    if (!usesQkd && parameters.text("masterKey").empty()) {
        parameters.reject("masterKey", R"(it is empty. Give a secret, or set masterKeySource to "qkd".)");
    }
    if (masterKeyLifetime == Time(0)) {
        masterKeyLifetime = never;
    } else if (masterKeyLifetime < std::chrono::milliseconds(1)) {
        parameters.reject("masterKeyLifetime", "it is too short. Give at least 1ms, or 0s for no limit.");
    }
    const Time keepUntilAge = readKeepUntilAge(parameters);
    masterKeyLimit = usesQkd ? std::max(masterKeyLifetime, keepUntilAge) : masterKeyLifetime;
}

Time Settings::refreshAge(Time lifetime) const {
    return lifetime == never ? never : lifetime - fromSeconds(toSeconds(lifetime) / refreshmentFactor);
}

}  // namespace rekeysim::core::mkmp
