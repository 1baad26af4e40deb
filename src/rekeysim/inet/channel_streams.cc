#include "rekeysim/inet/channel_streams.h"

#include <omnetpp/cmersennetwister.h>

#include <string>

namespace rekeysim {
namespace {

omnetpp::cValue evaluate(const char* text, const omnetpp::cComponent* component) {
    omnetpp::cDynamicExpression expression;
    expression.parseNedExpr(text);
    omnetpp::cExpression::Context context(const_cast<omnetpp::cComponent*>(component), nullptr);
    return expression.evaluate(&context);
}

omnetpp::cRNG* globalStream(int index) {
#if OMNETPP_VERSION < 0x0700
    return omnetpp::getEnvir()->getRNG(index);
#else
    return omnetpp::check_and_cast<omnetpp::cRngManager*>(omnetpp::getSimulation()->getRngManager())
        ->getRNG(index);
#endif
}

}  // namespace

omnetpp::cRNG* ChannelWithStreams::getRNG(int local) const {
    omnetpp::cRNG*& stream = streams_[local];
    if (stream == nullptr) {
        stream = globalStream(configuredStream(local));
    }
    return stream;
}

int ChannelWithStreams::configuredStream(int local) const {
    if (getSourceGate() == nullptr) {
        throw omnetpp::cRuntimeError(
            "A link draws a random number before it is connected, so its stream is unknown");
    }
    const std::string key = "rng-" + std::to_string(local);
    const char* value =
        omnetpp::getEnvir()->getConfig()->getPerObjectConfigValue(getFullPath().c_str(), key.c_str());
    return value == nullptr ? local : static_cast<int>(evaluate(value, this).intValue());
}

// With a stand-in for the stream, so that the test takes no number from the run.
void ChannelWithStreams::requireOwnStreams() {
    omnetpp::cRNG* configured = ChannelWithStreams::getRNG(0);
    omnetpp::cMersenneTwister standIn;
    streams_[0] = &standIn;
    evaluate("uniform(0, 1)", this);
    const auto byParameter = standIn.getNumbersDrawn();
    dblrand();
    streams_[0] = configured;
    if (byParameter == 0 || standIn.getNumbersDrawn() == byParameter) {
        throw omnetpp::cRuntimeError(
            "This link does not draw from its configured random stream, %d, so runs would not be comparable. "
            "Use an OMNeT++ that `rekeysim doctor` names as tested",
            configuredStream(0));
    }
}

}  // namespace rekeysim
