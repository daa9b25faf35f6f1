#include "gather/transpose.h"

#include <algorithm>
#include <cstring>

namespace gpu::gather {
namespace {

// Enough rows at a time to use whole cache lines of the source, few enough to keep the target's in cache.
constexpr size_t kRowsAtOnce = 64;

template <size_t kBytes>
void scatter(uint8_t* to, size_t stride, const uint8_t* from, size_t count) {
  for (size_t i = 0; i < count; ++i) std::memcpy(to + i * stride, from + i * kBytes, kBytes);
}

}  // namespace

std::shared_ptr<Region> transpose(const Region& source, size_t offset, const std::vector<size_t>& shape,
                                  size_t elementBytes) {
  std::vector<size_t> strides{elementBytes};
  for (const size_t size : shape) strides.push_back(strides.back() * size);
  const size_t bytes = strides.back();
  if (offset + bytes > source.size()) throw std::out_of_range("The array reaches past the end of its region");
  auto target = std::make_shared<Region>(bytes, source.name());
  if (bytes == 0) return target;

  const size_t rows = shape.at(0), rowBytes = bytes / rows;
  const auto scatterElements = elementBytes == 1   ? scatter<1>
                               : elementBytes == 2 ? scatter<2>
                               : elementBytes == 4 ? scatter<4>
                                                   : scatter<8>;
  uint8_t* const to = target->writable(0, bytes);
  std::vector<size_t> position(shape.size());
  source.read(offset + bytes, [&] {
    for (size_t row = 0; row < rows; row += kRowsAtOnce) {
      size_t from = offset + row * elementBytes;
      for (size_t byte = 0; byte < rowBytes; byte += elementBytes) {
        scatterElements(to + row * rowBytes + byte, rowBytes, source.data() + from,
                        std::min(kRowsAtOnce, rows - row));
        // Step to the row's next element, like an odometer whose last axis turns fastest.
        for (size_t axis = shape.size() - 1; axis > 0; --axis) {
          from += strides[axis];
          if (++position[axis] < shape[axis]) break;
          from -= strides[axis + 1];
          position[axis] = 0;
        }
      }
    }
  });
  return target;
}

}  // namespace gpu::gather
