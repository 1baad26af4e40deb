import inet.networklayer.configurator.ipv4.Ipv4NetworkConfigurator;
import inet.node.inet.Router;
import inet.node.inet.StandardHost;
import rekeysim.inet.*;

// A user's own networks, which both engines run.

network Base
{
    submodules:
        ledger: Metrics;
        configurator: Ipv4NetworkConfigurator;
        qkd: <default("UnlimitedKeySource")> like IKeySource;
}

module Site extends IpsecGateway
{
    parameters:
        rekeying[*].keyInterval = default(430ms);
}

network Chain extends Base
{
    parameters:
        int routers = default(2);
    types:
        channel Core extends LossyChannel
        {
            datarate = default(1.3Mbps);
        }
    submodules:
        alice: IpsecHost {
            rekeying.peer = "bob";
        }
        router[routers]: Router {
            gates:
                pppg[2];
        }
        bob: IpsecHost {
            rekeying.peer = "alice";
        }
    connections:
        alice.pppg++ <--> LossyChannel <--> router[0].pppg[1];
        router[i - 1].pppg[0] <--> Core <--> router[i].pppg[1] for i=1..sizeof(router)-1;
        router[routers - 1].pppg[0] <--> LossyChannel <--> bob.pppg++;
}

network Mesh extends Base
{
    parameters:
        int n = default(5);
    submodules:
        host[n]: StandardHost;
        gateway[n]: Site {
            numTunnels = parent.n - 1;
        }
    connections:
        for i=0..n-1, for j=0..n-1, if i < j {
            gateway[i].pppg++ <--> LossyChannel { datarate = (3 + 0.13 * i + 0.71 * j) * 1Mbps; } <--> gateway[j].pppg++;
        }
        for i=0..n-1 {
            host[i].pppg++ <--> LossyChannel { datarate = 100Mbps; } <--> gateway[i].pppg++;
        }
}

// The hub reaches all spokes by one interface, and that is not its first. It comes last, so it responds.
network Star extends Base
{
    submodules:
        spoke[3]: Site {
            peer = "hub";
        }
        host[3]: StandardHost;
        router: Router;
        server: StandardHost;
        office: StandardHost;
        hub: Site {
            numTunnels = 3;
        }
    connections:
        hub.pppg++ <--> LossyChannel { datarate = 100Mbps; } <--> office.pppg++;
        hub.pppg++ <--> LossyChannel { datarate = 11Mbps; } <--> router.pppg++;
        server.pppg++ <--> LossyChannel { datarate = 7Mbps; } <--> router.pppg++;
        for i=0..2 {
            host[i].pppg++ <--> LossyChannel { datarate = 100Mbps; } <--> spoke[i].pppg++;
            spoke[i].pppg++ <--> LossyChannel { datarate = (3 + 0.37 * i) * 1Mbps; } <--> router.pppg++;
        }
}

// Two ways of three hops. Alice takes that over router[0] and bob the other, each by its second interface.
network Ring extends Base
{
    submodules:
        alice: IpsecHost {
            rekeying.peer = "bob";
        }
        bob: IpsecHost {
            rekeying.peer = "alice";
        }
        router[4]: Router;
    connections:
        alice.pppg++ <--> LossyChannel <--> router[2].pppg++;
        router[2].pppg++ <--> back: LossyChannel <--> router[1].pppg++;
        bob.pppg++ <--> LossyChannel <--> router[3].pppg++;
        router[3].pppg++ <--> there: LossyChannel <--> router[0].pppg++;
        alice.pppg++ <--> LossyChannel <--> router[0].pppg++;
        bob.pppg++ <--> LossyChannel <--> router[1].pppg++;
}

// Gateways in a row, each with a host.
network Row extends Base
{
    submodules:
        gateway[4]: Site;
        host[4]: StandardHost;
    connections:
        for i=0..3 {
            host[i].pppg++ <--> LossyChannel { datarate = 100Mbps; } <--> gateway[i].pppg++;
            gateway[i - 1].pppg++ <--> LossyChannel { datarate = (2 + 0.3 * i) * 1Mbps; } <--> gateway[i].pppg++ if i > 0;
        }
}
