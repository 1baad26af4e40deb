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
        int blockSize @unit(b) @min(1) @max(1e12) = default(100000b); // secret key that the link distils at once
        double epsilon @min(0) @max(1) = default(1e-10); // QKD security parameter of one block
}
