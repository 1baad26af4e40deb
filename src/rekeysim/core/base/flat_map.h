#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

namespace rekeysim::core {

/// A hash table from numbers to places, with linear probing. A look-up reads one cache line,
/// where `std::unordered_map` follows pointers across the heap and makes Table III's runs take 25% longer.
template <typename Place, Place None>
class FlatMap {
  public:
    static constexpr Place none = None;

    std::size_t size() const { return size_; }
    Place find(std::uint64_t key) const { return slots_[slotOf(key)].place; }
    /// False, and no change, if `key` is there.
    bool insert(std::uint64_t key, Place place) {
        // In a fuller table the probes vary in number, and each surprise stalls the processor. In a large
        // one, the misses of its cache cost more.
        if ((mask_ < 1023 ? 8 : 3) * size_ > mask_) {
            grow();
        }
        Slot& slot = slots_[slotOf(key)];
        if (slot.place != none) {
            return false;
        }
        slot = {key, place};
        ++size_;
        return true;
    }

    /// Returns the place that `key` had, or `none`.
    Place erase(std::uint64_t key) {
        std::size_t gap = slotOf(key);
        const Place place = slots_[gap].place;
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
        Place place = none;
    };

    std::size_t wrap(std::size_t slot) const { return slot & mask_; }
    std::size_t home(std::uint64_t key) const { return (key * 0x9e3779b97f4a7c15ULL) >> shift_; }

    /// The slot that holds `key`, or the empty one that would.
    std::size_t slotOf(std::uint64_t key) const {
        std::size_t slot = home(key);
        while (slots_[slot].place != none && slots_[slot].key != key) {
            slot = wrap(slot + 1);
        }
        return slot;
    }

    void grow() {
        --shift_;
        mask_ = (2 * mask_) + 1;
        for (const Slot& slot : std::exchange(slots_, std::vector<Slot>(mask_ + 1))) {
            if (slot.place != none) {
                slots_[slotOf(slot.key)] = slot;
            }
        }
    }

    std::vector<Slot> slots_ = std::vector<Slot>(8);
    std::size_t mask_ = 7;
    unsigned shift_ = 61;
    std::size_t size_ = 0;
};

/// Its places are those of an array.
using FlatIndex = FlatMap<std::uint32_t, ~std::uint32_t{0}>;

template <typename T>
using FlatPointers = FlatMap<T*, nullptr>;

}  // namespace rekeysim::core
