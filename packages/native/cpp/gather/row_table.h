#pragma once

#include <memory>
#include <vector>

#include "gather/convert.h"
#include "gather/disk_watch.h"
#include "gather/region.h"

namespace gpu::gather {

// Values of one kind in one region.
struct Store {
  std::shared_ptr<const Region> region;
  DType dtype;
  bool bigEndian;
};

// Where one row lies.
struct Row {
  const Store* store;
  size_t offset;
  size_t elements;
  // How many rows of this size lie end to end from here on, this one included.
  uint64_t run;

  const uint8_t* data() const { return store->region->data() + offset; }
};

// The rows of one field, which need not be of one size. Any number of threads may read it.
class RowTable : public Resource {
 public:
  // Throws for an index past the end.
  virtual Row locate(uint64_t index) const = 0;
  // Throws if a file no longer holds all its bytes.
  virtual void checkFiles() const = 0;

  mutable DiskWatch disk;
};

// Rows that are evenly spaced in one region.
struct Segment {
  Store store;
  size_t offset;
  uint64_t rows;
  size_t stride;
};

// Rows of `elements` values each.
std::shared_ptr<RowTable> fixedRows(size_t elements, std::vector<Segment> segments);

}  // namespace gpu::gather
