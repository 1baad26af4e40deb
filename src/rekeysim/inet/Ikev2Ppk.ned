package rekeysim.inet;

//
// IKEv2 with a post-quantum preshared key (PPK) in its keys, by RFC 8784 and optionally RFC 9867.
// The PPK is static, comes from the key supply, or is agreed through a ~KeyBroker. See docs/models/ppk.md.
// A peer that restarts loses the PPKs that it had loaded, and keeps its authentication key for the broker.
// Its downtime enters `ppkCoverage` once it is up again.
//
simple Ikev2Ppk extends Ikev2 like IRekeyingProtocol
{
    parameters:
        @core(ppk);
        @tableDefault[ppkSource](qkd);
        @tableDefault[ppkAtRekeying](true);
        // Under RFC 8784 only a new IKE SA takes a fresh PPK, so `ikeInterval` is the period of rotation.
        ikeRenewal = default("reauthenticate");
        string ppkSource @enum("static", "qkd", "broker") = default("static"); // where the PPKs come from; the same at both ends
        string ppk = default("rekeysim"); // the static PPK; empty for none. Peers with different ones fail authentication
        bool ppkRequired = default(true); // refuse keys without a PPK; if false, fall back on plain IKEv2 and count a downgrade
        bool ppkAtRekeying = default(false); // RFC 9867: each rekeying takes a fresh PPK too, so `keyInterval` is the period of rotation
        double ppkTimeout @unit(s) @min(0.001) @max(86400) = default(3s); // how long to wait for the key supply or an agreement
        double ppkReuseAge @unit(s) @min(0) @max(8640000) = default(0s); // when no fresh PPK can be had, the last one serves again if it is younger than this

        string broker = default("server"); // host name or IPv4 address of the node with the ~KeyBroker
        int brokerPort @min(1) @max(65535) = default(4600); // UDP port of the broker
        int ppkPort @min(1) @max(65534) = default(20000 + 2 * this.tunnelIndex); // UDP port for agreements at both ends; requests to the broker leave from the next
        double ppkRetryInterval @unit(s) @min(0.001) @max(86400) = default(1s); // wait before repeating an offer to the peer or a request to the broker; for the broker it doubles, up to 8 times this, until a reply comes
        double authKeyLifetime @unit(s) @min(0) @max(8640000) = default(600s); // age of a session after which the next agreement authenticates again and so ratchets the key

        @signal[ppkAge](type=double);
        @statistic[ppkAge](title="age of the PPK, each second"; unit=s; record=vector; interpolationmode=none);
        @metric[ppksAgreed](title="fresh PPKs"; kind=total);
        @metric[ppkFailures](title="requests that gave no fresh PPK"; kind=total);
        @metric[ppkReuses](title="PPKs used again"; kind=total);
        @metric[ppkDelay](title="mean time to get a fresh PPK"; unit=s; kind=level);
        @metric[ppkCoverage](title="time under a PPK / time"; kind=share);
        @metric[ppkAge](title="mean PPK age"; unit=s; kind=level);
        @metric[ppkAgeMax](title="greatest PPK age"; unit=s; kind=level);
}
