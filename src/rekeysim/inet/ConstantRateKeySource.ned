package rekeysim.inet;

//
// A QKD link that fills a store at a constant rate.
//
simple ConstantRateKeySource extends LimitedKeySourceBase like IKeySource
{
    parameters:
        @core(constantRate);
        double keyRate @unit(bps) @min(0) @max(1e11) = default(12500bps); // secret key rate, shared by both directions
}
