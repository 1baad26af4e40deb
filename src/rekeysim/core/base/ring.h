#pragma once

#include <cstddef>
#include <utility>
#include <vector>

namespace rekeysim::core {

/// A first-in, first-out queue in one block of memory. Unlike `std::deque`, it allocates only to grow.
/// Growing moves the elements, and a popped element lives on until its slot is used again.
/// With `std::deque` in its place, Table III's runs take 28% longer.
template <typename T>
class Ring {
  public:
    bool empty() const { return first_ == end_; }
    std::size_t size() const { return end_ - first_; }

    T& operator[](std::size_t index) { return slots_[(first_ + index) & mask_]; }
    const T& operator[](std::size_t index) const { return slots_[(first_ + index) & mask_]; }
    T& front() { return (*this)[0]; }
    const T& front() const { return (*this)[0]; }

    /// The slot behind the last element, with whatever it held before. Fill it in place, then `push()`.
    T& spare() {
        if (size() > mask_) {
            grow();
        }
        return slots_[end_ & mask_];
    }
    void push() { ++end_; }

    void push(T value) {
        spare() = std::move(value);
        push();
    }

    void pop() { ++first_; }
    /// If it is empty, starts again from the first slot, which is the most likely to be in the cache.
    void rewind() {
        if (empty()) {
            first_ = end_ = 0;
        }
    }
    void clear() { first_ = end_; }

  private:
    void grow() {
        std::vector<T> larger(2 * slots_.size());
        for (std::size_t at = first_; at != end_; ++at) {
            larger[at & (larger.size() - 1)] = std::move(slots_[at & mask_]);
        }
        slots_ = std::move(larger);
        mask_ = slots_.size() - 1;
    }

    std::vector<T> slots_ = std::vector<T>(1);
    std::size_t mask_ = 0;
    std::size_t first_ = 0;
    std::size_t end_ = 0;
};

}  // namespace rekeysim::core
