package rekeysim.inet;

import inet.applications.contract.IApp;

//
// A node's key manager in a QKD network. It relays keys for others over the key sources whose `between`
// names its node, and gives keys to the protocols whose `keySourceModule` names it. A ~QkdSite has one, and
// it can stand in `app[]` of any other node. See docs/models/key-networks.md.
//
// If relayed keys are stuck on a dead path, the manager sends the same keys again under new pads, so none is
// lost or given twice. When several tunnels have waited for a block of key, the link hands it out at twice
// its mean rate, or the nearest tunnel would take it all.
//
simple KeyManager extends ServiceBase like IApp
{
    parameters:
        @class(rekeysim::KeyManagerModule);
        @display("i=block/buffer");
        int localPort @min(1) @max(65535) = default(4700); // UDP port; the same at all managers
        int authenticationCost @unit(b) @min(0) @max(4096) = default(128b); // link key that authenticates one message on one hop, where an order takes two; the same at all managers
        double retryInterval @unit(s) @min(0.001) @max(3600) = default(200ms); // a message that the neighbour has not acknowledged is sent again after this time

        // Each stream of a protocol has an end-to-end buffer. A tunnel has one or two streams in each direction.
        string relaying @enum("ahead", "onDemand") = default("ahead"); // fill the buffers ahead of use, or relay only what a protocol waits for
        int keysPerOrder @min(1) @max(256) = default(4); // "ahead": keys that are relayed in one message
        int lowThreshold @min(0) @max(10000) = default(8); // "ahead": a buffer is filled once it has, or has ordered, no more keys than this
        int highThreshold @min(1) @max(10000) = default(16); // "ahead": the most keys that it is filled to

        string routing @enum("fewestHops", "widest", "storeLevel") = default("fewestHops"); // the path with the fewest links, the fastest slowest link, or the fullest emptiest store; the same at all managers
        // Paths that a tunnel's keys take at once, with as few links in common as can be. Each order goes
        // where the fewest are open. An order that has waited for two `retryInterval`s is placed again, if
        // another path keeps up or has become the best.
        int paths @min(1) @max(8) = default(1);
        double detectionDelay @unit(s) @min(0) @max(86400) = default(1s); // a link is reported as cut once it has made no key for this long, or the neighbour has left a repeated message unacknowledged
        // How often the manager reads its stores' levels. It reports the rates and levels that the routing
        // needs once they have changed by a tenth.
        double reportInterval @unit(s) @min(0.001) @max(86400) = default(1s);
        // Mean wait of a tunnel whose `reservedKeyRate` three paths have refused, before it asks again. A
        // reservation closes when its protocol goes down. When its path is cut, the tunnel asks anew, and
        // shares with the others meanwhile.
        double admissionRetryInterval @unit(s) @min(0.001) @max(86400) = default(5s);

        // How protocols get keys from the buffers: at once, or in the manner of ETSI GS QKD 014 or 004. Under
        // 014, the key IDs cross the network as packets.
        string delivery @enum("direct", "etsi014", "etsi004") = default("direct");
        double requestLatency @unit(s) @min(0) @max(3600) @drawnOnce(request) = default(5ms); // 014 and 004: from a call to its answer, if the key is there
        int keysPerRequest @min(1) @max(10000) = default(1); // 014: keys that the master wants from one enc_keys
        int maxKeysPerRequest @min(1) @max(10000) = default(128); // 014: the manager's limit, to which a request is cut
        double pollInterval @unit(s) @min(0.000001) @max(3600) = default(100ms); // 014: wait after "out of keys" before asking again

        double restartAt @unit(s) @min(-1) @max(8640000) = default(-1s); // when this manager goes down; below 0, never. It keeps its keys and its state on disk
        double restartDuration @unit(s) @min(0) @max(8640000) = default(0s); // how long it stays silent after `restartAt`

        @metric[keyManagementBytes](title="traffic between key managers"; unit=B; kind=total);
        @metric[keyMessagesRepeated](title="messages that key managers sent again"; kind=total);
        @metric[keyReroutes](title="changes of a sender's key route"; kind=total);
        @metric[reservationsRefused](title="requests for a reserved key rate that were refused"; kind=total);

        // With `perTunnel`, each sending direction has these too, for the keys that its end draws.
        @metric[keyRateDelivered](title="key relayed end to end"; unit=bps; kind=total);
        @metric[keyHops](title="mean links that a key crossed"; kind=level);
        @metric[keyPathEpsilon](title="epsilon of one key, summed along its path"; kind=bound);

        // With `perTunnel`, each QKD link has these. The last five are its ledger, over the whole run.
        @metric[linkKeyRate](title="key rate of the link"; unit=bps; kind=total);
        @metric[linkUse](title="key drawn from the link / key that it made"; kind=level);
        @metric[linkDryRatio](title="time in which an order waited for the link's key / time"; kind=share);
        @metric[linkBitsGenerated](title="key that the link made"; unit=b; kind=total);
        @metric[linkBitsRelayed](title="link key that became keys and one-time pads"; unit=b; kind=total);
        @metric[linkBitsOverhead](title="link key spent on authentication and inside the source"; unit=b; kind=total);
        @metric[linkBitsDiscarded](title="link key that overflowed the store"; unit=b; kind=total);
        @metric[linkBitsStored](title="link key stored at the end"; unit=b; kind=level);
}
