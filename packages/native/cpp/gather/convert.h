#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

namespace gpu::gather {

// One of the library's dtypes.
class DType {
 public:
  explicit DType(const std::string& name);

  const char* name() const;
  size_t bytes() const { return bytes_; }
  bool operator==(DType other) const { return index_ == other.index_; }

  // Converts `count` values of dtype `source` to this one. Floats are rounded to the nearest, ties to even.
  // It stops at the first value that this dtype cannot hold, and returns how many came before it.
  size_t convert(uint8_t* to, const uint8_t* from, size_t count, DType source, bool bigEndian) const;

  // The value at `from`, as text.
  std::string format(const uint8_t* from, bool bigEndian) const;

 private:
  size_t index_;
  size_t bytes_;
};

}  // namespace gpu::gather
