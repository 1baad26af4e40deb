package rekeysim.inet;

//
// Replays a CSV log of times and secret key rates. The first row is the start of the run. Each rate
// holds until the next row, and the last one to the end. A log whose columns or units are in doubt is
// refused, until the parameters settle them.
//
// The log is UTF-8 text of up to 100 MB, separated by commas, semicolons, tabs, bars or spaces. It may have
// quotes, empty rows, title rows and `#` comments. Without a header, the time comes first and the rate
// second. With one, the rate's column is found by its name.
//
// Units may stand in the header, in a row below it, or after a number. Only a unit after a number overrules
// `timeUnit` and `rateUnit`. Numbers may have a decimal point or comma, an exponent, and separators between
// thousands. Times are numbers, or look like `1:02:03`, `2025-03-01 12:00:05` (with or without a zone) or
// `01.03.2025 12:00`. A cell with two readings, such as `01/03/2025` or `12:30`, is refused.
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
