#include "gather/copy_rows.h"

#include <algorithm>
#include <cstring>
#include <limits>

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
  } else if (count > 0) {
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

void copyPieces(const RowTable& table, const Selection& selection, uint64_t begin, uint64_t end,
                const Target& target) {
  for (uint64_t i = begin; i < end; ++i) {
    uint8_t* to = target.data + i * target.rowBytes();
    size_t room = target.width;
    table.visitPieces(selection[i], [&](const Row& piece) {
      const size_t count = std::min(piece.elements, room);
      copyChecked(to, piece, count, piece, target);
      to += count * target.dtype.bytes();
      room -= count;
    });
    std::fill_n(to, room * target.dtype.bytes(), 0);
  }
  if (target.streaming) finishStreaming();
}

// `places.starts` has one more entry than there are rows, which is the end of the target.
void placePart(const RowTable& table, const Selection& selection, uint64_t begin, uint64_t end,
               const Target& target, const Places& places) {
  const size_t size = target.dtype.bytes();
  const auto placeOf = [&](uint64_t i) { return target.data + static_cast<size_t>(places.starts[i]) * size; };
  Row next = table.locate(selection[begin]);
  for (uint64_t i = begin; i < end; ++i) {
    const Row row = next;
    if (i + 1 < end) next = table.locate(selection[i + 1]);
    if (row.elements != places.lengths[i] * target.width) {
      throw std::runtime_error("Cannot read " + row.store->region->name() + ": it is being changed");
    }
    if (row.elements > 0) copyChecked(placeOf(i), row, row.elements, next, target);
    uint8_t* rest = placeOf(i) + row.elements * size;
    fillWith(rest, placeOf(i + 1) - rest, places.padding.data(), size, target.streaming);
  }
  if (target.streaming) finishStreaming();
}

// Asks for all of a part's rows at once, so that the disk works on them side by side.
void requestPart(const RowTable& table, const Selection& selection, uint64_t begin, uint64_t end,
                 size_t width) {
  for (uint64_t i = begin; i < end; ++i) {
    table.visitPieces(selection[i], [width](const Row& row) {
      row.store->region->request(row.offset, std::min(row.elements, width) * row.store->dtype.bytes());
    });
  }
}

// Runs `copy`, which reads up to `width` values of each row of a part.
template <class Copy>
void watchingDisk(const RowTable& table, const Selection& selection, uint64_t begin, uint64_t end,
                  size_t width, const Copy& copy) {
  // The system's own read-ahead suits consecutive rows.
  if (selection.isConsecutive() && !table.hasPieces()) return copy();
  table.disk.around([&](bool isOnDisk) {
    if (isOnDisk) requestPart(table, selection, begin, end, width);
    copy();
  });
}

}  // namespace

Parts copyRows(RowTableRef table, Selection selection, const Target& target) {
  const uint64_t rows = target.width > 0 ? selection.count() : 0;
  if (rows > 0 && rows > target.bytes / target.rowBytes())
    throw std::out_of_range("The rows do not fit the target");
  const uint64_t each = target.rowBytes() + (selection.isConsecutive() ? 0 : kLookUpBytes);
  const uint64_t perPart = kPartBytes / std::clamp<uint64_t>(each, 1, kPartBytes);
  const size_t copies = (rows + perPart - 1) / perPart, filled = rows * target.rowBytes();
  auto work = [=, table = std::move(table), selection = std::move(selection)](size_t part) {
    if (part == copies) return std::fill(target.data + filled, target.data + target.bytes, 0);
    const uint64_t begin = part * perPart, end = std::min(begin + perPart, rows);
    const auto copy = table->hasPieces() ? copyPieces : copyPart;
    watchingDisk(*table, selection, begin, end, target.width,
                 [&] { copy(*table, selection, begin, end, target); });
  };
  return {copies + (filled < target.bytes ? 1 : 0), std::move(work)};
}

Parts measureRows(RowTableRef table, Selection selection, size_t itemElements, int32_t* lengths) {
  constexpr uint64_t kPerPart = kPartBytes / kLookUpBytes;
  if (itemElements == 0) throw std::invalid_argument("An item cannot be empty");
  const uint64_t rows = selection.count();
  auto work = [=, table = std::move(table), selection = std::move(selection)](size_t part) {
    for (uint64_t i = part * kPerPart; i < std::min((part + 1) * kPerPart, rows); ++i) {
      const Row row = table->locate(selection[i]);
      const size_t items = row.elements / itemElements;
      if (items > std::numeric_limits<int32_t>::max()) {
        throw std::runtime_error("Cannot read " + row.store->region->name() + ": a row has " +
                                 std::to_string(items) + " items, which is past the limit of 2147483647");
      }
      lengths[i] = static_cast<int32_t>(items);
    }
  };
  return {(rows + kPerPart - 1) / kPerPart, std::move(work)};
}

Parts placeRows(RowTableRef table, Selection selection, const Target& target, Places places) {
  const uint64_t rows = selection.count();
  const size_t size = target.dtype.bytes();
  auto& [lengths, starts, padding] = places;
  if (lengths.size() != rows || starts.size() < rows || padding.size() != size) {
    throw std::invalid_argument("The places do not match the rows");
  }
  starts.resize(rows);
  starts.push_back(static_cast<double>(target.bytes / size));
  if (rows == 0) {
    return {1, [target, size, value = padding](size_t) {
              fillWith(target.data, target.bytes / size * size, value.data(), size, false);
            }};
  }

  std::vector<uint64_t> firsts{0};  // Each part's first row, and then the number of rows.
  for (uint64_t i = 0; i < rows; ++i) {
    const double elements = static_cast<double>(lengths[i]) * target.width;
    if (!(starts[0] == 0 && elements >= 0 && starts[i] + elements <= starts[i + 1])) {
      throw std::out_of_range("The rows do not fit the target");
    }
    const double work =
        (starts[i + 1] - starts[firsts.back()]) * size + (i + 1 - firsts.back()) * kLookUpBytes;
    if (work >= kPartBytes || i + 1 == rows) firsts.push_back(i + 1);
  }
  const size_t count = firsts.size() - 1;
  auto work = [target, table = std::move(table), selection = std::move(selection), places = std::move(places),
               firsts = std::move(firsts)](size_t part) {
    const uint64_t begin = firsts[part], end = firsts[part + 1];
    watchingDisk(*table, selection, begin, end, std::numeric_limits<size_t>::max(),
                 [&] { placePart(*table, selection, begin, end, target, places); });
  };
  return {count, std::move(work)};
}

}  // namespace gpu::gather
