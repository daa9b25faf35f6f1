#include "gather/row_table.h"

#include <algorithm>

namespace gpu::gather {
namespace {

class FixedRows final : public RowTable {
 public:
  FixedRows(size_t elements, std::vector<Segment> segments)
      : elements_(elements), segments_(std::move(segments)) {
    for (const auto& [store, offset, rows, stride] : segments_) {
      if (rows > 0 && offset + (rows - 1) * stride + elements * store.dtype.bytes() > store.region->size()) {
        throw std::out_of_range("A segment reaches past the end of its region");
      }
      starts_.push_back(starts_.back() + rows);
    }
  }

  Row locate(uint64_t index) const override {
    const auto next = std::upper_bound(starts_.begin(), starts_.end(), index);
    const Segment& segment = segments_.at(next - starts_.begin() - 1);
    const bool isDense = segment.stride == elements_ * segment.store.dtype.bytes();
    return {&segment.store, segment.offset + (index - next[-1]) * segment.stride, elements_,
            isDense ? *next - index : 1};
  }

  void checkFiles() const override {
    for (const Segment& segment : segments_) segment.store.region->read(0, [] {});
  }

 private:
  size_t elements_;
  std::vector<Segment> segments_;
  std::vector<uint64_t> starts_{0};  // Each segment's first row, and then the length.
};

}  // namespace

std::shared_ptr<RowTable> fixedRows(size_t elements, std::vector<Segment> segments) {
  return std::make_shared<FixedRows>(elements, std::move(segments));
}

}  // namespace gpu::gather
