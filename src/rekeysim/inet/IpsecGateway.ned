package rekeysim.inet;

import inet.node.inet.StandardHost;

//
// A router that carries what it forwards through `numTunnels` IPsec tunnels, each with its own rekeying
// protocol. Set `peer`, or for a hub `rekeying[*].peer`. See docs/guides/networks.md.
// Its policies apply only to traffic that crosses an outside interface. Only a packet's first fragment has
// ports, so the others match any port in PROTECT rules and `traffic`, and no port in other rules.
//
// On INET a tunnel copies DSCP and ECN to the outer header, and a congestion mark back (RFC 6040). A marked
// packet that is not ECN-capable counts in `packetsDroppedInQueue`. Each gateway takes 1 from the inner time
// to live, and the outer one starts at 64. IPsec believes a router's report of the path MTU for 10 minutes.
//
module IpsecGateway extends StandardHost
{
    parameters:
        @display("i=abstract/router");
        string peer = default(""); // host name or IPv4 address of the other gateway, for the tunnels that name none
        int numTunnels @min(0) @max(4096) = default(1); // choose what each carries with rekeying[*].traffic
        forwarding = true;
        tcp.typename = default("MinRtoTcp");
    submodules:
        ipsec: Ipsec {
            outsideInterfaces = default("auto");
            @display("p=125,480;is=s");
        }
        rekeying[numTunnels]: <default("RapidRekeying")> like IRekeyingProtocol {
            peer = default(parent.peer);
            mode = default("tunnel");
            tunnelCount = default(tunnelsToPeer());
            tunnelIndex = default(earlierTunnelsToPeer());
            @display("p=1125,75,row,150");
        }
    connections:
        for i=0..numTunnels-1 {
            rekeying[i].socketOut --> at.in++;
            rekeying[i].socketIn <-- at.out++;
        }
}
