import inet.networklayer.configurator.ipv4.Ipv4NetworkConfigurator;
import inet.node.inet.StandardHost;
import rekeysim.inet.IKeySource;
import rekeysim.inet.IpsecGateway;
import rekeysim.inet.LossyChannel;
import rekeysim.inet.Metrics;

//
// A hub with a link, a tunnel and a QKD link to each of its spokes, and a host behind each spoke.
// Both engines run this network.
//
network Hub
{
    parameters:
        int numSpokes @min(1) @max(4096) = default(6); // gateways around the hub
    submodules:
        metrics: Metrics;
        configurator: Ipv4NetworkConfigurator;
        qkd[numSpokes]: <default("UnlimitedKeySource")> like IKeySource;
        hub: IpsecGateway {
            numTunnels = parent.numSpokes;
        }
        spoke[numSpokes]: IpsecGateway {
            peer = "hub";
        }
        host[numSpokes]: StandardHost;
    connections:
        for i=0..numSpokes-1 {
            hub.pppg++ <--> link: LossyChannel <--> spoke[i].pppg++;
            spoke[i].pppg++ <--> access: LossyChannel { datarate = default(100Mbps); } <--> host[i].pppg++;
        }
}
