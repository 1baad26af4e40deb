package rekeysim.inet;

//
// A QKD link with the key stores at both of its ends. The two peers of a tunnel refer to the
// same instance. Choose one with `*.qkd.typename`.
//
moduleinterface IKeySource
{
}
