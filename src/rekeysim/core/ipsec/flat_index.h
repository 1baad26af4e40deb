#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

namespace rekeysim::core {

/// A hash table from numbers to places in an array, with linear probing. A look-up reads one cache line,
/// where `std::unordered_map` follows pointers across the heap.
class FlatIndex {
  public:
    static constexpr std::uint32_t none = ~std::uint32_t{0};

    std::size_t size() const { return size_; }
    std::uint32_t find(std::uint64_t key) const { return slots_[slotOf(key)].place; }

    /// `key` must be absent.
    void insert(std::uint64_t key, std::uint32_t place) {
        if (2 * ++size_ > slots_.size()) {
            --shift_;
            for (const Slot& slot : std::exchange(slots_, std::vector<Slot>(2 * slots_.size()))) {
                if (slot.place != none) {
                    slots_[slotOf(slot.key)] = slot;
                }
            }
        }
        slots_[slotOf(key)] = {key, place};
    }

    /// Returns the place that `key` had, or `none`.
    std::uint32_t erase(std::uint64_t key) {
        std::size_t gap = slotOf(key);
        const std::uint32_t place = slots_[gap].place;
        if (place == none) {
            return none;
        }
        // A later entry moves into the gap if its probes would pass there.
        for (std::size_t at = wrap(gap + 1); slots_[at].place != none; at = wrap(at + 1)) {
            if (wrap(at - home(slots_[at].key)) >= wrap(at - gap)) {
                slots_[std::exchange(gap, at)] = slots_[at];
            }
        }
        slots_[gap] = {};
        --size_;
        return place;
    }

  private:
    struct Slot {
        std::uint64_t key = 0;
        std::uint32_t place = none;
    };

    std::size_t wrap(std::size_t slot) const { return slot & (slots_.size() - 1); }
    std::size_t home(std::uint64_t key) const { return (key * 0x9e3779b97f4a7c15ULL) >> shift_; }

    /// The slot that holds `key`, or the empty one that would.
    std::size_t slotOf(std::uint64_t key) const {
        std::size_t slot = home(key);
        while (slots_[slot].place != none && slots_[slot].key != key) {
            slot = wrap(slot + 1);
        }
        return slot;
    }

    std::vector<Slot> slots_ = std::vector<Slot>(8);
    unsigned shift_ = 61;
    std::size_t size_ = 0;
};

}  // namespace rekeysim::core
