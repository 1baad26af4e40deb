package rekeysim.inet;

//
// What all sources of UDP datagrams share. The `@core` property names the pattern of their sizes
// and times in the core. A source skips the datagrams that fall due while its node is down.
//
simple UdpSourceBase
{
    parameters:
        @class(rekeysim::UdpSourceModule);
        @display("i=block/source");
        string destAddress; // host name or IPv4 address of the receiver
        int destPort @min(1) @max(65535) = default(5000); // port of the receiver
    gates:
        input socketIn;
        output socketOut;
}
