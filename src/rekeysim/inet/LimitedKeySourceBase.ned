package rekeysim.inet;

//
// What all sources with a finite key rate share. Users that wait for a key are served in turn.
//
simple LimitedKeySourceBase extends KeySourceBase
{
    parameters:
        int initialStock @unit(b) @min(0) @max(1e15) = default(0b); // key in the store of each hop at the start
        int capacity @unit(b) @min(1024) @max(1e15) = default(1MiB); // size of the store of each hop; key that does not fit is discarded
        // Key comes in blocks of `blockSize`, not bit by bit. Blocks stay in order, and one that an outage
        // interrupts is finished afterwards. In the plain store, an end may use a key before the other end
        // has it, and only key that both ends hold counts against `capacity`.
        bool inBlocks = default(false);
        double blockJitter @unit(s) @min(0) @max(3600) = default(0s); // each block is late by up to this much, drawn uniformly for each end
        double arrivalSkew @unit(s) @min(0) @max(3600) = default(0s); // key reaches the peer with the higher address this much later
        int disturbedHop @min(0) @max(100) = default(0); // in a chain of relays, the hop that outages and eavesdropping hit, from 1; 0 for all
}
