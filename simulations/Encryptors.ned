package rekeysim.simulations;

import inet.networklayer.configurator.ipv4.Ipv4NetworkConfigurator;
import inet.node.ethernet.Eth10G;
import inet.node.ethernet.EthernetSwitch;
import inet.node.inet.StandardHost;
import rekeysim.inet.Encryptor;
import rekeysim.inet.IKeySource;
import rekeysim.inet.Metrics;

//
// Two servers on 10 Gbit/s Ethernet: joined directly, or through a switch, a pair of layer-2 encryptors
// with one QKD link, or both. Only INET runs this network.
//
// INET's hosts and switches take no time, so their time is added to the delay of their cables. It is the
// same for every frame, and limits no rate.
//
network Encryptors
{
    parameters:
        @inetOnly(Ethernet);
        @display("bgb=760,320");
        bool hasEncryptors = default(true); // put an encryptor next to each server
        bool hasSwitch = default(false); // put a switch in the middle
        double cableDelay @unit(s) @min(0) @max(1) = default(10ns); // propagation along each cable; the default is 2 m
        double hostDelay @unit(s) @min(0) @max(1) = default(0s); // time that a server takes to send a frame, and again to receive one
        double switchDelay @unit(s) @min(0) @max(1) = default(0s); // time that the switch takes to forward a frame that it has stored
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
        alice: StandardHost {
            @display("p=70,210;i=device/server");
        }
        bob: StandardHost {
            @display("p=690,210;i=device/server");
        }
        aliceEncryptor: Encryptor if hasEncryptors {
            peer = "bobEncryptor";
            @display("p=220,210");
        }
        bobEncryptor: Encryptor if hasEncryptors {
            peer = "aliceEncryptor";
            @display("p=540,210");
        }
        switch: EthernetSwitch if hasSwitch {
            @display("p=380,210");
        }
    connections:
        if !hasEncryptors && !hasSwitch {
            alice.ethg++ <--> Eth10G { delay = parent.cableDelay + 2 * parent.hostDelay; } <--> bob.ethg++;
        }
        if !hasEncryptors && hasSwitch {
            alice.ethg++ <--> Eth10G { delay = parent.cableDelay + parent.hostDelay + parent.switchDelay / 2; } <--> switch.ethg++;
            bob.ethg++ <--> Eth10G { delay = parent.cableDelay + parent.hostDelay + parent.switchDelay / 2; } <--> switch.ethg++;
        }
        if hasEncryptors {
            alice.ethg++ <--> Eth10G { delay = parent.cableDelay + parent.hostDelay; } <--> aliceEncryptor.plain;
            bob.ethg++ <--> Eth10G { delay = parent.cableDelay + parent.hostDelay; } <--> bobEncryptor.plain;
        }
        if hasEncryptors && !hasSwitch {
            aliceEncryptor.cipher <--> Eth10G { delay = parent.cableDelay; } <--> bobEncryptor.cipher;
        }
        if hasEncryptors && hasSwitch {
            aliceEncryptor.cipher <--> Eth10G { delay = parent.cableDelay + parent.switchDelay / 2; } <--> switch.ethg++;
            bobEncryptor.cipher <--> Eth10G { delay = parent.cableDelay + parent.switchDelay / 2; } <--> switch.ethg++;
        }
}
