#include "gather/row_table.h"

#include <algorithm>
#include <cstring>

#include "gather/copy.h"

namespace gpu::gather {

RowTable::RowTable(size_t rowBytes, size_t stride, std::vector<Segment> segments)
    : rowBytes_(rowBytes), stride_(stride), segments_(std::move(segments)) {
  for (const auto& [region, offset, rows, swapBytes] : segments_) {
    if (rows > 0 && offset + (rows - 1) * stride + rowBytes > region->size()) {
      throw std::out_of_range("A segment reaches past the end of its region");
    }
    starts_.push_back(length() + rows);
  }
}

RowTable::Place RowTable::locate(uint64_t index) const {
  const auto next = std::upper_bound(starts_.begin(), starts_.end(), index);
  const Segment& segment = segments_[next - starts_.begin() - 1];
  return {&segment, segment.offset + (index - next[-1]) * stride_, *next - index};
}

void RowTable::copy(const Selection& selection, uint64_t begin, uint64_t end, uint8_t* target,
                    bool streaming) const {
  if (rowBytes_ == 0 || begin == end) return;
  const bool copiesRuns = selection.isConsecutive() && stride_ == rowBytes_;
  Place next = locate(selection[begin]);
  for (uint64_t row = begin; row < end;) {
    const Place place = next;
    const uint64_t rows = copiesRuns ? std::min(end - row, place.rowsLeft) : 1;
    const size_t bytes = rows * rowBytes_;
    const uint8_t* from = place.segment->region->data() + place.offset;
    uint8_t* to = target + row * rowBytes_;
    row += rows;
    if (row < end) next = locate(selection[row]);
    const uint8_t* following = next.segment->region->data() + next.offset;
    place.segment->region->read(place.offset + bytes, [&] {
      const size_t swapBytes = place.segment->swapBytes;
      if (streaming && swapBytes == 0) return copyStreaming(to, from, bytes, following);
      prefetchRow(following, rowBytes_);
      if (swapBytes != 0) return copySwapped(to, from, bytes, swapBytes);
      std::memcpy(to, from, bytes);
    });
  }
  if (streaming) finishStreaming();
}

}  // namespace gpu::gather
