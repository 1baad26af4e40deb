package rekeysim.inet;

//
// QKD links of given rates, joined by trusted relays. Each bit of the peers' key costs a bit on every
// hop, so the slowest hop sets the rate. For hops of given lengths, see ~FibreKeySourceBase.
//
simple RelayChainKeySource extends LimitedKeySourceBase like IKeySource
{
    parameters:
        @core(relayChain);
        string hopRates = default("12500bps, 3300bps"); // secret key rate of each hop
}
