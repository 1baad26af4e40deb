package rekeysim.inet;

import inet.applications.contract.IApp;

//
// Sends UDP datagrams at a constant rate, as a Poisson process, or in on and off periods.
//
simple UdpTrafficSource like IApp
{
    parameters:
        @class(rekeysim::UdpSourceModule);
        @display("i=block/source");
        string destAddress; // host name or IPv4 address of the receiver
        int destPort @min(1) @max(65535) = default(5000); // port of the receiver
        int messageLength @unit(B) @min(1) @max(65000) = default(1400B); // UDP payload
        double dataRate @unit(bps) @min(0) @max(1e11) = default(1Mbps); // payload rate; the mean for "poisson", the rate while on for "onOff"
        string pattern @enum("constant", "poisson", "onOff") = default("constant"); // spacing of the datagrams
        volatile double onDuration @unit(s) @min(0) = default(exponential(1s)); // length of each on period of "onOff"
        volatile double offDuration @unit(s) @min(0) = default(exponential(1s)); // length of each off period of "onOff"
        double startTime @unit(s) @min(0) @max(8640000) = default(0s); // when sending begins
        double stopTime @unit(s) @max(8640000) = default(-1s); // when sending ends; negative means never
    gates:
        input socketIn;
        output socketOut;
}
