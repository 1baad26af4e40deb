package rekeysim.inet;

//
// A QKD link that fills a store at a constant rate. Users that wait for a key are served in turn.
//
simple ConstantRateKeySource extends KeySourceBase like IKeySource
{
    parameters:
        @core(constantRate);
        double keyRate @unit(bps) @min(0) @max(1e11) = default(12500bps); // secret key rate, shared by both directions
        int initialStock @unit(b) @min(0) @max(1e15) = default(0b); // key in the store at the start
        int capacity @unit(b) @min(1024) @max(1e15) = default(1MiB); // size of the store; key that does not fit is discarded
}
