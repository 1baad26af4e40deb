package rekeysim.inet;

import inet.applications.contract.IApp;

//
// Accepts TCP connections. The bytes that they deliver count towards the goodput.
//
simple TcpBulkSink like IApp
{
    parameters:
        @class(rekeysim::TcpBulkSinkModule);
        @display("i=block/sink");
        int localPort @min(1) @max(65535) = default(5001); // port to listen on
        @signal[packetReceived](type=inet::Packet);
    gates:
        input socketIn;
        output socketOut;
}
