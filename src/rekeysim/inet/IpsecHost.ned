package rekeysim.inet;

import inet.node.inet.StandardHost;

//
// INET's standard host with ~Ipsec and a rekeying protocol. Set `rekeying.peer` to the other end.
// With `hasStatus`, a shutdown drops the queues of its PPP interfaces, as a crash does.
//
module IpsecHost extends StandardHost
{
    parameters:
        tcp.typename = default("MinRtoTcp");
    submodules:
        ipsec: Ipsec {
            @display("p=125,480;is=s");
        }
        rekeying: <default("RapidRekeying")> like IRekeyingProtocol {
            @display("p=1125,75");
        }
    connections:
        rekeying.socketOut --> at.in++;
        rekeying.socketIn <-- at.out++;
}
