#include "gather/index_map.h"

#include <algorithm>
#include <cmath>

#include "gather/permutation.h"

namespace gpu::gather {
namespace {

template <class Function>
IndexMapRef toMap(Function function) {
  struct Map final : IndexMap {
    explicit Map(Function function) : function(std::move(function)) {}
    uint64_t operator()(uint64_t index) const override { return function(index); }
    Function function;
  };
  return std::make_shared<Map>(std::move(function));
}

// The output of SplitMix64 at step `index`, as a number from 0 up to 1.
double uniform(uint64_t key, uint64_t index) {
  uint64_t bits = key + (index + 1) * 0x9e3779b97f4a7c15;
  bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
  return static_cast<double>((bits ^ bits >> 31) >> 11) * 0x1p-53;
}

}  // namespace

IndexMapRef cycle(uint64_t length, std::optional<uint64_t> key, uint64_t first) {
  return toMap([=, permute = Permutation(length, key.value_or(0))](uint64_t index) {
    if (length == 0) throw std::out_of_range("An empty order has no indices");
    uint64_t position = first + index;
    if (position >= length) position %= length;
    return key ? permute(position) : position;
  });
}

IndexMapRef list(std::shared_ptr<const Numbers> indices) {
  return toMap([indices](uint64_t index) { return static_cast<uint64_t>(indices->values.at(index)); });
}

IndexMapRef draw(std::shared_ptr<const Numbers> totals, uint64_t key) {
  const double total = totals->values.at(totals->values.size() - 1);
  // Rounding can take the product up to the total, which lies past the last index that has any weight.
  return toMap([=, highest = std::nextafter(total, 0.0)](uint64_t index) -> uint64_t {
    const auto& values = totals->values;
    const double point = std::min(uniform(key, index) * total, highest);
    return std::upper_bound(values.begin(), values.end(), point) - values.begin();
  });
}

IndexMapRef join(std::vector<Part> parts) {
  std::vector<uint64_t> starts{0};
  for (const Part& part : parts) starts.push_back(starts.back() + part.count);
  return toMap([parts = std::move(parts), starts = std::move(starts)](uint64_t index) {
    const auto next = std::upper_bound(starts.begin(), starts.end(), index);
    const Part& part = parts.at(next - starts.begin() - 1);
    return part.chain(index - next[-1]) + part.offset;
  });
}

}  // namespace gpu::gather
