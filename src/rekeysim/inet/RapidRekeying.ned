package rekeysim.inet;

//
// The Rapid Rekeying Protocol of Marksteiner, Rainer and Maurhart. Each peer is master for the
// direction it sends in and slave for the other. A module serves one tunnel.
// See docs/models/rapid-rekeying.md.
//
simple RapidRekeying extends RekeyingProtocolBase like IRekeyingProtocol
{
    parameters:
        @core(rrp);
        int installedSas @min(1) @max(100000) = default(15); // SAs in the slave's window; half, rounded down, lie ahead of the current one
        volatile double keyInterval @unit(s) @min(0.0001) @max(86400) @mutable = default(100ms); // key period; read again at every key change
        // Above 0, the key period follows the traffic in place of `keyInterval`: a key changes once it has
        // protected this many data bits for each key bit, at most once a packet and no later than
        // `maxKeyAge`. The period is at least 0.1 ms, and at least what this direction's equal share of the
        // key rate allows after its control keys. The direction draws on stored key only while that share is
        // nothing. Relays and Q3P spend key that does not count here, and so does an idle direction, so the
        // scalar `dataBitsPerKeyBit` can lie below the target.
        double targetDataBitsPerKeyBit @min(0) @max(1e15) = default(0);
        // Above 0, our extension for when key is short. The master queues half of `installedSas` keys, and
        // with a quarter of those left, each serves for four periods. The period grows up to this length and
        // up to `maxKeyAge`.
        double maxKeyInterval @unit(s) @min(0) @max(8640000) = default(0s);
        int maxCatchUp @min(1) @max(100000) = default(this.installedSas); // most keys the slave moves on by for one request; a longer gap starts a slave reset
        bool advanceOnData = default(false); // our extension: the slave also moves its window on an authentic data packet under a later SPI
        string controlTransport @enum("tcp", "udp") = default("tcp"); // transport of the control channel
        int controlPort @min(1) @max(65534) = default(5500 + 2 * this.tunnelIndex); // port of the slave; over UDP the master uses the next one
        string controlSuite @enum("ah-sha256", "ah-sha384", "ah-sha512") = default("ah-sha256"); // suite of the control channel
        // Key period of the control channel. If there is no key, the change waits for the next period;
        // `maxKeyAge` and `starvationPolicy` do not apply to control keys.
        double controlKeyInterval @unit(s) @min(0.0001) @max(86400) = default(3s);
        int installedControlSas @min(2) @max(100000) = default(3); // SAs in the slave's window for the control channel
        double keepaliveTimeout @unit(s) @min(0.001) @max(86400) = default(10s); // the master resets after waiting this long for any message from the slave
        double retryInterval @unit(s) @min(0.001) @max(86400) = default(1s); // wait before repeating a handshake message or a failed connection
        // A peer suspends once this many resets in a row have had no answer for `keepaliveTimeout`; 0 for
        // never. It then has no SAs, holds its traffic back and draws no key, until either peer sets the
        // connection up anew. `suspensions` counts the times, warm-up included.
        int maxFailedResets @min(0) @max(1000000) = default(0);
        double suspensionTime @unit(s) @min(-1) @max(8640000) = default(-1s); // how long a suspended peer waits before it sets the connection up anew; below 0, until either peer restarts
        // UDP port at both ends for setting the connection up anew; only a restart or `maxFailedResets` opens
        // it. The paper does not describe this step. Ours is a request and an answer of 44 bytes each, after
        // which both directions reset.
        int setupPort @min(1) @max(65535) = default(15000 + this.tunnelIndex);
        double keyFailureProbability @min(0) @max(1) = default(0); // chance that a key change cannot be applied, at the master and again at the slave
        int omitCount @min(0) @max(1000000000) = default(0); // key change requests in a row that the master leaves unsent, while it still changes its key
        int omitAfter @min(1) @max(1000000000) = default(200); // requests that it sends before each such gap
        @metric[suspensions](title="suspensions after failed resets"; kind=total);
        @signal[masterKey](type=double);
        @signal[windowFirst](type=double);
        @signal[windowLast](type=double);
        @signal[reset](type=double);
        @statistic[masterKey](title="key position in use at the master"; record=vector; interpolationmode=sample-hold);
        @statistic[windowFirst](title="oldest key position in the slave's window"; record=vector; interpolationmode=sample-hold);
        @statistic[windowLast](title="newest key position in the slave's window"; record=vector; interpolationmode=sample-hold);
        @statistic[reset](title="key position agreed by a reset"; record=vector; interpolationmode=none);
}
