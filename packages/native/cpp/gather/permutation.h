#pragma once

#include <cstdint>

namespace gpu::gather {

// A keyed Feistel permutation of 0 to `length - 1`. It takes no memory and no time to prepare, and can be
// entered anywhere. Saved states rely on it, so it must never change. The kernel in packages/data computes
// the same one.
class Permutation {
 public:
  Permutation(uint64_t length, uint64_t key) : length_(length), key_(key) {
    unsigned bits = kMinBits;
    while (bits < 63 && (uint64_t{1} << bits) < length) ++bits;
    lowBits_ = bits / 2;
    lowMask_ = (uint64_t{1} << lowBits_) - 1;
    highMask_ = (uint64_t{1} << (bits - lowBits_)) - 1;
  }

  uint64_t operator()(uint64_t index) const {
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
    const uint64_t mixed = ((key_ + round * 0x9e3779b97f4a7c15) ^ half) * 0xbf58476d1ce4e5b9;
    return (mixed ^ mixed >> 32) * 0x94d049bb133111eb >> 32;
  }

  uint64_t length_;
  uint64_t key_;
  unsigned lowBits_;
  uint64_t lowMask_, highMask_;
};

}  // namespace gpu::gather
