#pragma once

#include <memory>
#include <vector>

#include "gather/region.h"
#include "gather/selection.h"

namespace gpu::gather {

// Consecutive rows in one region.
struct Segment {
  std::shared_ptr<const Region> region;
  size_t offset;
  uint64_t rows;
  size_t swapBytes;  // The size of the elements whose bytes are to be reversed, or 0.
};

// The rows of one field. It never changes, so any number of threads may read it.
class RowTable final : public Resource {
 public:
  RowTable(size_t rowBytes, size_t stride, std::vector<Segment> segments);

  size_t rowBytes() const { return rowBytes_; }
  uint64_t length() const { return starts_.back(); }

  // Copies rows `begin` to `end` of the selection to the same rows of `target`.
  void copy(const Selection& selection, uint64_t begin, uint64_t end, uint8_t* target, bool streaming) const;

 private:
  struct Place {
    const Segment* segment;
    size_t offset;
    uint64_t rowsLeft;
  };

  Place locate(uint64_t index) const;

  size_t rowBytes_;
  size_t stride_;
  std::vector<Segment> segments_;
  std::vector<uint64_t> starts_{0};  // Each segment's first row, and then the length.
};

}  // namespace gpu::gather
