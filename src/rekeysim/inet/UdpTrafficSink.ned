package rekeysim.inet;

import inet.applications.contract.IApp;

//
// Receives UDP datagrams, which count towards the goodput.
//
simple UdpTrafficSink like IApp
{
    parameters:
        @class(rekeysim::UdpSinkModule);
        @display("i=block/sink");
        int localPort @min(1) @max(65535) = default(5000); // port to listen on
        @signal[packetReceived](type=inet::Packet);
    gates:
        input socketIn;
        output socketOut;
}
