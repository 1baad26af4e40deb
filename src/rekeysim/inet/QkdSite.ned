package rekeysim.inet;

//
// A site of a QKD network: a gateway whose tunnels get their keys from its own ~KeyManager.
// With no tunnels it is a pure trusted relay. See docs/models/key-networks.md.
//
module QkdSite extends IpsecGateway
{
    parameters:
        string siteName = default(""); // what tables and maps call the site; any text. If empty, the module's name
        numTunnels = default(0);
        rekeying[*].keySourceModule = default("^.keyManager");
    submodules:
        keyManager: KeyManager {
            @display("p=1000,75");
        }
    connections:
        keyManager.socketOut --> at.in++;
        keyManager.socketIn <-- at.out++;
}
