package rekeysim.inet;

//
// Decoy-state BB84 in the limit of long keys, after Ma, Qi, Zhao and Lo (2005), or for finite blocks,
// after Lim, Curty, Walenta, Xu and Zbinden (2014). The fibre and the detector default to the GYS
// experiment, as in the first paper.
//
// For long keys, a pulse yields `q (Y1 mu exp(-mu) (1 - H2(e1)) - f Q H2(E))` secret bits, or none if that is
// negative. Q and E are the signals' gain and quantum bit error rate (QBER). Y1 and e1 are the yield and
// error rate of single photons, which infinitely many decoys give exactly, and a vacuum and a weak decoy only
// bound.
//
simple Bb84KeySource extends FibreKeySourceBase like IKeySource
{
    parameters:
        @core(bb84);
        string decoys @enum("infinite", "vacuumWeak") = default("vacuumWeak"); // infinitely many decoy states, or a vacuum and one weak decoy
        double pulseRate @unit(Hz) @min(0) @max(1e11) = default(2MHz); // signal pulses a second; with finiteKey, pulses of all intensities
        double attenuation @min(0) @max(1000) = default(0.21); // loss of the fibre in dB/km
        double receiverEfficiency @min(0) @max(1) = default(0.045); // transmittance of the receiver's optics times the efficiency of its detector
        double detectorError @min(0) @max(0.5) = default(0.033); // chance that a photon hits the wrong detector
        double backgroundYield @min(0) @max(0.01) = default(1.7e-6); // Y0: chance of a click in a pulse with no photon
        double signalIntensity @min(0.001) @max(1) = default(0.48); // mu: mean photons in a signal pulse
        double decoyIntensity @min(0.0001) @max(1) = default(0.05); // nu: mean photons in a weak decoy pulse
        double errorCorrectionFactor @min(1) @max(10) = default(1.22); // f: what error correction discloses, over the Shannon limit
        double siftingFactor @min(0) @max(1) = default(0.5); // q: share of the detections that sifting keeps
        double maxQber @min(0) @max(0.5) = default(0.11); // above this QBER the link makes no key, whatever the formula leaves
        // The rate pays for proving each block of `blockSize` secret bits secure, by Equations 1 to 5 of Lim
        // et al. with the link's expected counts. Their secrecy and correctness parameters are half of
        // `epsilon` each, and their key basis has the probability sqrt(`siftingFactor`). Decoys take pulses
        // from the signal, so even very long blocks reach the rate for long keys only as `signalProbability`
        // nears 1. Unlike that rate, this one counts key from empty pulses. Set `inBlocks` to wait for each
        // whole block.
        bool finiteKey = default(false);
        double signalProbability @min(0.000001) @max(1) = default(0.4); // finiteKey: share of the pulses that are signals
        double decoyProbability @min(0.000001) @max(1) = default(0.4); // finiteKey: share of the pulses that are weak decoys; the rest are vacuum
        string eavesdropping = default(""); // periods of an intercept-resend attack, such as "10s..20s"
        // Share s of the pulses that the attack takes. It raises `detectorError` e to e + s (1 - 2 e) / 4,
        // and the rate follows at once.
        double interceptedShare @min(0) @max(1) = default(1);
}
