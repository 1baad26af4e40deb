package rekeysim.simulations;

import inet.networklayer.configurator.ipv4.Ipv4NetworkConfigurator;
import inet.node.inet.StandardHost;
import rekeysim.inet.IKeySource;
import rekeysim.inet.IpsecGateway;
import rekeysim.inet.LossyChannel;
import rekeysim.inet.Metrics;

//
// Two gateways on one PPP link, each with `numHosts` plain hosts behind it on PPP links of their own.
// All tunnels share one QKD link. Both engines run this network.
//
network Gateways
{
    parameters:
        @display("bgb=760,380");
        int numHosts @min(1) @max(1000) = default(1); // hosts behind each gateway
        bool hasServer = default(false); // add `server`, a plain host with a link to alice and one to bob, both outside IPsec's protection
    submodules:
        metrics: Metrics {
            @display("p=60,50;is=s");
        }
        configurator: Ipv4NetworkConfigurator {
            @display("p=700,50;is=s");
        }
        qkd: <default("UnlimitedKeySource")> like IKeySource {
            @display("p=380,90");
        }
        alice: IpsecGateway {
            peer = "bob";
            ipsec.outsideInterfaces = default(parent.hasServer ? "ppp0 ppp1" : "ppp0");
            @display("p=240,210");
        }
        bob: IpsecGateway {
            peer = "alice";
            ipsec.outsideInterfaces = default(parent.hasServer ? "ppp0 ppp1" : "ppp0");
            @display("p=520,210");
        }
        server: StandardHost if hasServer {
            @display("p=380,310;i=device/server");
        }
        aliceHost[numHosts]: StandardHost {
            @display("p=80,140,column,70");
        }
        bobHost[numHosts]: StandardHost {
            @display("p=680,140,column,70");
        }
    connections:
        alice.pppg++ <--> link: LossyChannel <--> bob.pppg++;
        if hasServer {
            alice.pppg++ <--> aliceServerLink: LossyChannel { datarate = default(100Mbps); } <--> server.pppg++;
            bob.pppg++ <--> bobServerLink: LossyChannel { datarate = default(100Mbps); } <--> server.pppg++;
        }
        for i=0..numHosts-1 {
            aliceHost[i].pppg++ <--> aliceAccess: LossyChannel { datarate = default(100Mbps); } <--> alice.pppg++;
            bobHost[i].pppg++ <--> bobAccess: LossyChannel { datarate = default(100Mbps); } <--> bob.pppg++;
        }
}
