package rekeysim.inet;

//
// IPsec for one host or gateway: a policy database, an SA database, ESP, AH and IPST.
// It hooks into the host's IPv4 layer. An ~IRekeyingProtocol installs the SAs.
// A packet under a PROTECT rule that finds no SA is held back, never sent in the clear.
//
simple Ipsec
{
    parameters:
        @class(rekeysim::IpsecModule);
        @display("i=block/encap");
        string networkProtocolModule = default("^.ipv4.ip"); // the IPv4 module to hook into
        string metricsModule = default("<root>.metrics"); // the ~Metrics module that keeps the ledgers
        // Names of the interfaces that face the unprotected network, with spaces between and wildcards allowed. Traffic on the others passes untouched.
        // "auto" stands for those that lead to a peer.
        string outsideInterfaces = default("*");
        // Rules separated by semicolons; the first match wins and no match discards. A rule is
        // PROTECT, BYPASS or DISCARD, then any of: udp, tcp, icmp, local=ADDRESS[/BITS],
        // remote=ADDRESS[/BITS], localPort=N[-M], remotePort=N[-M]. An address may be a host name.
        string policies = default("PROTECT");
        // BYPASS and DISCARD rules for each packet that this node forwards, in either direction. They are
        // written like `policies`, but here local= is the packet's source and remote= its destination.
        string outputFilter = default("BYPASS");
        int replayWindow @min(0) @max(1024) = default(64); // anti-replay window in packets; 0 turns the check off
        bool copyDontFragment = default(false); // a tunnel's outer header takes the inner one's Don't Fragment bit (RFC 4301, 8.1); otherwise it is clear
        double perPacketCost @unit(s) @min(0) @max(1) @drawnOnce(packet) = default(0s); // time to protect or verify one packet
        double perByteCost @unit(s) @min(0) @max(0.001) = default(0s); // further time for each byte of the ESP or AH packet
        double ipCost @unit(s) @min(0) @max(1) = default(0s); // further time for each IP packet or fragment on an outside interface, protected or not; the receiver of a protected packet pays it once that is whole and has an SA
        double cipherRate @unit(bps) @min(0) @max(1e15) = default(0bps); // speed of the cipher, for suites that encrypt, charged on the enciphered bytes; 0 takes no time
        double macRate @unit(bps) @min(0) @max(1e15) = default(0bps); // speed of the MAC, for suites that have one apart from the cipher, charged on all bytes before the tag; 0 takes no time
        double saInstallCost @unit(s) @min(0) @max(10) @drawnOnce(SA) = default(0s); // time to install one SA, or a further key of one; packets wait for it
        int processingQueueCapacity @min(1) @max(1000000) = default(1000); // packets that may wait for, or be in, processing
        bool capture = default(false); // write what this module sends to the run's .pcap file, and its keys to Wireshark's esp_sa table; see docs/guides/capture.md
        bool realCrypto = default(this.capture); // really encrypt and verify each packet with the simulated keys; it changes no result
        @signal[latency](type=double);
        @signal[outOfSync](type=double);
        @signal[heldBack](type=double);
        @statistic[latency](title="latency of a deciphered packet"; unit=s; record=vector; interpolationmode=none);
        @statistic[outOfSync](title="key position of a packet that arrived out of sync"; record=vector; interpolationmode=none);
        @statistic[heldBack](title="packet held back for want of a key"; record=vector; interpolationmode=none);
}
