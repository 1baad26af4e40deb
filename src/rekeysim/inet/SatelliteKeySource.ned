package rekeysim.inet;

//
// A ground station that gets key while a satellite passes, and none in between. The rate follows the
// range and the path through the air. The default of `keyPerPass` is the most that Li et al. (2024,
// arXiv:2408.10994v1) report of a microsatellite; the other defaults are assumptions.
//
// During a pass the rate follows the light in 21 steps. It falls with the square of the range, and by
// `zenithLoss` / sin(elevation) in dB. Key is usable as it is made, unless `inBlocks` is set. Passes may not
// overlap, and 106 days may hold up to 50,000.
//
simple SatelliteKeySource extends LimitedKeySourceBase like IKeySource
{
    parameters:
        @core(satellite);
        capacity = default(1GiB);
        int keyPerPass @unit(b) @min(0) @max(1e12) = default(590000b); // secret key of a pass through the zenith under a clear sky; lower passes give less
        string passes = default("0s"); // when each pass rises above minElevation, with its highest elevation if that is not 90deg, such as "1h, 2.6h: 35deg"
        double passPeriod @unit(s) @min(0) @max(8640000) = default(86400s); // the listed passes come again after this long; 0s for never
        double altitude @unit(km) @min(160) @max(20000) = default(500km); // height of the circular orbit
        double minElevation @unit(deg) @min(5) @max(85) = default(10deg); // key is made only above this angle over the horizon
        double zenithLoss @min(0) @max(30) = default(1); // loss of the atmosphere straight up, in dB
        double cloudProbability @min(0) @max(1) = default(0); // chance that clouds take a whole pass, drawn for each
        int cloudSeed @min(0) @max(2147483647) = default(intuniform(0, 1000000000)); // sources with the same seed and passes have the same weather
}
