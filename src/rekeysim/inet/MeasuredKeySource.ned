package rekeysim.inet;

//
// A QKD device whose key rate was measured at some distances. Between two of them the rate changes
// exponentially. The points of "ait" are from Marksteiner, Rainer and Maurhart. Those of "ipseq" are
// the 0 dB and 30 dB of Gao et al., at their 0.2 dB/km.
//
simple MeasuredKeySource extends FibreKeySourceBase like IKeySource
{
    parameters:
        @core(measured);
        string device @enum("ait", "ipseq") = default("ait"); // chooses the default of points
        string points = default(this.device == "ait" ? "0km: 12500bps, 25km: 3300bps, 50km: 550bps" : "0km: 100kbps, 150km: 1kbps"); // secret key rates by rising distance
        // Outside the points, go on as between the nearest two; otherwise such a hop is an error. This
        // overstates the rate far out, where real links reach a cut-off.
        bool extrapolate = default(false);
}
