#include "gather/copy_rows.h"

#include <algorithm>
#include <cstring>

#include "gather/copy.h"

namespace gpu::gather {
namespace {

// A thread takes about this much copying at a time. Finding a row costs as much as copying some bytes.
constexpr size_t kPartBytes = 256 * 1024;
constexpr size_t kLookUpBytes = 256;

// Returns how many values were copied, which is fewer than `count` if the next does not fit the target.
size_t copyValues(uint8_t* to, const Row& row, size_t count, const Row& next, const Target& target) {
  const Store& store = *row.store;
  const size_t size = store.dtype.bytes();
  const bool swaps = store.bigEndian && size > 1;
  if (store.dtype == target.dtype && !swaps && target.streaming) {
    copyStreaming(to, row.data(), count * size, next.data());
    return count;
  }
  prefetchRow(next.data(), next.elements * next.store->dtype.bytes());
  if (!(store.dtype == target.dtype)) return target.dtype.convert(to, row.data(), count, store.dtype, swaps);
  if (swaps) {
    copySwapped(to, row.data(), count * size, size);
  } else {
    std::memcpy(to, row.data(), count * size);
  }
  return count;
}

// Copies the first `count` values from the start of `row`. `next` is the row that will be copied after it.
void copyChecked(uint8_t* to, const Row& row, size_t count, const Row& next, const Target& target) {
  const auto& [region, dtype, bigEndian] = *row.store;
  const size_t size = dtype.bytes();
  size_t copied = 0;
  uint8_t misfit[8];
  region->read(row.offset + count * size, [&] {
    copied = copyValues(to, row, count, next, target);
    if (copied < count) std::memcpy(misfit, row.data() + copied * size, size);
  });
  if (copied == count) return;
  throw std::runtime_error("Cannot read " + region->name() + " as " + target.dtype.name() +
                           ": it holds the value " + dtype.format(misfit, bigEndian));
}

void copyPart(const RowTable& table, const Selection& selection, uint64_t begin, uint64_t end,
              const Target& target) {
  Row next = table.locate(selection[begin]);
  for (uint64_t i = begin; i < end;) {
    const Row row = next;
    const size_t elements = std::min(row.elements, target.width);
    const bool joins = selection.isConsecutive() && row.elements == target.width;
    const uint64_t rows = joins ? std::min(end - i, row.run) : 1;
    uint8_t* to = target.data + i * target.rowBytes();
    i += rows;
    if (i < end) next = table.locate(selection[i]);
    copyChecked(to, row, rows * elements, next, target);
    std::fill(to + rows * elements * target.dtype.bytes(), to + rows * target.rowBytes(), 0);
  }
  if (target.streaming) finishStreaming();
}

// Asks for all of a part's rows at once, so that the disk works on them side by side.
void requestPart(const RowTable& table, const Selection& selection, uint64_t begin, uint64_t end,
                 size_t width) {
  for (uint64_t i = begin; i < end; ++i) {
    const Row row = table.locate(selection[i]);
    row.store->region->request(row.offset, std::min(row.elements, width) * row.store->dtype.bytes());
  }
}

}  // namespace

Parts copyRows(std::shared_ptr<const RowTable> table, Selection selection, const Target& target) {
  const uint64_t rows = target.width > 0 ? selection.count() : 0;
  if (rows > 0 && rows > target.bytes / target.rowBytes())
    throw std::out_of_range("The rows do not fit the target");
  const uint64_t each = target.rowBytes() + (selection.isConsecutive() ? 0 : kLookUpBytes);
  const uint64_t perPart = kPartBytes / std::clamp<uint64_t>(each, 1, kPartBytes);
  const size_t copies = (rows + perPart - 1) / perPart, filled = rows * target.rowBytes();
  auto work = [=, table = std::move(table), selection = std::move(selection)](size_t part) {
    if (part == copies) return std::fill(target.data + filled, target.data + target.bytes, 0);
    const uint64_t begin = part * perPart, end = std::min(begin + perPart, rows);
    // The system's own read-ahead suits consecutive rows.
    if (selection.isConsecutive()) return copyPart(*table, selection, begin, end, target);
    table->disk.around([&](bool isOnDisk) {
      if (isOnDisk) requestPart(*table, selection, begin, end, target.width);
      copyPart(*table, selection, begin, end, target);
    });
  };
  return {copies + (filled < target.bytes ? 1 : 0), std::move(work)};
}

}  // namespace gpu::gather
