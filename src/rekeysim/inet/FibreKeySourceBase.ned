package rekeysim.inet;

//
// What sources share whose rate follows from the length of a fibre. Trusted relays cut it into hops,
// each with its own pair of devices.
//
simple FibreKeySourceBase extends LimitedKeySourceBase
{
    parameters:
        double distance @unit(km) @min(0) @max(40000) = default(25km); // length of the fibre between the peers
        string relayPositions = default(""); // distances of trusted relays from one peer, such as "40km, 90km"
}
