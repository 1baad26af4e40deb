package rekeysim.inet;

//
// The session key protocol of MKMP (Cheng et al., 1995), which derives session keys from a manual
// or a QKD master key. See docs/models/mkmp.md.
//
simple Mkmp extends RekeyingProtocolBase like IRekeyingProtocol
{
    parameters:
        @core(mkmp);
        @tableDefault[masterKeySource](qkd);
        @tableDefault[masterKeyLifetime]("$interval");
        mode = default("tunnel");
        dataSuite = default("ipst-des-md5");
        // Which peer starts the refreshes, by its address. With "both", the lower address draws the QKD
        // master keys, and its refresh goes on when two cross.
        string initiator @enum("lower", "higher", "both") = default("lower");
        int mkmpPort @min(1) @max(65535) = default(20000 + this.tunnelIndex); // UDP port at both ends

        string masterKeySource @enum("manual", "qkd") = default("manual"); // "qkd" takes each master key, 512 bits, from the key supply
        string masterKey = default("rekeysim"); // the manual master key. Peers with different ones reject each other's messages
        double masterKeyLifetime @unit(s) @min(0) @max(8640000) = default(0s); // 0 for no limit, else at least 1ms. When a manual master key expires, traffic is held back for good

        // Lifetime of a session key, from when a peer begins to send under it. Keys change every `keyInterval
        // * (1 - 1 / refreshmentFactor) + min(2 * (delay + messageCost), gracePeriod)`.
        double keyInterval @unit(s) @min(0.001) @max(8640000) @drawnOnce(key) = default(3600s);
        double refreshmentFactor @min(1.1) @max(1000000) = default(10); // a session key or QKD master key is replaced when its lifetime divided by this remains
        // How long a session key still receives after its lifetime. If the S message that names a QKD master
        // key comes later than this and no next key follows, the other peer sends under that key for too
        // long, and those packets count as out of sync.
        double gracePeriod @unit(s) @min(0) @max(3600) = default(1s);
        double retransmitTimeout @unit(s) @min(0.001) @max(3600) = default(500ms); // wait before an unanswered S or R message is sent again

        // Time to handle one fresh message; a refresh has one at its initiator and two at the other peer. A
        // stale message costs nothing, and up to 64 fresh ones can wait.
        double messageCost @unit(s) @min(0) @max(10) @drawnOnce(message) = default(0s);
        bool sharesProcessor = default(false); // spend `messageCost` on the processor of ~Ipsec, so that data packets wait for it

        @signal[sessionKey](type=double);
        @statistic[sessionKey](title="number of the session key that this peer sends under"; record=vector; interpolationmode=sample-hold);
        @metric[keyChangeDelay](title="mean time for a key change"; unit=s; kind=level);
        @metric[retransmissions](title="requests sent again"; kind=total);
        @metric[rekeyCollisions](title="simultaneous rekeyings"; kind=total);
        @metric[staleMessages](title="messages rejected for their nonce or master key ID"; kind=total);
        @metric[invalidMessages](title="messages rejected for their form or MAC"; kind=total);
        @metric[sessionKeyExpiries](title="session keys that expired in use"; kind=total);
        @metric[masterKeyChanges](title="master keys replaced"; kind=total);
        @metric[masterKeyExpiries](title="master keys that expired in use"; kind=total);
}
