#include "gather/convert.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>
#include <sstream>
#include <stdexcept>
#include <type_traits>

#include "gather/short_float.h"

namespace gpu::gather {
namespace {

constexpr const char* kNames[] = {"u8",  "i8",  "u16", "i16",  "u32", "i32",
                                  "u64", "i64", "f16", "bf16", "f32", "f64"};

// Calls `visit` with a value of the type that kNames has at `index`.
template <class Visit>
auto withType(size_t index, const Visit& visit) {
  // clang-format off
  switch (index) {
    case 0: return visit(uint8_t{});
    case 1: return visit(int8_t{});
    case 2: return visit(uint16_t{});
    case 3: return visit(int16_t{});
    case 4: return visit(uint32_t{});
    case 5: return visit(int32_t{});
    case 6: return visit(uint64_t{});
    case 7: return visit(int64_t{});
    case 8: return visit(Half{});
    case 9: return visit(BrainFloat{});
    case 10: return visit(float{});
    default: return visit(double{});
  }
  // clang-format on
}

// Reads a value as a type that C++ can compute with.
template <class T>
auto load(const uint8_t* from, bool bigEndian) {
  uint8_t bytes[sizeof(T)];
  std::memcpy(bytes, from, sizeof bytes);
  if (bigEndian) std::reverse(bytes, bytes + sizeof bytes);
  T value;
  std::memcpy(&value, bytes, sizeof value);
  if constexpr (std::is_arithmetic_v<T>) {
    return value;
  } else {
    return value.toDouble();
  }
}

// A double that rounds to a short float as `value` does. Rounding a large integer twice could break a tie
// that was not one, so the bits that a double cannot hold are kept as one bit that it can.
template <class From>
double forRounding(From value) {
  if constexpr (std::is_integral_v<From> && sizeof(From) == 8) {
    if (std::abs(static_cast<double>(value)) >= 0x1p53 && (value & 0xfff))
      value = (value & ~From{0xfff}) | 0x800;
  }
  return static_cast<double>(value);
}

// False if `To` cannot hold the value.
template <class To, class From>
bool narrow(From value, To& result) {
  if constexpr (std::is_integral_v<To> && std::is_integral_v<From>) {
    result = static_cast<To>(value);
    return static_cast<From>(result) == value && (result > 0) == (value > 0);
  } else if constexpr (std::is_integral_v<To>) {
    constexpr double kEnd = 2.0 * static_cast<double>(std::numeric_limits<To>::max() / 2 + 1);
    if (!(value >= static_cast<double>(std::numeric_limits<To>::min()) && value < kEnd)) return false;
    result = static_cast<To>(value);
    return static_cast<From>(result) == value;
  } else if constexpr (std::is_floating_point_v<To>) {
    result = static_cast<To>(value);
    return std::is_integral_v<From> || !std::isinf(result) || std::isinf(value);
  } else {
    result = To::nearest(forRounding(value));
    return !result.isInfinite() || std::isinf(value);
  }
}

template <class To, class From>
size_t convertValues(uint8_t* to, const uint8_t* from, size_t count, bool bigEndian) {
  for (size_t i = 0; i < count; ++i) {
    To result;
    if (!narrow(load<From>(from + i * sizeof(From), bigEndian), result)) return i;
    std::memcpy(to + i * sizeof(To), &result, sizeof result);
  }
  return count;
}

}  // namespace

DType::DType(const std::string& name)
    : index_(std::find(std::begin(kNames), std::end(kNames), name) - std::begin(kNames)),
      bytes_(withType(index_, [](auto value) { return sizeof value; })) {
  if (index_ == std::size(kNames)) throw std::invalid_argument("There is no dtype " + name);
}

const char* DType::name() const { return kNames[index_]; }

size_t DType::convert(uint8_t* to, const uint8_t* from, size_t count, DType source, bool bigEndian) const {
  return withType(index_, [&](auto result) {
    return withType(source.index_, [&](auto value) {
      return convertValues<decltype(result), decltype(value)>(to, from, count, bigEndian);
    });
  });
}

std::string DType::format(const uint8_t* from, bool bigEndian) const {
  std::ostringstream text;
  text.precision(9);
  withType(index_, [&](auto value) { text << +load<decltype(value)>(from, bigEndian); });
  return text.str();
}

}  // namespace gpu::gather
