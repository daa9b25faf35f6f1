#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>

namespace gpu::gather {

// A 16-bit IEEE float with this many bits of fraction.
template <int kFraction>
struct ShortFloat {
  static constexpr int kBias = (1 << (14 - kFraction)) - 1;
  static constexpr uint16_t kInfinity = 0x7fff >> kFraction << kFraction;

  uint16_t bits;

  bool isInfinite() const { return (bits & 0x7fff) == kInfinity; }

  double toDouble() const {
    const uint64_t sign = uint64_t{bits} >> 15 << 63;
    const uint64_t exponent = (bits & kInfinity) >> kFraction;
    const uint64_t fraction = bits & ((1 << kFraction) - 1);
    if (exponent == 0) return fromBits(sign | uint64_t{1024 - kBias - kFraction} << 52) * fraction;
    const uint64_t wide = (bits & kInfinity) == kInfinity ? 2047 : exponent + 1023 - kBias;
    return fromBits(sign | wide << 52 | fraction << (52 - kFraction));
  }

  // Rounds to the nearest, ties to even.
  static ShortFloat nearest(double value) {
    uint64_t wide;
    std::memcpy(&wide, &value, sizeof wide);
    const uint64_t sign = wide >> 63 << 15;
    if (value != value) return {static_cast<uint16_t>(sign | kInfinity | 1 << (kFraction - 1))};
    const int exponent = static_cast<int>(wide >> 52 & 2047) - 1023 + kBias;
    const uint64_t significand = (wide & ((uint64_t{1} << 52) - 1)) | uint64_t{1} << 52;
    // A subnormal result loses further bits. A carry out of the fraction rightly goes into the exponent.
    const int dropped = std::min(52 - kFraction + std::max(1 - exponent, 0), 63);
    const uint64_t half = (uint64_t{1} << (dropped - 1)) - 1 + (significand >> dropped & 1);
    const uint64_t rounded =
        ((significand + half) >> dropped) + (uint64_t(std::max(exponent - 1, 0)) << kFraction);
    return {static_cast<uint16_t>(sign | std::min<uint64_t>(rounded, kInfinity))};
  }

 private:
  static double fromBits(uint64_t wide) {
    double value;
    std::memcpy(&value, &wide, sizeof value);
    return value;
  }
};

using Half = ShortFloat<10>;
using BrainFloat = ShortFloat<7>;

}  // namespace gpu::gather
