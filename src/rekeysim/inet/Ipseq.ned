package rekeysim.inet;

//
// IPSeQ of Gao et al.: ~Ikev2 with two quantum keys in its handshake, and child SAs whose key changes with
// the ESP sequence number. It includes the peer's quantum key interface (QKI). See docs/models/ipseq.md.
//
// `keyReuse` is the mean number of packets under the quantum keys that went out of use, and `keyReuseMax`
// also covers the last key. `keyChangeDelay` runs from the request for a window to its confirmation, without
// any wait for the supply and without an SA's first `keyQueueLength` windows; IKE's rekeyings count in it
// too. `resets` counts connections given up after `qkiTimeout`, and `keyChangesPostponed` windows that ended
// with no next key. `starvationTime` includes the handshake's wait for key, but neither the wait for a
// confirmation nor time on plain IKEv2. `keyBitsDrained` includes the warm-up.
//
simple Ipseq extends Ikev2 like IRekeyingProtocol
{
    parameters:
        @core(ipseq);
        @tableInterval(fixedKeyReuse; otherwise=minKeyReuse);
        @tableDefault[allowFallback](false);
        @tableDefault[qkiPort]("25000 + $index");
        dataSuite = default("aes128gcm16");
        bool allowFallback = default(true); // go on as plain IKEv2 if either peer lacks QKD or keys; `downgrades` counts it
        double quantumKeyWait @unit(s) @min(0) @max(3600) = default(1s); // how long a handshake waits for key that the supply lacks
        double handshakeRateLimit @min(0) @max(1e6) = default(0); // handshakes a second for which a responder takes quantum keys; 0 sets no limit
        // What is wrong with this peer's QKI: it has no keys, or gives other bytes than the peer's for qkey1 and qkey2, or for the data.
        string quantumKeyFault @enum("none", "missing", "wrongHandshakeKeys", "wrongDataKeys") = default("none");

        int fixedKeyReuse @min(0) @max(2000000000) = default(0); // packets that each key protects; with 0 the controller chooses
        int minKeyReuse @min(1) @max(2000000000) = default(64); // fewest packets a key that the controller may choose
        // Most packets a key that the controller may choose. The paper's example of 17,000 at 10 Gbit/s needs
        // more than this default, which is the paper's own bound.
        int maxKeyReuse @min(1) @max(2000000000) = default(10000);
        // The controller's choice until it has measured the traffic: 100, or the nearer bound if that lies outside them.
        int initialKeyReuse @min(1) @max(2000000000) = default(this.minKeyReuse > 100 ? this.minKeyReuse : (this.maxKeyReuse < 100 ? this.maxKeyReuse : 100));
        // Windows that the sender has announced ahead of the one in use. A rekeying by IKE discards their
        // keys, and does not restart the count towards `maxKeyAge`. The new SA's own key then serves for the
        // packets expected in twice the last confirmation delay; a burst beyond those is held back.
        int keyQueueLength @min(1) @max(1000) = default(16);

        int keyBufferSize @min(1) @max(10000) = default(32); // keys that the QKI keeps ready for an outbound SA
        double keyRequestRate @unit(bps) @min(0) @max(1e12) = default(0bps); // above 0, that buffer is refilled at this fixed rate; with 0 it is fair, and refilled on demand
        // Time for a request to the local QKI and its answer. It blocks no other work.
        double qkiDelay @unit(s) @min(0) @max(10) @drawnOnce(request) = default(0s);
        int qkiPort @min(1) @max(65535) = default(5500 + this.tunnelIndex); // TCP port on which a QKI hears of the peer's windows
        double qkiTimeout @unit(s) @min(0.001) @max(86400) = default(10s); // a QKI that waits this long for a confirmation opens a new connection; it must exceed two round trips

        @signal[windowLength](type=double);
        @statistic[windowLength](title="key reuse of the window in use"; record=vector; interpolationmode=sample-hold);
        @metric[keyReuse](title="mean key reuse (packets)"; kind=level);
        @metric[keyReuseMax](title="greatest key reuse (packets)"; kind=level);
        @metric[keyBitsDrained](title="key lost to forged handshakes"; unit=b; kind=total);
}
