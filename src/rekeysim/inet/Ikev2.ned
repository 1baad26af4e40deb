package rekeysim.inet;

//
// IKEv2 (RFC 7296) with one pair of child SAs, which it replaces by CREATE_CHILD_SA and a delete.
// It takes no QKD key. See docs/models/ikev2.md, and docs/models/hybrid-keys.md for ML-KEM and ML-DSA.
//
simple Ikev2 extends RekeyingProtocolBase like IRekeyingProtocol
{
    parameters:
        @core(ike);
        string role @enum("auto", "initiator", "responder") = default("auto"); // the initiator sets up the IKE SAs; with "auto" it is the peer with the lower address
        int ikePort @min(1) @max(65535) = default(500 + this.tunnelIndex); // UDP port at both ends
        // Suite that protects IKE's own messages.
        string ikeSuite @enum("aes128gcm16", "aes256gcm16", "chacha20poly1305", "aes128ccm12", "aes256ccm12",
                              "aes128cbc-sha256", "aes256cbc-sha256", "aes256cbc-sha384", "aes256cbc-sha512") = default("aes256gcm16");
        string prf @enum("sha256", "sha384", "sha512") = default("sha256"); // hash of the HMAC that derives the keys
        // Diffie-Hellman group. It sets the size of the messages; `dhCost` sets the time.
        string dhGroup @enum("modp2048", "modp3072", "modp4096", "ecp256", "ecp384", "ecp521", "curve25519", "curve448") = default("ecp256");
        // Key exchanges that follow Diffie-Hellman (RFC 9370), in a handshake and in each rekeying that has one: any of
        // mlkem512, mlkem768 and mlkem1024, each once, in order and with spaces between. Each takes a round trip.
        string additionalKeyExchanges = default("");
        // How both peers prove who they are: by `psk`, or by a signature and a certificate.
        // ML-DSA's signatures have the format of RFC 7427, and the others that of RFC 7296.
        string authMethod @enum("psk", "rsa2048", "rsa3072", "rsa4096", "ecdsa256", "ecdsa384", "ecdsa521",
                                "mldsa44", "mldsa65", "mldsa87") = default("psk");
        string psk = default("rekeysim"); // the pre-shared key; with signatures it stands for the trust anchor. Peers with different ones fail authentication
        // The certificate that goes with a signature; 0 sends none. It has 800B, or with ML-DSA a public key, a signature and 288B.
        int certificateSize @unit(B) @min(0) @max(16000) = default(this.authMethod == "mldsa44" ? 4020B : (this.authMethod == "mldsa65" ? 5549B : (this.authMethod == "mldsa87" ? 7507B : 800B)));
        // The longest IP packet of an encrypted IKE message, from 200B. A longer message goes in IKE fragments (RFC 7383),
        // if the peer has this set too. With 0 it is left to IPv4 to fragment.
        int ikeFragmentSize @unit(B) @min(0) @max(65535) = default(0B);
        bool announceExtensions = default(false); // add what strongSwan announces in a handshake, such as NAT detection; only the sizes change
        bool nonEspMarker = default(false); // put four zeros before each message after IKE_SA_INIT, as on UDP port 4500 (RFC 3948)

        double dhCost @unit(s) @min(0) @max(10) = default(0s); // time for one Diffie-Hellman operation; an exchange takes two at each peer
        double kemKeygenCost @unit(s) @min(0) @max(10) = default(0s); // time for the peer that asks to make the key pair of an additional key exchange
        double kemEncapsCost @unit(s) @min(0) @max(10) = default(0s); // time for the peer that answers to encapsulate its secret
        double kemDecapsCost @unit(s) @min(0) @max(10) = default(0s); // time for the peer that asks to decapsulate it
        double signCost @unit(s) @min(0) @max(10) = default(0s); // time to make a signature
        double verifyCost @unit(s) @min(0) @max(10) = default(0s); // time to check a signature, and again for its certificate
        double messageCost @unit(s) @min(0) @max(10) @drawnOnce(message) = default(0s); // time to handle one message or IKE fragment that arrives
        bool sharesProcessor = default(false); // spend the costs above on the processor of ~Ipsec, so that data packets wait for them

        // How limits, expiries and collisions of child SAs are handled; the same at both ends. "strongswan" counts in whole
        // seconds, packets and bytes for each direction, and ignores `switchOnData`. docs/models/strongswan.md has its rules.
        string childSaRules @enum("standard", "strongswan") = default("standard");
        volatile double keyInterval @unit(s) @min(0) @max(8640000) @mutable = default(3600s); // age at which a child SA is rekeyed, or 0 for none; read again for each, and a draw below 100us counts as 100us
        double rekeyBytes @unit(B) @min(0) @max(1e18) = default(0B); // payload that this peer sends under a child SA before it rekeys; 0 sets no limit
        double rekeyPackets @min(0) @max(4e9) = default(0); // as `rekeyBytes`, in packets; 0 rekeys only before the sequence numbers run out
        double rekeyJitter @min(0) @max(0.9) = default(0.1); // each limit comes early by a random share of it, up to this
        double expiryMargin @min(-1) @max(1000000) = default(0.1); // a child SA expires this share past a limit (the hard lifetime); below 0, never
        bool pfs = default(true); // a new Diffie-Hellman exchange for each child SA
        // How long a replaced child SA still receives after its delete. With 0 each peer drops it as soon as it
        // has the new one, and the packets in flight are lost.
        double overlap @unit(s) @min(0) @max(3600) = default(5s);
        // The peer that answers a rekeying moves to the new child SA on the first valid packet under it, if that comes
        // before the old one's delete (RFC 7296, 2.8). With false it waits for the delete, as strongSwan does.
        bool switchOnData = default(true);
        double ikeInterval @unit(s) @min(0) @max(8640000) = default(14400s); // age at which the initiator renews the IKE SA, less the jitter; 0 for never
        // "rekey" renews the IKE SA by CREATE_CHILD_SA and keeps the child SA. "reauthenticate" makes a new IKE SA
        // and child SA by a full handshake, and then deletes the old ones.
        string ikeRenewal @enum("rekey", "reauthenticate") = default("rekey");

        double retransmitTimeout @unit(s) @min(0.001) @max(3600) = default(4s); // wait for the first response to a request
        double retransmitBase @min(1) @max(10) = default(1.8); // each further wait is this many times the last
        int retransmitTries @min(0) @max(100) = default(5); // retransmissions before a peer gives up the IKE SA
        double retryInterval @unit(s) @min(0.001) @max(86400) = default(1s); // wait before another attempt at a handshake or rekeying that failed
        double dpdInterval @unit(s) @min(0) @max(86400) = default(30s); // silence after which a peer checks that the other is alive; 0 for never

        @signal[childSa](type=double);
        @statistic[childSa](title="number of the child SA that this peer sends under"; record=vector; interpolationmode=sample-hold);
        @metric[handshakes](title="handshakes completed"; kind=total);
        @metric[handshakeDelay](title="mean time for a handshake"; unit=s; kind=level);
        @metric[handshakeFailureRatio](title="handshakes that failed / handshakes that ended"; kind=share);
        @metric[keyChangeDelay](title="mean time for a key change"; unit=s; kind=level);
        @metric[ikeRekeys](title="IKE SAs rekeyed"; kind=total);
        @metric[rekeyCollisions](title="simultaneous rekeyings"; kind=total);
        @metric[childExpiries](title="child SAs that expired in use"; kind=total);
        @metric[retransmissions](title="IKE requests sent again"; kind=total);
        @metric[authenticationFailures](title="handshakes that failed authentication"; kind=total);
        @metric[giveUps](title="requests given up"; kind=total);
        @metric[giveUpTime](title="when a request was last given up"; unit=s; kind=level);
        @metric[downgrades](title="fall-backs to plain IKEv2"; kind=total);
        @metric[downgradesRefused](title="fall-backs refused by policy"; kind=total);
        @metric[handshakesLimited](title="handshake requests dropped by the rate limit"; kind=total);
}
