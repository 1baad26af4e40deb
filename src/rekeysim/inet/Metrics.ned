package rekeysim.inet;

//
// Records the metrics that all protocols share, over all tunnels and both directions, and fails
// the run if the packet ledger or the key ledger does not balance. A network has one.
// Each `@scalar` property describes one recorded scalar. See docs/results.md.
//
simple Metrics
{
    parameters:
        @class(rekeysim::MetricsModule);
        @display("i=block/table");
        double disturbanceEnd @unit(s) @min(-1) @max(9e6) = default(-1s); // when a disturbance ends and `recoveryTime` starts; if negative, that is not recorded
        double recoveryWindow @unit(s) @min(0.001) @max(3600) = default(5s); // how long data must flow for the run to have recovered
        double recoveryShare @min(0) @max(1) = default(0.99); // share of that window's packets that must be deciphered, leaving out those that a link or queue loses
        double forgeryRate @unit(Hz) @min(0) @max(1e12) = default(1Hz); // forgeries a second that the attacker of `epsilonCipher` tries on each direction that sends
        @scalar[decipheredRatio](title="deciphered / sent");
        @scalar[outOfSyncRatio](title="out of sync / arrived");
        @scalar[rekeyingLossRatio](title="loss from rekeying");
        @scalar[goodput](title="goodput"; unit=bps);
        @scalar[dataBitsPerKeyBit](title="data bits per key bit");
        @scalar[dataPerKeyMax](title="most data under one key"; unit=B);
        @scalar[latency](title="mean latency"; unit=s);
        @scalar[latencyMedian](title="median latency"; unit=s);
        @scalar[latencyP99](title="99th percentile of latency"; unit=s);
        @scalar[latencyMax](title="longest latency"; unit=s);
        @scalar[keyChanges](title="key changes");
        @scalar[keyChangesPostponed](title="key changes put off for want of a key");
        @scalar[controlKeyChanges](title="key changes on the control channel");
        @scalar[keyAge](title="mean key age"; unit=s);
        @scalar[keyAgeMax](title="greatest key age"; unit=s);
        @scalar[resets](title="resets");
        @scalar[timeWithoutKey](title="time without a key, per sender"; unit=s);
        @scalar[starvationTime](title="time overdue for a key, per sender"; unit=s);
        @scalar[epsilon](title="epsilon of the QKD keys and the cipher");
        @scalar[epsilonCipher](title="epsilon of the cipher");
        @scalar[controlBytes](title="control traffic"; unit=B);
        @scalar[packetsSent](title="data packets sent");
        @scalar[packetsDeciphered](title="data packets deciphered");
        @scalar[packetsOutOfSync](title="data packets out of sync");
        @scalar[packetsFailedAuthentication](title="data packets that failed authentication");
        @scalar[packetsReplayed](title="data packets refused by the replay check");
        @scalar[packetsLostOnLink](title="data packets lost on the link");
        @scalar[packetsDroppedInQueue](title="data packets dropped in a queue");
        @scalar[packetsHeldBack](title="data packets held back for want of a key");
        @scalar[packetsInFlight](title="data packets in flight at the end");
        @scalar[packetsDiscardedByPolicy](title="packets discarded by policy");
        @scalar[keyBitsGenerated](title="key generated"; unit=b);
        @scalar[keyBitsConsumed](title="key consumed"; unit=b);
        @scalar[keyBitsDiscarded](title="key discarded"; unit=b);
        @scalar[keyBitsStored](title="key stored at the end"; unit=b);
        @scalar[pingsSent](title="pings sent");
        @scalar[pingAnsweredRatio](title="pings answered / sent");
        @scalar[pingRtt](title="mean round-trip time of a ping"; unit=s);
        @scalar[recoveryTime](title="recovery time"; unit=s);
        @scalar[recovered](title="share of runs that recovered");
        @scalar[resultFormat](title="version of the result format");
}
