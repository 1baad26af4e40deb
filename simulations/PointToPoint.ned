package rekeysim.simulations;

import inet.networklayer.configurator.ipv4.Ipv4NetworkConfigurator;
import inet.node.inet.StandardHost;
import rekeysim.inet.IKeySource;
import rekeysim.inet.IpsecHost;
import rekeysim.inet.LossyChannel;
import rekeysim.inet.Metrics;

//
// Two hosts on one PPP link, with one QKD link between them. Both engines run this network.
//
network PointToPoint
{
    parameters:
        @display("bgb=520,380");
        bool hasServer = default(false); // add `server`, a plain host with a link to alice and one to bob, both outside IPsec's protection
    submodules:
        metrics: Metrics {
            @display("p=60,50;is=s");
        }
        configurator: Ipv4NetworkConfigurator {
            @display("p=460,50;is=s");
        }
        qkd: <default("UnlimitedKeySource")> like IKeySource {
            @display("p=260,90");
        }
        alice: IpsecHost {
            rekeying.peer = "bob";
            @display("p=110,210");
        }
        bob: IpsecHost {
            rekeying.peer = "alice";
            @display("p=410,210");
        }
        server: StandardHost if hasServer {
            @display("p=260,310;i=device/server");
        }
    connections:
        alice.pppg++ <--> link: LossyChannel <--> bob.pppg++;
        if hasServer {
            alice.pppg++ <--> aliceServerLink: LossyChannel { datarate = default(100Mbps); } <--> server.pppg++;
            bob.pppg++ <--> bobServerLink: LossyChannel { datarate = default(100Mbps); } <--> server.pppg++;
        }
}
