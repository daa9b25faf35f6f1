#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "runtime/registry.h"

namespace gpu::gather {

// A function from indices to indices. It never changes, so any number of threads may call it. Saved states
// rely on what each kind computes, so that must never change either.
struct IndexMap : Resource {
  virtual uint64_t operator()(uint64_t index) const = 0;
};

using IndexMapRef = std::shared_ptr<const IndexMap>;

// Maps that are applied one after the other.
struct Chain {
  std::vector<IndexMapRef> maps;

  uint64_t operator()(uint64_t index) const {
    for (const auto& map : maps) index = (*map)(index);
    return index;
  }
};

// Numbers that several maps may share.
struct Numbers final : Resource {
  std::vector<double> values;
};

// Goes round an order of `length` indices from position `first`. With a key, the order is a permutation.
IndexMapRef cycle(uint64_t length, std::optional<uint64_t> key, uint64_t first);

// Looks each index up in a list.
IndexMapRef list(std::shared_ptr<const Numbers> indices);

// An independent draw for each index, in proportion to the weights whose running totals are given.
IndexMapRef draw(std::shared_ptr<const Numbers> totals, uint64_t key);

// `count` consecutive indices, which are counted from 0, go through `chain` and are then moved by `offset`.
struct Part {
  uint64_t count;
  Chain chain;
  uint64_t offset;
};

// Puts parts end to end.
IndexMapRef join(std::vector<Part> parts);

}  // namespace gpu::gather
