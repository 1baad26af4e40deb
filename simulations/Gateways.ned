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
        @display("bgb=760,360");
        int numHosts @min(1) @max(1000) = default(1); // hosts behind each gateway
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
            @display("p=240,210");
        }
        bob: IpsecGateway {
            peer = "alice";
            @display("p=520,210");
        }
        aliceHost[numHosts]: StandardHost {
            @display("p=80,140,column,70");
        }
        bobHost[numHosts]: StandardHost {
            @display("p=680,140,column,70");
        }
    connections:
        alice.pppg++ <--> link: LossyChannel <--> bob.pppg++;
        for i=0..numHosts-1 {
            aliceHost[i].pppg++ <--> aliceAccess: LossyChannel { datarate = default(100Mbps); } <--> alice.pppg++;
            bobHost[i].pppg++ <--> bobAccess: LossyChannel { datarate = default(100Mbps); } <--> bob.pppg++;
        }
}
