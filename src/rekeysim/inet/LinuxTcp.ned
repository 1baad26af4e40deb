package rekeysim.inet;

import inet.transportlayer.contract.ITcp;

//
// TCP as Linux runs it: CUBIC, SACK, RACK, tail loss probes, and its timers and delayed ACKs. Choose it with
// `**.tcp.typename = "LinuxTcp"`. INET's applications can use it. See docs/models/linux-tcp.md.
// The window starts at 10 segments, and an attempt to connect ends after 131 s. There is no SACK
// compression, simultaneous open or urgent data. Only INET's applications close in order or read slowly.
//
simple LinuxTcp like ITcp
{
    parameters:
        @class(rekeysim::LinuxTcpModule);
        @display("i=block/wheelbarrow");
        int mss @min(88) @max(65000) = default(1460); // the MTU less 40 bytes, and less what IPsec adds; timestamps take 12 bytes of it
        bool nagleEnabled = default(true); // hold a small segment back while another is unacknowledged; false is TCP_NODELAY
        bool delayedAcksEnabled = default(true); // false acknowledges every segment at once, like `quickack` on a route
        double minRexmitTimeout @unit(s) @min(0.001) @max(120) = default(200ms); // `rto_min`: the timeout is at least this much above the mean round trip
        int maxSendBuffer @unit(B) @min(65536) @max(1000000000) = default(4MiB); // the most data that is sent and unacknowledged, as in `tcp_wmem`
        int maxReceiveBuffer @unit(B) @min(4096) @max(1000000000) = default(32MiB); // the receive window grows from 64 KiB up to this, as in `tcp_rmem`
        double timerTick @unit(s) @min(0.000001) @max(0.01) = default(4ms); // the period of the kernel's timers, 1/CONFIG_HZ
        int synLinearTimeouts @min(0) @max(127) = default(4); // how many retries of a SYN wait 1 s, like the first, before the waits double; 0 before Linux 6.5
        string checksumMode @enum("declared", "computed") @defaultOnly = default("declared"); // as in INET's Tcp; "computed" needs INET
    gates:
        input appIn @labels(TcpCommand/down);
        input ipIn @labels(TcpHeader, Ipv4ControlInfo/up);
        output appOut @labels(TcpCommand/up);
        output ipOut @labels(TcpHeader, Ipv4ControlInfo/down);
}
