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
        string initiator @enum("lower", "higher", "both") = default("lower"); // which peer starts the runs, by its address
        int mkmpPort @min(1) @max(65535) = default(20000 + this.tunnelIndex); // UDP port at both ends

        string masterKeySource @enum("manual", "qkd") = default("manual"); // "qkd" takes each master key, 512 bits, from the key supply
        string masterKey = default("rekeysim"); // the manual master key. Peers with different ones reject each other's messages
        double masterKeyLifetime @unit(s) @min(0) @max(8640000) = default(0s); // 0 for no limit, else at least 1ms. When a manual master key expires, traffic is held back for good

        double keyInterval @unit(s) @min(0.001) @max(8640000) @drawnOnce(key) = default(3600s); // lifetime of a session key, after which nothing is sent under it
        double refreshmentFactor @min(1.1) @max(1000000) = default(10); // a session key or QKD master key is replaced when its lifetime divided by this remains
        double gracePeriod @unit(s) @min(0) @max(3600) = default(1s); // how long a session key still receives after its lifetime
        double retransmitTimeout @unit(s) @min(0.001) @max(3600) = default(500ms); // wait before an unanswered S or R message is sent again

        double messageCost @unit(s) @min(0) @max(10) @drawnOnce(message) = default(0s); // time to handle one fresh message; a refresh has one at its initiator and two at the other peer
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
