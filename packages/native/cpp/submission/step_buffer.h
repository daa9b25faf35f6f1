#pragma once

#include <algorithm>
#include <list>

#include "submission/records.h"

namespace gpu {

// The memory in which JavaScript encodes a step.
class StepBuffer {
 public:
  // Keeps the contents. The old memory stays, as an ArrayBuffer may still point at it.
  void* grow(size_t words) {
    auto larger = buffers_.back();
    larger.resize(std::max(larger.size(), (words + 1) / 2));
    return buffers_.emplace_back(std::move(larger)).data();
  }

  Records records(size_t words) { return Records::at(buffers_.back().data(), words); }

  std::vector<uint64_t> copy(size_t words) const {
    return {buffers_.back().begin(), buffers_.back().begin() + words / 2};
  }

 private:
  std::list<std::vector<uint64_t>> buffers_{1};
};

}  // namespace gpu
