package rekeysim.inet;

//
// A link whose delay and drop probability are drawn once a run, or again for every packet.
// Each direction draws its own. Delays drawn per packet reorder packets.
//
channel LossyChannel
{
    parameters:
        @class(rekeysim::LossyChannel);
        double datarate @unit(bps) @min(1) @max(1e12) = default(2Mbps); // bit rate
        volatile double delay @unit(s) @min(0) @max(3600) @mutable @volatileIf(drawPerPacket) = default(0s); // propagation delay
        volatile double dropProbability @min(0) @max(1) @mutable @volatileIf(drawPerPacket) = default(0); // chance that a packet is lost
        bool drawPerPacket = default(false); // read delay and dropProbability for every packet, not once
        // OMNeT++'s datarate channel, which the C++ class extends, requires these three.
        bool disabled = false;
        double ber = 0;
        double per = 0;
        @signal[channelBusy](type=long);
        @signal[messageSent](type=omnetpp::cMessage);
        @signal[messageDiscarded](type=omnetpp::cMessage);
}
