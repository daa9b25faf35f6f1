#pragma once

#include <cstdint>
#include <optional>

namespace gpu::gather {

// The rows at positions `first`, `first + step`, ... of an order of `length` rows.
//
// A shuffled order is a keyed Feistel permutation, so it takes no memory and no time to prepare, and can be
// entered anywhere. Saved states rely on it, so it must never change. The kernel in packages/data computes
// the same one.
class Selection {
 public:
  Selection(uint64_t length, std::optional<uint64_t> key, uint64_t first, uint64_t step, uint64_t count)
      : length_(length), key_(key), first_(first), step_(step), count_(count) {
    unsigned bits = kMinBits;
    while (bits < 63 && (uint64_t{1} << bits) < length) ++bits;
    lowBits_ = bits / 2;
    lowMask_ = (uint64_t{1} << lowBits_) - 1;
    highMask_ = (uint64_t{1} << (bits - lowBits_)) - 1;
  }

  uint64_t length() const { return length_; }
  uint64_t count() const { return count_; }
  bool isConsecutive() const { return !key_ && step_ == 1; }
  bool isInRange() const {
    return count_ == 0 || (first_ < length_ && step_ > 0 && count_ - 1 <= (length_ - 1 - first_) / step_);
  }

  uint64_t operator[](uint64_t i) const {
    uint64_t index = first_ + i * step_;
    if (!key_) return index;
    // The network permutes a power of two, so follow its cycle until that comes back into range.
    do {
      uint64_t high = index >> lowBits_, low = index & lowMask_;
      for (uint64_t round = 0; round < kRounds; round += 2) {
        high ^= scramble(low, round) & highMask_;
        low ^= scramble(high, round + 1) & lowMask_;
      }
      index = high << lowBits_ | low;
    } while (index >= length_);
    return index;
  }

 private:
  // With narrower halves, some orders of a small data set would be much likelier than others.
  static constexpr unsigned kMinBits = 8;
  static constexpr uint64_t kRounds = 8;

  uint64_t scramble(uint64_t half, uint64_t round) const {
    const uint64_t mixed = ((*key_ + round * 0x9e3779b97f4a7c15) ^ half) * 0xbf58476d1ce4e5b9;
    return (mixed ^ mixed >> 32) * 0x94d049bb133111eb >> 32;
  }

  uint64_t length_;
  std::optional<uint64_t> key_;
  uint64_t first_, step_, count_;
  unsigned lowBits_;
  uint64_t lowMask_, highMask_;
};

}  // namespace gpu::gather
