import inet.networklayer.configurator.ipv4.Ipv4NetworkConfigurator;
import inet.node.ethernet.EthernetLink;
import inet.node.ethernet.EthernetSwitch;
import inet.node.inet.StandardHost;
import rekeysim.inet.Encryptor;
import rekeysim.inet.IKeySource;
import rekeysim.inet.Metrics;

// A pair of encryptors around a switch, on which a bystander listens.
network Bump
{
    parameters:
        double lastRate @unit(bps) = default(10Gbps); // from the switch to the second encryptor
        double lastLoss = default(0);
    submodules:
        metrics: Metrics;
        configurator: Ipv4NetworkConfigurator;
        qkd: <default("rekeysim.inet.UnlimitedKeySource")> like IKeySource;
        alice: StandardHost;
        left: Encryptor {
            peer = default("right");
        }
        switch: EthernetSwitch;
        eve: StandardHost;
        right: Encryptor {
            peer = default("left");
        }
        bob: StandardHost;
    connections:
        alice.ethg++ <--> EthernetLink { datarate = 10Gbps; } <--> left.plain;
        left.cipher <--> EthernetLink { datarate = 10Gbps; } <--> switch.ethg++;
        switch.ethg++ <--> EthernetLink { datarate = parent.lastRate; per = parent.lastLoss; } <--> right.cipher;
        switch.ethg++ <--> EthernetLink { datarate = 10Gbps; } <--> eve.ethg++;
        right.plain <--> EthernetLink { datarate = 10Gbps; } <--> bob.ethg++;
}
