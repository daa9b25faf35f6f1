#pragma once

#include <functional>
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
  using Visit = std::function<void(const Row&)>;

  virtual uint64_t length() const = 0;
  // Throws for an index past the end, for offsets that make no sense, and for a row that is in pieces.
  virtual Row locate(uint64_t index) const = 0;
  // Whether a row may be made of pieces that lie apart, which only `visitPieces` finds.
  virtual bool hasPieces() const { return false; }
  virtual void visitPieces(uint64_t index, const Visit& visit) const { visit(locate(index)); }
  // Throws if a file no longer holds all its bytes.
  virtual void checkFiles() const = 0;

  mutable DiskWatch disk;
};

using RowTableRef = std::shared_ptr<const RowTable>;

// Rows that are evenly spaced in one region.
struct Segment {
  Store store;
  size_t offset;
  uint64_t rows;
  size_t stride;
};

// Rows of `elements` values each.
std::shared_ptr<RowTable> fixedRows(size_t elements, std::vector<Segment> segments);

// Rows of varying size. Row `r` is the items from the `r`th offset up to the next one.
struct ListSegment {
  uint64_t rows;
  Store offsets;
  size_t offsetsStart;
  Store values;
  size_t valuesStart;
  uint64_t items;
};

// Lists whose items have `itemElements` values each. Offsets are checked each time that they are read.
std::shared_ptr<RowTable> listRows(size_t itemElements, std::vector<ListSegment> segments);

// The rows of several tables end to end.
std::shared_ptr<RowTable> joinedRows(const std::vector<RowTableRef>& tables);

}  // namespace gpu::gather
