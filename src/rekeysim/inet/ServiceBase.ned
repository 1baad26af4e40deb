package rekeysim.inet;

//
// What all services share. A service is a program of the core that runs in `app[]` of any node. Its type
// extends this one, is `like IApp`, adds its parameters, and names its implementation with `@core`.
//
simple ServiceBase
{
    parameters:
        @class(rekeysim::ServiceModule);
        @display("i=block/app");
        string metricsModule = default("<root>.metrics"); // the ~Metrics module that records its results
    gates:
        input socketIn;
        output socketOut;
}
