import inet.networklayer.configurator.ipv4.Ipv4NetworkConfigurator;
import inet.node.ethernet.Eth100M;
import inet.node.ethernet.EthernetSwitch;
import inet.node.inet.Router;
import inet.node.inet.StandardHost;
import rekeysim.inet.IKeySource;
import rekeysim.inet.IpsecGateway;
import rekeysim.inet.LossyChannel;
import rekeysim.inet.Metrics;

//
// Two offices on Ethernet, joined over two routers. All but metrics, qkd, the gateways and the
// lossy link is stock INET.
//
network Offices
{
    submodules:
        metrics: Metrics {
            @display("p=60,40;is=s");
        }
        configurator: Ipv4NetworkConfigurator {
            @display("p=840,40;is=s");
        }
        qkd: <default("UnlimitedKeySource")> like IKeySource {
            @display("p=450,70");
        }
        client[2]: StandardHost {
            @display("p=60,140,column,100");
        }
        switch: EthernetSwitch {
            @display("p=170,190");
        }
        branch: IpsecGateway {
            peer = "headOffice%eth0";
            ipsec.outsideInterfaces = "eth0";
            @display("p=280,190");
        }
        router[2]: Router {
            @display("p=390,190,row,120");
        }
        headOffice: IpsecGateway {
            peer = "branch%eth0";
            ipsec.outsideInterfaces = "eth0";
            @display("p=620,190");
        }
        server: StandardHost {
            @display("p=840,190");
        }
    connections:
        branch.ethg++ <--> Eth100M <--> router[0].ethg++;
        router[0].pppg++ <--> link: LossyChannel <--> router[1].pppg++;
        headOffice.ethg++ <--> Eth100M <--> router[1].ethg++;
        for i=0..1 {
            client[i].ethg++ <--> Eth100M <--> switch.ethg++;
        }
        branch.ethg++ <--> Eth100M <--> switch.ethg++;
        headOffice.ethg++ <--> Eth100M <--> server.ethg++;
}
