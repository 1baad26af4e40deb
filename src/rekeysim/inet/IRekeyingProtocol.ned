package rekeysim.inet;

import inet.applications.contract.IApp;

//
// A protocol that keeps the SAs of one tunnel in step with one peer.
// Choose one with `**.rekeying.typename`.
//
moduleinterface IRekeyingProtocol extends IApp
{
    parameters:
        string peer; // host name or IPv4 address of the other end
}
