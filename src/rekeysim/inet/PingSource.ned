package rekeysim.inet;

import inet.applications.contract.IApp;

//
// Sends ICMP echo requests. ~Metrics records how many are answered, and how soon.
// Their size and interval are drawn once a run, or again for every request.
// It skips the requests that fall due while its node is down.
//
simple PingSource like IApp
{
    parameters:
        @class(rekeysim::PingSourceModule);
        @display("i=block/source");
        string metricsModule = default("<root>.metrics"); // the ~Metrics module that counts the pings
        string destAddress; // host name or IPv4 address of the host that answers
        volatile int messageLength @unit(B) @min(1) @max(65000) @mutable @drawnOnce(packet) @volatileIf(drawPerPacket) = default(56B); // ICMP payload
        volatile double sendInterval @unit(s) @min(0.000001) @max(86400) @mutable @drawnOnce(packet) @volatileIf(drawPerPacket) = default(1s); // time between requests
        bool drawPerPacket = default(false); // read messageLength and sendInterval for every request, not once
        // These two are drawn once. They are volatile so that their draws come after those above, and can use them.
        volatile double startTime @unit(s) @min(0) @max(8640000) @mutable @drawnOnce = default(0s); // when the first request leaves
        volatile double stopTime @unit(s) @max(8640000) @mutable @drawnOnce = default(-1s); // no request leaves from then on; negative means never
    gates:
        input socketIn;
        output socketOut;
}
