package rekeysim.inet;

import inet.applications.contract.IApp;

//
// The third party of a split-trust symmetric key agreement, after Arqit and Intel's white paper. It registers
// and authenticates ~Ikev2Ppk endpoints and gives them intermediate keys. It never learns a PPK. See docs/models/ppk.md.
// Put it in `app[]` of a third host, and name that host in the peers' `broker`. Anyone may register, once
// for each identity, and nothing is revoked. A crash empties its queue and keeps its accounts.
//
simple KeyBroker extends ServiceBase like IApp
{
    parameters:
        @core(broker);
        @display("i=block/cogwheel");
        int localPort @min(1) @max(65535) = default(4600); // UDP port on which it takes requests
        volatile double serviceTime @unit(s) @min(0) @max(3600) @mutable = default(1ms); // time to serve one request, read for each; it serves one at a time
        int queueCapacity @min(1) @max(1000000) = default(1000); // requests that may wait or be in service; further ones are dropped
        string outages = default(""); // periods in which it drops all requests, such as "10s..20s, 5min.."; it keeps its accounts

        @metric[brokerRequests](title="requests to the broker"; kind=total);
        @metric[brokerRequestsDropped](title="requests that the broker dropped"; kind=total);
        @metric[brokerWait](title="mean wait in the broker's queue"; unit=s; kind=total);
        @metric[brokerUtilization](title="broker busy / time"; kind=share);
}
