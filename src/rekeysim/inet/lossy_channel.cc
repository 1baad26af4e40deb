#include <cstring>
#include <functional>

#include "rekeysim/core/traffic/burst_loss.h"
#include "rekeysim/inet/adapters.h"
#include "rekeysim/inet/channel_streams.h"

namespace rekeysim {

/// See LossyChannel.ned. A lost packet takes its time on the link and arrives with a bit error.
class LossyChannel : public ChannelWithStreams {
  private:
    void initialize() override {
        cDatarateChannel::initialize();
        requireOwnStreams();
        const NedParameters parameters(*this);
        parameters.checkRanges();
        perPacket_ = parameters.flag("drawPerPacket");
        drawDelay_ = parameters.sampler("delay");
        drawDropProbability_ = parameters.sampler("dropProbability");
        delay_ = getDelay();  // the base class has drawn it
        dropProbability_ = drawDropProbability_();
        bursts_ = core::BurstLoss(parameters, [this] { return dblrand(); });
        hasBursts_ = parameters.number("meanBurstLength") > 0;
    }

    void handleParameterChange(const char* name) override {
        if (std::strcmp(name, "delay") == 0) {
            delay_ = drawDelay_();
        } else {
            dropProbability_ = drawDropProbability_();
        }
    }

    Result processMessage(omnetpp::cMessage* message, const omnetpp::SendOptions& options,
                          omnetpp::simtime_t time) override {
        Result result = cDatarateChannel::processMessage(message, options, time);
        if (auto* packet = dynamic_cast<omnetpp::cPacket*>(message)) {
            // An update, such as the end of an Ethernet frame, shares the fate of its transmission.
            if (!packet->isUpdate()) {
                drawFate(time);
            }
            packet->setBitError(packet->hasBitError() || lost_);
        }
        result.delay = delay_;
        return result;
    }

    void drawFate(const omnetpp::simtime_t& time) {
        if (perPacket_) {
            delay_ = drawDelay_();
            dropProbability_ = drawDropProbability_();
        }
        lost_ = dblrand() <
                (hasBursts_ ? bursts_.dropProbability(toCore(time), dropProbability_) : dropProbability_);
    }

    std::function<double()> drawDelay_;
    std::function<double()> drawDropProbability_;
    bool perPacket_ = false;
    omnetpp::simtime_t delay_;
    double dropProbability_ = 0;
    bool hasBursts_ = false;
    core::BurstLoss bursts_;
    bool lost_ = false;
};

Define_Channel(LossyChannel);

}  // namespace rekeysim
