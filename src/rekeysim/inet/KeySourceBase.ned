package rekeysim.inet;

//
// What all key sources share. The `@core` property names the implementation in the core.
//
simple KeySourceBase
{
    parameters:
        @class(rekeysim::KeySourceModule);
        @display("i=block/source");
        string metricsModule = default("<root>.metrics"); // the ~Metrics module that keeps the ledgers
}
