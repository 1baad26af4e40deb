package rekeysim.inet;

import inet.applications.contract.IApp;

//
// Opens one TCP connection and writes `sendBytes` at once. It neither closes the connection nor opens another.
// It starts the transfer anew if its own node restarts, but not if only the sink does.
//
simple TcpBulkSource like IApp
{
    parameters:
        @class(rekeysim::TcpBulkSourceModule);
        @display("i=block/source");
        string destAddress; // host name or IPv4 address of the receiver
        int destPort @min(1) @max(65535) = default(5001); // port of the receiver
        int sendBytes @unit(B) @min(1) @max(2000000000) = default(1GB); // size of the transfer
        double startTime @unit(s) @min(0) @max(8640000) = default(0s); // when the connection is opened
    gates:
        input socketIn;
        output socketOut;
}
