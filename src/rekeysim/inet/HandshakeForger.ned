package rekeysim.inet;

import inet.applications.contract.IApp;

//
// An attacker inside the simulation. It starts ~Ipseq handshakes and finishes none, so that the responder
// spends quantum keys on them: 512 bits each, which count as discarded. See docs/models/ipseq.md.
//
simple HandshakeForger extends ServiceBase like IApp
{
    parameters:
        @core(forger);
        string destAddress; // the simulated host that responds to handshakes
        int destPort @min(1) @max(65535) = default(500); // that host's `ikePort`
        int localPort @min(1) @max(65535) = default(500); // UDP port that the requests come from
        double requestRate @min(0) @max(1e5) @drawnOnce(request) = default(10); // IKE_SA_INIT requests a second
        double startTime @unit(s) @min(0) @max(8640000) = default(0s); // when the first request leaves
        double stopTime @unit(s) @min(-1) @max(8640000) = default(-1s); // no request leaves from then on; negative means never
        @metric[handshakesForged](title="forged handshake requests"; kind=total);
}
