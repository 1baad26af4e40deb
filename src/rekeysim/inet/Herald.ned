package rekeysim.inet;

//
// The example of docs/guides/adding-a-protocol.md. Each peer announces its next key over UDP and sends under it
// at once. Nothing is acknowledged, and the receiver has one SA.
//
simple Herald extends RekeyingProtocolBase like IRekeyingProtocol
{
    parameters:
        @core(herald);
        double keyInterval @unit(s) @min(0.0001) @max(86400) = default(100ms); // key period
        int copies @min(1) @max(100) = default(1); // times that each announcement is sent
        int heraldPort @min(1) @max(65535) = default(30000 + this.tunnelIndex); // UDP port at both ends
        @metric[keysMissed](title="keys that a receiver passed over"; kind=total);
        @signal[sendingKey](type=double);
        @statistic[sendingKey](title="position of the key that this peer sends under"; record=vector; interpolationmode=sample-hold);
}
