#pragma once

#include <cstdint>
#include <optional>

#include "gather/index_map.h"
#include "gather/permutation.h"

namespace gpu::gather {

// The indices at positions `first`, `first + step`, ... of an order of `length`, taken through a chain.
class Selection {
 public:
  Selection(uint64_t length, std::optional<uint64_t> key, uint64_t first, uint64_t step, uint64_t count,
            Chain chain)
      : first_(first), step_(step), count_(count), chain_(std::move(chain)) {
    if (count > 0 && (first >= length || step == 0 || count - 1 > (length - 1 - first) / step)) {
      throw std::out_of_range("The selection reaches past the end of its order");
    }
    if (key) permute_.emplace(length, *key);
  }

  uint64_t count() const { return count_; }
  bool isConsecutive() const { return !permute_ && step_ == 1 && chain_.maps.empty(); }

  uint64_t operator[](uint64_t i) const {
    const uint64_t position = first_ + i * step_;
    return chain_(permute_ ? (*permute_)(position) : position);
  }

 private:
  uint64_t first_, step_, count_;
  std::optional<Permutation> permute_;
  Chain chain_;
};

}  // namespace gpu::gather
