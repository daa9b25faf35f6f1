#include "gather/row_table.h"

#include <algorithm>
#include <cstring>

namespace gpu::gather {
namespace {

// A table whose rows are those of its parts, end to end.
template <class Part>
class PartedRows : public RowTable {
 public:
  uint64_t length() const final { return starts_.back(); }

 protected:
  void add(Part part, uint64_t rows) {
    parts_.push_back(std::move(part));
    starts_.push_back(starts_.back() + rows);
  }

  // The part that has a row, and the row's index in it.
  std::pair<const Part&, uint64_t> find(uint64_t index) const {
    const auto next = std::upper_bound(starts_.begin(), starts_.end(), index);
    return {parts_.at(next - starts_.begin() - 1), index - next[-1]};
  }

  std::vector<Part> parts_;

 private:
  std::vector<uint64_t> starts_{0};  // Each part's first row, and then the length.
};

// Throws unless `count` things of `bytes` each lie in the region from `offset` on.
void checkFits(const Region& region, size_t offset, uint64_t count, size_t bytes) {
  if (offset > region.size() || (bytes > 0 && count > (region.size() - offset) / bytes)) {
    throw std::out_of_range("Cannot read " + region.name() + ": a column reaches past its end");
  }
}

class FixedRows final : public PartedRows<Segment> {
 public:
  FixedRows(size_t elements, std::vector<Segment> segments) : elements_(elements) {
    for (Segment& segment : segments) {
      const auto& [store, offset, rows, stride] = segment;
      if (rows == 0) continue;
      checkFits(*store.region, offset, rows - 1, stride);
      checkFits(*store.region, offset + (rows - 1) * stride, elements, store.dtype.bytes());
      add(segment, rows);
    }
  }

  Row locate(uint64_t index) const override {
    const auto [segment, row] = find(index);
    const bool isDense = segment.stride == elements_ * segment.store.dtype.bytes();
    return {&segment.store, segment.offset + row * segment.stride, elements_,
            isDense ? segment.rows - row : 1};
  }

  void checkFiles() const override {
    for (const Segment& segment : parts_) segment.store.region->read(0, [] {});
  }

 private:
  size_t elements_;
};

struct Span {
  int64_t begin, end;
};

template <class Offset>
Span spanOf(const ListSegment& segment, uint64_t row) {
  const Region& region = *segment.offsets.region;
  const size_t at = segment.offsetsStart + row * sizeof(Offset);
  Offset pair[2] = {};
  region.read(at + sizeof pair, [&] { std::memcpy(pair, region.data() + at, sizeof pair); });
  return {pair[0], pair[1]};
}

class ListRows final : public PartedRows<ListSegment> {
 public:
  ListRows(size_t itemElements, std::vector<ListSegment> segments) : itemElements_(itemElements) {
    for (ListSegment& segment : segments) {
      const auto& [rows, offsets, offsetsStart, values, valuesStart, items] = segment;
      if (rows == 0) continue;
      checkFits(*offsets.region, offsetsStart, rows + 1, offsets.dtype.bytes());
      checkFits(*values.region, valuesStart, items, itemElements * values.dtype.bytes());
      add(segment, rows);
    }
  }

  Row locate(uint64_t index) const override {
    const auto [segment, row] = find(index);
    const auto [begin, end] =
        segment.offsets.dtype.bytes() == 4 ? spanOf<int32_t>(segment, row) : spanOf<int64_t>(segment, row);
    if (begin < 0 || end < begin || static_cast<uint64_t>(end) > segment.items) {
      throw std::runtime_error("Cannot read " + segment.offsets.region->name() +
                               ": a row's offsets go from " + std::to_string(begin) + " to " +
                               std::to_string(end) + ", in " + std::to_string(segment.items) + " items");
    }
    return {&segment.values, segment.valuesStart + begin * itemElements_ * segment.values.dtype.bytes(),
            (end - begin) * itemElements_, 1};
  }

  void checkFiles() const override {
    for (const ListSegment& segment : parts_) segment.values.region->read(0, [] {});
  }

 private:
  size_t itemElements_;
};

class JoinedRows final : public PartedRows<RowTableRef> {
 public:
  // Joined tables are taken apart, so that joining one at a time makes no deep tree.
  void append(const RowTableRef& table) {
    if (const auto* joined = dynamic_cast<const JoinedRows*>(table.get())) {
      for (const auto& part : joined->parts_) append(part);
    } else {
      add(table, table->length());
      hasPieces_ |= table->hasPieces();
    }
  }

  Row locate(uint64_t index) const override {
    const auto [table, row] = find(index);
    return table->locate(row);
  }

  bool hasPieces() const override { return hasPieces_; }

  void visitPieces(uint64_t index, const Visit& visit) const override {
    const auto [table, row] = find(index);
    table->visitPieces(row, visit);
  }

  void checkFiles() const override {
    for (const auto& table : parts_) table->checkFiles();
  }

 private:
  bool hasPieces_ = false;
};

}  // namespace

std::shared_ptr<RowTable> fixedRows(size_t elements, std::vector<Segment> segments) {
  return std::make_shared<FixedRows>(elements, std::move(segments));
}

std::shared_ptr<RowTable> listRows(size_t itemElements, std::vector<ListSegment> segments) {
  return std::make_shared<ListRows>(itemElements, std::move(segments));
}

std::shared_ptr<RowTable> joinedRows(const std::vector<RowTableRef>& tables) {
  auto joined = std::make_shared<JoinedRows>();
  for (const auto& table : tables) joined->append(table);
  return joined;
}

}  // namespace gpu::gather
