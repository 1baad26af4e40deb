package rekeysim.inet;

//
// Records the metrics that all protocols share, over all tunnels and both directions, and fails
// the run if the packet ledger or the key ledger does not balance. A network has one.
// On INET it also counts what applications are handed, and mends PPP and routes after a crash.
// Each `@scalar` property describes one recorded scalar, and its `kind` gives its range. See docs/reference/metrics.md.
//
simple Metrics
{
    parameters:
        @class(rekeysim::MetricsModule);
        @display("i=block/table");
        bool writeTrace = default(false); // write the log of all protocols and key managers to the run's .trace file; see docs/guides/omnetpp.md
        // Also record the packet ledger and the common metrics of each sending direction, as scalars of its
        // rekeying module or ~EncryptorUnit. Their attribute `tunnel` is `SENDER->PEER#INDEX`. Each needs
        // `scalar-recording` on, both for itself and for the total of its name, as in `ini/common.ini`.
        bool perTunnel = default(false);
        double disturbanceEnd @unit(s) @min(-1) @max(9e6) = default(-1s); // when a disturbance ends and `recoveryTime` starts; if negative, that is not recorded
        // How long data must flow for the run to have recovered. Windows start in steps of a thousandth of
        // this, and a run is watched for at most 1,000 windows. `recoveryTime` and `recovered` are NaN if the
        // run ends within one window of `disturbanceEnd`.
        double recoveryWindow @unit(s) @min(0.001) @max(3600) = default(5s);
        // Share of that window's packets that must be deciphered, leaving out those that a link or queue
        // loses. Below 1, `recoveryTime` can end while one direction is still refused.
        double recoveryShare @min(0) @max(1) = default(0.99);
        double forgeryRate @unit(Hz) @min(0) @max(1e12) = default(1Hz); // forgeries a second that the attacker of `epsilonCipher` tries on each direction that sends
        @scalar[decipheredRatio](title="deciphered / sent"; kind=share);
        @scalar[outOfSyncRatio](title="out of sync / arrived"; kind=share);
        @scalar[rekeyingLossRatio](title="loss from rekeying"; kind=share);
        @scalar[worstTunnelLossRatio](title="loss from rekeying, worst direction"; kind=share);
        @scalar[goodput](title="goodput"; unit=bps; kind=total);
        @scalar[dataBitsPerKeyBit](title="data bits per key bit"; kind=level);
        @scalar[dataPerKeyMax](title="most data under one key"; unit=B; kind=level);
        @scalar[latency](title="mean latency"; unit=s; kind=level);
        @scalar[latencyMedian](title="median latency"; unit=s; kind=level);
        @scalar[latencyP99](title="99th percentile of latency"; unit=s; kind=level);
        @scalar[latencyMax](title="longest latency"; unit=s; kind=level);
        @scalar[keyChanges](title="key changes"; kind=total);
        @scalar[keyChangesPostponed](title="key changes put off for want of a key"; kind=total);
        @scalar[controlKeyChanges](title="key changes on the control channel"; kind=total);
        @scalar[keyAge](title="mean key age"; unit=s; kind=level);
        @scalar[keyAgeMax](title="greatest key age"; unit=s; kind=level);
        @scalar[resets](title="resets"; kind=total);
        @scalar[timeWithoutKey](title="time without a key, per sender"; unit=s; kind=total);
        @scalar[starvationTime](title="time overdue for a key, per sender"; unit=s; kind=total);
        @scalar[epsilon](title="epsilon of the QKD keys and the cipher"; kind=bound);
        @scalar[epsilonCipher](title="epsilon of the cipher"; kind=bound);
        @scalar[controlBytes](title="control traffic"; unit=B; kind=total);
        @scalar[packetsSent](title="data packets sent"; kind=total);
        @scalar[packetsDeciphered](title="data packets deciphered"; kind=total);
        @scalar[packetsOutOfSync](title="data packets out of sync"; kind=total);
        @scalar[packetsFailedAuthentication](title="data packets that failed authentication"; kind=total);
        @scalar[packetsReplayed](title="data packets refused by the replay check"; kind=total);
        @scalar[packetsLostOnLink](title="data packets lost on the link"; kind=total);
        @scalar[packetsDroppedInQueue](title="data packets dropped in a queue"; kind=total);
        @scalar[packetsHeldBack](title="data packets held back for want of a key"; kind=total);
        @scalar[packetsInFlight](title="data packets in flight at the end"; kind=level);
        @scalar[packetsTooBig](title="data packets too big to go unfragmented"; kind=total);
        @scalar[packetsNotForwarded](title="data packets that a node did not forward"; kind=total);
        @scalar[packetsDiscardedByPolicy](title="packets discarded by policy"; kind=total);
        @scalar[keyBitsGenerated](title="key generated"; unit=b; kind=total);
        @scalar[keyBitsConsumed](title="key consumed"; unit=b; kind=total);
        @scalar[keyBitsDiscarded](title="key discarded"; unit=b; kind=total);
        @scalar[keyBitsStored](title="key stored at the end"; unit=b; kind=level);
        @scalar[pingsSent](title="pings sent"; kind=total);
        @scalar[pingAnsweredRatio](title="pings answered / sent"; kind=share);
        @scalar[pingRtt](title="mean round-trip time of a ping"; unit=s; kind=level);
        @scalar[recoveryTime](title="recovery time"; unit=s; kind=level);
        @scalar[recovered](title="share of runs that recovered"; kind=share);
        @scalar[resultFormat](title="version of the result format"; kind=level);
}
