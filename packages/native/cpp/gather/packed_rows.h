#pragma once

#include "gather/io_threads.h"
#include "gather/row_table.h"
#include "gather/selection.h"

namespace gpu::gather {

// How lists are cut into windows. Sizes are in values.
struct Packing {
  size_t width;
  size_t stride;
  // Its region's values follow each list. It may be empty.
  Store separator;
};

// Windows over the selected lists, joined end to end. What is left after the last whole window is dropped.
// This waits while the I/O threads read the length of every list.
std::shared_ptr<RowTable> packedRows(RowTableRef lists, Selection selection, Packing packing,
                                     IoThreads& ioThreads);

}  // namespace gpu::gather
