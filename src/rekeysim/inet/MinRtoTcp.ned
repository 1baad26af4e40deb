package rekeysim.inet;

import inet.transportlayer.tcp.Tcp;

//
// INET's TCP, with the minimum retransmission timeout as a parameter. At the default of 1 s it is
// INET's own algorithm. Other values work with TcpReno only. It also mends a fault of INET's that stops runs
// with `sackSupport`: after a timeout it resends in order, and skips nothing that was selectively acknowledged.
// After a restart it takes new ports, where INET's can stop the run with "Address already in use".
// ~IpsecHost and ~IpsecGateway have it. Give it to plain hosts with `**.tcp.typename = "MinRtoTcp"`.
//
simple MinRtoTcp extends Tcp
{
    parameters:
        @class(rekeysim::MinRtoTcp);
        double minRexmitTimeout @unit(s) @min(0.001) @max(240) = default(1s); // lower bound of the retransmission timeout
        tcpAlgorithmClass = default(this.minRexmitTimeout == 1s ? "TcpReno" : "rekeysim::MinRtoReno");
}
