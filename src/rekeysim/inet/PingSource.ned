package rekeysim.inet;

import inet.applications.contract.IApp;

//
// Sends ICMP echo requests at a fixed interval. ~Metrics records how many are answered, and how soon.
//
simple PingSource like IApp
{
    parameters:
        @class(rekeysim::PingSourceModule);
        @display("i=block/source");
        string metricsModule = default("<root>.metrics"); // the ~Metrics module that counts the pings
        string destAddress; // host name or IPv4 address of the host that answers
        int messageLength @unit(B) @min(1) @max(65000) = default(56B); // ICMP payload
        double sendInterval @unit(s) @min(0.000001) @max(86400) = default(1s); // time between requests
        double startTime @unit(s) @min(0) @max(8640000) = default(0s); // when the first request leaves
        double stopTime @unit(s) @max(8640000) = default(-1s); // no request leaves from then on; negative means never
    gates:
        input socketIn;
        output socketOut;
}
