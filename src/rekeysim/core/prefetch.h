#pragma once

namespace rekeysim::core {

/// Starts to load `address` into the processor's cache.
inline void prefetchLine(const void* address) {
    __builtin_prefetch(address);
    asm volatile("");  // or GCC drops the calls of a function that only prefetches
}

}  // namespace rekeysim::core
