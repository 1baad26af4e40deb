package rekeysim.inet;

//
// A QKD link that has a key whenever one is asked for.
//
simple UnlimitedKeySource extends KeySourceBase like IKeySource
{
    parameters:
        @core(unlimited);
}
