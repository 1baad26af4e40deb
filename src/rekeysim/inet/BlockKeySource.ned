package rekeysim.inet;

//
// A QKD link with a constant mean rate, whose key comes in blocks of `blockSize`.
// `blockJitter` and `arrivalSkew` make a block reach the two ends at different times.
//
simple BlockKeySource extends ConstantRateKeySource like IKeySource
{
    parameters:
        inBlocks = default(true);
}
