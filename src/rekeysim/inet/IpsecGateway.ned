package rekeysim.inet;

import inet.node.inet.StandardHost;

//
// A router that carries what it forwards through `numTunnels` IPsec tunnels to one peer. Each tunnel
// has its own rekeying protocol. Set `peer`, and `ipsec.outsideInterfaces` if the way to the peer is not `ppp0`.
//
module IpsecGateway extends StandardHost
{
    parameters:
        @display("i=abstract/router");
        string peer; // host name or IPv4 address of the other gateway
        int numTunnels @min(1) @max(4096) = default(1); // choose what each carries with rekeying[*].traffic
        forwarding = true;
        tcp.typename = default("MinRtoTcp");
    submodules:
        ipsec: Ipsec {
            outsideInterfaces = default("ppp0");
            @display("p=125,480;is=s");
        }
        rekeying[numTunnels]: <default("RapidRekeying")> like IRekeyingProtocol {
            peer = default(parent.peer);
            mode = default("tunnel");
            tunnelCount = default(parent.numTunnels);
            tunnelIndex = default(index);
            @display("p=1125,75,row,150");
        }
    connections:
        for i=0..numTunnels-1 {
            rekeying[i].socketOut --> at.in++;
            rekeying[i].socketIn <-- at.out++;
        }
}
