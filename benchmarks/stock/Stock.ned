import inet.networklayer.configurator.ipv4.Ipv4NetworkConfigurator;
import inet.node.inet.StandardHost;
import ned.DatarateChannel;

//
// The link of ~PointToPoint, with none of rekeysim's modules.
//
network Stock
{
    submodules:
        configurator: Ipv4NetworkConfigurator;
        alice: StandardHost;
        bob: StandardHost;
    connections:
        alice.pppg++ <--> link: DatarateChannel <--> bob.pppg++;
}
