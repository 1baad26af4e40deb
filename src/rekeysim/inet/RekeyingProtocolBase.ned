package rekeysim.inet;

//
// What all rekeying protocols share. A protocol extends this type, adds its parameters, and
// names its implementation in the core with the `@core` property.
//
simple RekeyingProtocolBase
{
    parameters:
        @class(rekeysim::RekeyingModule);
        @display("i=block/control");
        string ipsecModule = default("^.ipsec"); // the ~Ipsec module that receives the SAs
        string keySourceModule = default("<root>.qkd"); // the ~IKeySource that gives this end its keys, and which the peer must name too, or a ~KeyManager
        int keyPriority @min(-100) @max(100) = default(0); // in a QKD network, scarce key goes to the tunnels with the highest number first
        double reservedKeyRate @unit(bps) @min(0) @max(1e11) = default(0bps); // in a QKD network, key that each link of the path must promise this tunnel, for both directions together; without that it gets none
        string peer; // host name or IPv4 address of the other end
        string mode @enum("transport", "tunnel") = default("transport"); // "tunnel" wraps whole packets, as gateways need
        // Which of the traffic under PROTECT rules takes this tunnel, as the conditions of an ~Ipsec rule.
        // Empty means all; in transport mode, all to the peer. The first tunnel that matches wins, but
        // among tunnels for all traffic to several peers, that to the last peer on the route to the destination.
        string traffic = default("");
        volatile int tunnelCount @min(1) @max(4096) = default(1); // tunnels between these two hosts, which divide the SPIs among them
        int tunnelIndex @min(0) @max(4095) = default(0); // which of those tunnels this is, from 0; the same at both ends
        // Suite of the data channel. Those that start with `ah-` are AH, and those with `ipst-` IPST (docs/models/mkmp.md); the others are ESP.
        string dataSuite @enum("aes128gcm16", "aes256gcm16", "chacha20poly1305", "aes128ccm12", "aes256ccm12",
                               "aes128cbc-sha256", "aes256cbc-sha256", "aes256cbc-sha384", "aes256cbc-sha512",
                               "null-sha256", "ah-sha256", "ah-sha384", "ah-sha512",
                               "ipst-des-md5", "ipst-des", "ipst-md5", "ipst-none") = default("aes256ccm12");
        bool extendedSequenceNumbers = default(false); // data SAs count to 2^64 and not to 2^32 (RFC 4303); the same at both ends
        // When a key change is due and the supply has no key: "keep" sends under the current key until it is
        // `maxKeyAge` old and then holds traffic back; "hold" holds it back at once. Neither sends cleartext.
        string starvationPolicy @enum("keep", "hold") = default("keep");
        double maxKeyAge @unit(s) @min(0.0001) @max(8640000) = default(60s); // age at which an overdue key goes out of use; it does not shorten a longer key period
        double restartAt @unit(s) @min(-1) @max(8640000) = default(-1s); // when this peer crashes, and loses its SAs, timers and connections; below 0, never. See docs/models/restarts.md
        double restartDuration @unit(s) @min(0) @max(8640000) = default(0s); // how long this peer stays silent after `restartAt`

        // The course of this end's direction, for `rekeysim timeline`.
        @signal[keyInUse](type=double);
        @signal[keyInstalledAt](type=double);
        @signal[starving](type=double);
        @signal[lostOutOfSync](type=double);
        @signal[lostRejected](type=double);
        @signal[lostHeldBack](type=double);
        @statistic[keyInUse](title="position of the key that this end sends under, or -1 for none"; record=vector; interpolationmode=sample-hold);
        @statistic[keyInstalledAt](title="when the key that this end sends under was installed"; unit=s; record=vector; interpolationmode=sample-hold);
        @statistic[starving](title="1 while this end waits for a key that the supply lacks"; record=vector; interpolationmode=sample-hold);
        @statistic[lostOutOfSync](title="key position of a packet from this end that arrived out of sync"; record=vector; interpolationmode=none);
        @statistic[lostRejected](title="key position of a packet from this end that failed authentication or was replayed"; record=vector; interpolationmode=none);
        @statistic[lostHeldBack](title="packet that this end held back for want of a key"; record=vector; interpolationmode=none);

        @signal[keyBuffer](type=double);
        @statistic[keyBuffer](title="key in this sender's emptiest end-to-end buffer"; unit=b; record=vector; interpolationmode=sample-hold);
    gates:
        input socketIn;
        output socketOut;
}
