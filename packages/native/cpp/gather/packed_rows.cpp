#include "gather/packed_rows.h"

#include <algorithm>
#include <future>
#include <numeric>

namespace gpu::gather {
namespace {

// The start of one list in this many is kept, and the others are found by walking on from it.
constexpr uint64_t kListsPerMark = 16;
constexpr uint64_t kMarksPerPart = 1024;

class PackedRows final : public RowTable {
 public:
  PackedRows(RowTableRef lists, Selection selection, Packing packing, IoThreads& ioThreads)
      : lists_(std::move(lists)),
        selection_(std::move(selection)),
        packing_(std::move(packing)),
        separator_{&packing_.separator, 0,
                   packing_.separator.region->size() / packing_.separator.dtype.bytes(), 1},
        marks_((selection_.count() + kListsPerMark - 1) / kListsPerMark + 1) {
    const auto measured = std::make_shared<std::promise<std::exception_ptr>>();
    auto outcome = measured->get_future();
    ioThreads.submit({marks_.size() / kMarksPerPart + 1, [this](size_t part) { measure(part); }},
                     [measured](std::exception_ptr failure) { measured->set_value(failure); });
    if (const auto failure = outcome.get()) std::rethrow_exception(failure);
    std::partial_sum(marks_.begin(), marks_.end(), marks_.begin());
  }

  uint64_t length() const override {
    return marks_.back() < packing_.width ? 0 : (marks_.back() - packing_.width) / packing_.stride + 1;
  }

  Row locate(uint64_t) const override { throw std::logic_error("A window has no one place"); }

  bool hasPieces() const override { return true; }

  void visitPieces(uint64_t index, const Visit& visit) const override {
    if (index >= length()) throw std::out_of_range("There is no such window");
    const uint64_t begin = index * packing_.stride, end = begin + packing_.width;
    const size_t mark = std::upper_bound(marks_.begin(), marks_.end(), begin) - marks_.begin() - 1;
    uint64_t position = marks_[mark];
    const auto pass = [&](const Row& row) {
      const uint64_t from = std::max(position, begin), to = std::min(position + row.elements, end);
      if (from < to)
        visit({row.store, row.offset + (from - position) * row.store->dtype.bytes(), to - from, 1});
      position += row.elements;
    };
    for (uint64_t list = mark * kListsPerMark; position < end; ++list) {
      const bool isMoved = list % kListsPerMark == 0 && position != marks_[list / kListsPerMark];
      if (list == selection_.count() || isMoved) {
        throw std::runtime_error("The lengths of the rows have changed since they were packed");
      }
      pass(lists_->locate(selection_[list]));
      pass(separator_);
    }
  }

  void checkFiles() const override { lists_->checkFiles(); }

 private:
  // Gives each mark of a part the number of values since the mark before it.
  void measure(size_t part) {
    constexpr uint64_t kLists = kMarksPerPart * kListsPerMark;
    for (uint64_t list = part * kLists; list < std::min((part + 1) * kLists, selection_.count()); ++list) {
      marks_[list / kListsPerMark + 1] += lists_->locate(selection_[list]).elements + separator_.elements;
    }
  }

  RowTableRef lists_;
  Selection selection_;
  Packing packing_;
  Row separator_;
  std::vector<uint64_t> marks_;  // The values before every `kListsPerMark`th list, and then in all.
};

}  // namespace

std::shared_ptr<RowTable> packedRows(RowTableRef lists, Selection selection, Packing packing,
                                     IoThreads& ioThreads) {
  if (packing.width == 0 || packing.stride == 0) throw std::invalid_argument("A window cannot be empty");
  return std::make_shared<PackedRows>(std::move(lists), std::move(selection), std::move(packing), ioThreads);
}

}  // namespace gpu::gather
