import inet.networklayer.configurator.ipv4.Ipv4NetworkConfigurator;
import inet.node.ethernet.Eth100M;
import inet.node.ethernet.EthernetSwitch;
import inet.node.inet.Router;
import inet.node.inet.StandardHost;
import rekeysim.inet.IpsecHost;
import rekeysim.inet.LossyChannel;
import rekeysim.inet.Metrics;
import rekeysim.inet.UnlimitedKeySource;

// A user's own network: Ethernet, a switch with a bystander, a router and a lossy link.
network Routed
{
    submodules:
        metrics: Metrics;
        configurator: Ipv4NetworkConfigurator;
        qkd: UnlimitedKeySource;
        alice: IpsecHost {
            rekeying.peer = "bob";
        }
        bob: IpsecHost {
            rekeying.peer = "alice";
        }
        bystander: StandardHost;
        switch: EthernetSwitch;
        router: Router;
    connections:
        alice.ethg++ <--> Eth100M <--> switch.ethg++;
        bystander.ethg++ <--> Eth100M <--> switch.ethg++;
        router.ethg++ <--> Eth100M <--> switch.ethg++;
        router.pppg++ <--> link: LossyChannel <--> bob.pppg++;
}
