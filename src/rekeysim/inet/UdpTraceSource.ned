package rekeysim.inet;

import inet.applications.contract.IApp;

//
// Replays a CSV log of times and packet sizes, such as Wireshark's export, with one UDP datagram for
// each row. `rekeysim trace` makes such a log from a capture.
// The datagram's IP packet has the original length: its payload is a frame's size less 42 B, or an IP
// packet's less 28 B, and at least 1 B. All rows go to `destAddress`, so export one direction only.
//
simple UdpTraceSource extends UdpSourceBase like IApp
{
    parameters:
        @core(trace);
        string trace; // the text of the log, usually readFile("packets.csv")
        string sizeOf @enum("frame", "ipPacket", "payload"); // what the sizes measure: an Ethernet frame without its checksum, as Wireshark's Length does; an IP packet; or a UDP payload
        bool loop = default(false); // start again at the end of the trace
        double loopPeriod @unit(s) @min(0) @max(8640000) = default(0s); // with loop, the time from one start of the trace to the next; 0s for its length plus its mean gap
        double traceOffset @unit(s) @min(0) @max(8640000) = default(0s); // the point of the trace, counted from its first row, at which the replay begins
        double startTime @unit(s) @min(0) @max(8640000) = default(0s); // when the replay begins
        double stopTime @unit(s) @max(8640000) = default(-1s); // when sending ends; negative means never
        string timeColumn = default(""); // heading of the times, or their column's number from 1; if empty, the log must make it clear
        string sizeColumn = default(""); // the same for the sizes
        string timeUnit = default(""); // unit of the times, such as "ms" or "us"; it overrules the header
        string sizeUnit = default(""); // unit of the sizes, such as "B" or "bit"; it overrules the header
}
