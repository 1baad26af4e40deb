package rekeysim.inet;

import inet.applications.contract.IApp;

//
// Sends UDP datagrams at a constant rate, as a Poisson process, or in on and off periods.
// Its size and rate are drawn once a run, or again for every datagram.
//
// The gap after a datagram is its payload over `dataRate`, so a mix of sizes keeps that rate, but is
// burstier than a Poisson process. A rate that is drawn for every datagram gives the harmonic mean of its
// draws. While such a rate is 0, the source sends nothing and reads it again every 10 ms.
//
simple UdpTrafficSource extends UdpSourceBase like IApp
{
    parameters:
        @core(dataRate);
        volatile int messageLength @unit(B) @min(1) @max(65000) @mutable @drawnOnce(packet) @volatileIf(drawPerPacket) = default(1400B); // UDP payload
        volatile double dataRate @unit(bps) @min(0) @max(1e12) @mutable @drawnOnce(packet) @volatileIf(drawPerPacket) = default(1Mbps); // payload rate; the mean for "poisson", the rate while on for "onOff"
        bool drawPerPacket = default(false); // read messageLength and dataRate for every datagram, not once
        string pattern @enum("constant", "poisson", "onOff") = default("constant"); // spacing of the datagrams
        volatile double onDuration @unit(s) @min(0) = default(exponential(1s)); // length of each on period of "onOff"
        volatile double offDuration @unit(s) @min(0) = default(exponential(1s)); // length of each off period of "onOff"
        // These two are drawn once. They are volatile so that their draws come after those above, and can use them.
        volatile double startTime @unit(s) @min(0) @max(8640000) @mutable @drawnOnce = default(0s); // when sending begins
        volatile double stopTime @unit(s) @max(8640000) @mutable @drawnOnce = default(-1s); // when sending ends; negative means never
        double maxTrainDuration @unit(s) @min(0) @max(3600) = default(0s); // above 0, the embedded engine carries the packets of up to this span as one; INET ignores it. See docs/guides/trains.md

        @metric[sourcesInTrains](title="sources that used trains / those that asked for them"; kind=share);
}
