package rekeysim.inet;

//
// Replays a CSV log of times and secret key rates. The first row is the start of the run. Each rate
// holds until the next row, and the last one to the end. A log whose columns or units are in doubt is
// refused, until the parameters settle them.
//
simple ReplayKeySource extends LimitedKeySourceBase like IKeySource
{
    parameters:
        @core(replay);
        string rateLog; // the text of the log, usually readFile("rates.csv")
        string timeColumn = default(""); // heading of the times, or their column's number from 1; if empty, the log must make it clear
        string rateColumn = default(""); // the same for the secret key rates
        string timeUnit = default(""); // unit of the times, such as "ms", "min" or "10s"; it overrules the header
        string rateUnit = default(""); // unit of the rates, such as "kbit/s" or "256bit/s"; it overrules the header
}
