package rekeysim.inet;

//
// A link whose delay and drop probability are drawn once a run, or again for every packet.
// Each direction draws its own. Delays drawn per packet reorder packets.
// With `meanBurstLength`, each direction also has bursts of loss (Gilbert-Elliott). See docs/models/ipsec.md.
//
channel LossyChannel
{
    parameters:
        @class(rekeysim::LossyChannel);
        double datarate @unit(bps) @min(1) @max(1e12) = default(2Mbps); // bit rate
        volatile double delay @unit(s) @min(0) @max(3600) @mutable @volatileIf(drawPerPacket) = default(0s); // propagation delay
        volatile double dropProbability @min(0) @max(1) @mutable @volatileIf(drawPerPacket) = default(0); // chance that a packet is lost
        bool drawPerPacket = default(false); // read delay and dropProbability for every packet, not once
        double meanBurstLength @unit(s) @min(0) @max(1e6) = default(0s); // mean time in a burst of loss; 0 for no bursts
        double meanBurstGap @unit(s) @min(0.001) @max(1e6) = default(10s); // mean time from the end of a burst to the next, in which dropProbability holds
        double burstDropProbability @min(0) @max(1) = default(1); // chance that a packet is lost in a burst
        // OMNeT++'s datarate channel, which the C++ class extends, requires these three.
        bool disabled = false;
        double ber = 0;
        double per = 0;
        @signal[channelBusy](type=long);
        @signal[messageSent](type=omnetpp::cMessage);
        @signal[messageDiscarded](type=omnetpp::cMessage);
}
