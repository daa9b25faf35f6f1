#pragma once

#include "gather/io_threads.h"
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
Parts copyRows(RowTableRef table, Selection selection, const Target& target);

// The work of finding how many items, of `itemElements` values each, the selected rows have.
Parts measureRows(RowTableRef table, Selection selection, size_t itemElements, int32_t* lengths);

// Where rows of varying size go in a target, whose `width` is then the values in one item.
struct Places {
  // The items that each row had when it was measured.
  std::vector<int32_t> lengths;
  // Where each row starts, in values. They ascend from 0.
  std::vector<double> starts;
  // One value, which fills what the rows leave of the target.
  std::vector<uint8_t> padding;
};

// The work of copying the selected rows to their places, converted to the target's dtype.
Parts placeRows(RowTableRef table, Selection selection, const Target& target, Places places);

}  // namespace gpu::gather
