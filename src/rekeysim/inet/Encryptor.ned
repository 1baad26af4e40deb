package rekeysim.inet;

import inet.common.lifecycle.NodeStatus;
import inet.linklayer.**.EthernetInterface; // its package differs between INET 4.5 and 4.6
import inet.networklayer.common.InterfaceTable;

//
// A layer-2 encryptor: a bump in the wire on full-duplex Ethernet, which works in pairs. Frames from
// `plain` leave on `cipher` in order, under AES-256 keys from the key supply, and the peer restores
// them. MAC addresses stay in the clear, so switches may lie between the two. See docs/models/encryptors.md.
// Cleartext and other pairs' frames on the cipher side count in `packetsDiscardedByPolicy`. Each direction
// carries at most `queueCapacity` / `processingDelay` frames a second. The receiver holds 256 keys, so a
// frame that is under way for 255 key changes is out of sync.
//
module Encryptor
{
    parameters:
        @networkNode;
        @labels(node,ethernet-node);
        @display("i=device/modem");
        string peer; // name of the other encryptor, or its path if it has another parent module
        string keySourceModule = default("<root>.qkd"); // the ~IKeySource that the pair shares, or a ~KeyManager
        string metricsModule = default("<root>.metrics"); // the ~Metrics module that keeps the ledgers
        int shimRate @min(1) @max(65536) = default(1); // one frame in this many gets a shim, and so does the first under each key
        int shimLength @unit(B) @min(0) @max(256) = default(8B); // what a shim adds to a frame
        // Longest frame on the cipher side, from the destination address to the FCS. A frame that would be longer
        // with a shim is dropped. 1526B is the most that INET carries; 1518B needs hosts with a lower MTU.
        // Above 1518B, a switch between the pair needs `ethernet.typename = "EthernetLayer"`.
        int maxFrameLength @unit(B) @min(64) @max(1526) = default(1526B);
        double processingDelay @unit(s) @min(0) @max(1) @drawnOnce(frame) = default(0s); // delay of each frame, in either direction; frames overlap, up to `queueCapacity` of them
        int queueCapacity @min(1) @max(1000000) = default(1000); // frames of one direction that may be in processing or wait for the port
        volatile double keyInterval @unit(s) @min(0.0001) @max(86400) @mutable = default(60s); // key period; read again at every key change
        // When a key change is due and the pair has no key: "keep" sends under the current key until it is
        // `maxKeyAge` old and then holds frames back; "hold" holds them back at once. Neither sends cleartext.
        string starvationPolicy @enum("keep", "hold") = default("keep");
        double maxKeyAge @unit(s) @min(0.0001) @max(8640000) = default(600s); // age at which an overdue key goes out of use; it does not shorten a longer key period
        double restartAt @unit(s) @min(-1) @max(8640000) = default(-1s); // when this encryptor crashes, and loses its keys; below 0, never. See docs/models/restarts.md
        double restartDuration @unit(s) @min(0) @max(8640000) = default(0s); // how long it passes no frame after `restartAt`
        bool hasStatus = default(false); // add INET's `NodeStatus`, for a `ScenarioManager` that crashes, shuts down or starts this node
        @metric[shimBytes](title="bytes of shims sent"; unit=B; kind=total);
        @metric[framesTooLong](title="frames dropped for want of room for a shim"; kind=total);
        eth[*].interfaceTableModule = absPath(".interfaceTable");
        eth[*].mac.promiscuous = true;
        eth[*].fcsMode = default("declared");
        eth[*].queue.packetCapacity = -1; // `queueCapacity` drops a frame before it takes a counter value
    gates:
        inout plain @labels(EtherFrame-conn); // to the trusted side
        inout cipher @labels(EtherFrame-conn); // towards the peer
    submodules:
        status: NodeStatus if hasStatus {
            @display("p=75,150;is=s");
        }
        interfaceTable: InterfaceTable {
            @display("p=75,75;is=s");
        }
        unit: EncryptorUnit {
            @display("p=300,75");
        }
        // The plain port, then the cipher port.
        eth[2]: EthernetInterface {
            @display("p=225,200,row,150");
        }
    connections:
        plain <--> eth[0].phys;
        eth[0].upperLayerOut --> unit.plainIn;
        eth[0].upperLayerIn <-- unit.plainOut;
        cipher <--> eth[1].phys;
        eth[1].upperLayerOut --> unit.cipherIn;
        eth[1].upperLayerIn <-- unit.cipherOut;
}
