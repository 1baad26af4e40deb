package rekeysim.inet;

//
// What all key sources share: outages, the kind of store, and how keys reach a protocol.
// The `@core` property names the implementation in the core. See docs/models/keys.md and docs/models/key-stores.md.
//
simple KeySourceBase
{
    parameters:
        @class(rekeysim::KeySourceModule);
        @display("i=block/source");
        string metricsModule = default("<root>.metrics"); // the ~Metrics module that keeps the ledgers
        string between = default(""); // two nodes with a ~KeyManager, such as "paris lyon", which makes this a link of their QKD network; if empty, tunnels draw on it directly
        int blockSize @unit(b) @min(1) @max(1e12) = default(100000b); // secret key that the link distils at once
        // QKD security parameter of one block. A run's `epsilon` adds it for each hop and each block that its
        // keys begin.
        double epsilon @min(0) @max(1) = default(1e-10);
        string outages = default(""); // periods in which no key is made, such as "10s..20s, 5min.."

        string store @enum("plain", "q3p") = default("plain"); // one store, or Q3P's five
        double q3pConfirmationDelay @unit(s) @min(0) @max(3600) = default(20ms); // key stays in the pickup store this long after both ends have it
        int q3pThreshold @unit(b) @min(0) @max(1e12) = default(32768b); // key in the outgoing and in the incoming buffer before the application buffer gets any
        int q3pChunkSize @unit(b) @min(64) @max(1e12) = default(8192b); // key that one assignment moves to the application buffer
        int q3pMessageCost @unit(b) @min(0) @max(1e6) = default(128b); // key that an assignment spends from the outgoing buffer, and its answer from the incoming one

        string delivery @enum("direct", "etsi014", "etsi004") = default("direct"); // at once, or in the manner of ETSI GS QKD 014 or 004
        double requestLatency @unit(s) @min(0) @max(3600) @drawnOnce(request) = default(5ms); // 014 and 004: from a call to its answer, if the key is there
        int keysPerRequest @min(1) @max(10000) = default(1); // 014: keys that the master wants from one enc_keys
        // 014: the store's limit. A request is cut to this, and to what the store can hold.
        int maxKeysPerRequest @min(1) @max(10000) = default(128);
        // 014: time for key IDs to reach a slave that asks by index. Such a slave may read ahead, which makes
        // the master's call happen early. Other slaves get the IDs in their protocol's messages.
        double keyIdDelay @unit(s) @min(0) @max(3600) = default(10ms);
        // 014: wait after "out of keys" before asking again. The request keeps its place in the queue.
        double pollInterval @unit(s) @min(0.000001) @max(3600) = default(100ms);

        // Keys on which the two ends' stores disagree. The fault is at the end that gets a key by its ID or index.
        double keyLossProbability @min(0) @max(1) = default(0); // share of the keys that this end has lost
        double keyMismatchProbability @min(0) @max(1) = default(0); // share of the keys whose bytes differ at this end
        string keyFaultPeriods = default(""); // only keys that are issued in these periods have faults, such as "10s..20s"; empty means always

        @signal[storeLevel](type=double);
        @statistic[storeLevel](title="key in the store"; unit=b; record=vector; interpolationmode=linear);
}
