package rekeysim.simulations;

import inet.networklayer.configurator.ipv4.Ipv4NetworkConfigurator;
import rekeysim.inet.IKeySource;
import rekeysim.inet.LossyChannel;
import rekeysim.inet.Metrics;
import rekeysim.inet.QkdSite;

//
// A QKD network of a control centre and its substations. All keys cross one trunk to a trusted relay, and then
// each substation's own last hop. The data takes the same way. Set `centre.rekeying[*].peer`, as ini/networks.ini does.
//
network Utility
{
    parameters:
        int substations @min(1) @max(998) = default(6); // each has one tunnel to the centre
    submodules:
        metrics: Metrics { @display("p=60,50;is=s"); }
        configurator: Ipv4NetworkConfigurator { @display("p=160,50;is=s"); }
        centre: QkdSite {
            @display("p=190,290");
            numTunnels = parent.substations;
        }
        relay: QkdSite { @display("p=500,290"); }
        substation[substations]: QkdSite {
            @display("p=900,70,column,130");
            numTunnels = 1;
            peer = "centre";
        }
        qkdTrunk: <default("ConstantRateKeySource")> like IKeySource {
            between = "centre relay";
        }
        qkd[substations]: <default("ConstantRateKeySource")> like IKeySource {
            between = "relay substation[" + string(index) + "]";
        }
    connections:
        centre.pppg++ <--> linkTrunk: LossyChannel <--> relay.pppg++;
        for i=0..substations-1 {
            relay.pppg++ <--> link: LossyChannel <--> substation[i].pppg++;
        }
}
