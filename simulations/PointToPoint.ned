package rekeysim.simulations;

import inet.networklayer.configurator.ipv4.Ipv4NetworkConfigurator;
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
        @display("bgb=520,300");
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
    connections:
        alice.pppg++ <--> link: LossyChannel <--> bob.pppg++;
}
