#pragma once

#include "gather/crew.h"
#include "gather/row_table.h"
#include "gather/selection.h"

namespace gpu::gather {

// Where rows are gathered to. Each takes `width` values: a longer row is cut, and zeros follow a shorter one.
struct Target {
  uint8_t* data;
  size_t bytes;
  DType dtype;
  size_t width;
  // Whether to write past the CPU's caches.
  bool streaming;

  size_t rowBytes() const { return width * dtype.bytes(); }
};

// The work of copying the selected rows, converting their values to the target's dtype, and zeroing the rest
// of the target.
Parts copyRows(std::shared_ptr<const RowTable> table, Selection selection, const Target& target);

}  // namespace gpu::gather
