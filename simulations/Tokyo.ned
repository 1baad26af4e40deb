package rekeysim.simulations;

import inet.networklayer.configurator.ipv4.Ipv4NetworkConfigurator;
import rekeysim.inet.IKeySource;
import rekeysim.inet.LossyChannel;
import rekeysim.inet.Metrics;
import rekeysim.inet.QkdSite;

//
// The Tokyo QKD network of 2010, with the key rates and fibre lengths of Sasaki et al. (2011). docs/models/key-networks.md
// says where the figures were read. The data follows the QKD links, and takes 5 us for each kilometre.
//
network Tokyo
{
    submodules:
        metrics: Metrics { @display("p=60,50;is=s"); }
        configurator: Ipv4NetworkConfigurator { @display("p=160,50;is=s"); }
        koganei1: QkdSite { siteName = "Koganei-1"; @display("p=400,150"); }
        koganei2: QkdSite { siteName = "Koganei-2"; @display("p=400,380"); }
        koganei3: QkdSite { siteName = "Koganei-3"; @display("p=120,380"); }
        otemachi1: QkdSite { siteName = "Otemachi-1"; @display("p=700,150"); }
        otemachi2: QkdSite { siteName = "Otemachi-2"; @display("p=700,380"); }
        hongo: QkdSite { siteName = "Hongo"; @display("p=980,380"); }
        qkd1: <default("ConstantRateKeySource")> like IKeySource { between = "koganei1 otemachi1"; keyRate = default(81.7kbps); }
        qkd2: <default("ConstantRateKeySource")> like IKeySource { between = "koganei2 otemachi2"; keyRate = default(304kbps); }
        qkd3: <default("ConstantRateKeySource")> like IKeySource { between = "koganei1 koganei2"; keyRate = default(2.1kbps); }
        qkd4: <default("ConstantRateKeySource")> like IKeySource { between = "otemachi1 otemachi2"; keyRate = default(2kbps); }
        qkd5: <default("ConstantRateKeySource")> like IKeySource { between = "otemachi2 hongo"; keyRate = default(400bps); }
        qkd6: <default("ConstantRateKeySource")> like IKeySource { between = "koganei3 koganei2"; keyRate = default(250bps); }
    connections:
        koganei1.pppg++ <--> link1: LossyChannel { delay = default(225us); } <--> otemachi1.pppg++;
        koganei2.pppg++ <--> link2: LossyChannel { delay = default(225us); } <--> otemachi2.pppg++;
        koganei1.pppg++ <--> link3: LossyChannel { delay = default(450us); } <--> koganei2.pppg++;
        otemachi1.pppg++ <--> link4: LossyChannel { delay = default(120us); } <--> otemachi2.pppg++;
        otemachi2.pppg++ <--> link5: LossyChannel { delay = default(65us); } <--> hongo.pppg++;
        koganei3.pppg++ <--> link6: LossyChannel { delay = default(5us); } <--> koganei2.pppg++;
}
