package rekeysim.inet;

//
// Replays a CSV log of times and secret key rates. The first row is the start of the run. Each rate
// holds until the next row, and the last one to the end.
//
simple ReplayKeySource extends LimitedKeySourceBase like IKeySource
{
    parameters:
        @core(replay);
        string rateLog; // the text of the log, usually readFile("rates.csv")
}
