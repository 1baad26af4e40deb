package rekeysim.simulations;

import inet.networklayer.configurator.ipv4.Ipv4NetworkConfigurator;
import rekeysim.inet.IKeySource;
import rekeysim.inet.LossyChannel;
import rekeysim.inet.Metrics;
import rekeysim.inet.QkdSite;

//
// A QKD network of sites in a ring or a chain. The QKD link `qkd[i]` and a data link lead from each site to the next.
//
network KeyRing
{
    parameters:
        int sites @min(3) @max(1000) = default(5); // sites in the ring
        bool closed = default(true); // the last site has links to the first
    submodules:
        metrics: Metrics { @display("p=60,50;is=s"); }
        configurator: Ipv4NetworkConfigurator { @display("p=160,50;is=s"); }
        site[sites]: QkdSite { @display("p=150,130,ring,250,190"); }
        qkd[closed ? sites : sites - 1]: <default("ConstantRateKeySource")> like IKeySource {
            between = default("site[" + string(index) + "] site[" + string((index + 1) % parent.sites) + "]");
        }
    connections:
        for i=0..sites-1, if closed || i < sites - 1 {
            site[i].pppg++ <--> link: LossyChannel <--> site[(i + 1) % sites].pppg++;
        }
}
