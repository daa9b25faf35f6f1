#include <algorithm>
#include <numeric>

#include "gather/references.h"

namespace gpu::gather {
namespace {

std::optional<uint64_t> toKey(Napi::Value key) {
  return key.IsBigInt() ? std::optional(toHandle(key.As<Napi::BigInt>())) : std::nullopt;
}

Chain toChain(Napi::Value value) {
  const auto maps = value.As<Napi::Array>();
  Chain chain;
  for (uint32_t i = 0; i < maps.Length(); ++i) chain.maps.push_back(unwrap<IndexMap>(maps.Get(i)));
  return chain;
}

Reference wrapMap(const Call& call, const IndexMapRef& map) {
  return wrap(call.env, std::const_pointer_cast<IndexMap>(map));
}

// Tells the garbage collector of the memory, since a batchSampler makes a list for every batch.
Reference copyNumbers(const Call& call, Napi::Float64Array values) {
  auto numbers = std::make_shared<Numbers>();
  numbers->values.assign(values.Data(), values.Data() + values.ElementLength());
  const auto bytes = static_cast<int64_t>(values.ByteLength());
  Napi::MemoryManagement::AdjustExternalMemory(call.env, bytes);
  return Reference::New(call.env, new std::shared_ptr<Resource>(std::move(numbers)),
                        [bytes](Napi::Env env, std::shared_ptr<Resource>* held) {
                          delete held;
                          int64_t total = 0;
                          napi_adjust_external_memory(env, -bytes, &total);
                        });
}

Reference cycleMap(const Call& call, uint64_t length, Napi::Value key, uint64_t first) {
  return wrapMap(call, cycle(length, toKey(key), first));
}

Reference listMap(const Call& call, Reference indices) {
  return wrapMap(call, list(unwrap<Numbers>(indices)));
}

Reference drawMap(const Call& call, Reference totals, Napi::BigInt key) {
  return wrapMap(call, draw(unwrap<Numbers>(totals), toHandle(key)));
}

Reference joinMaps(const Call& call, std::vector<Napi::Object> entries) {
  std::vector<Part> parts;
  for (const auto& entry : entries) {
    parts.push_back({integer(entry, "count"), toChain(entry.Get("maps")), integer(entry, "offset")});
  }
  return wrapMap(call, join(std::move(parts)));
}

Napi::Value selectedIndices(const Call& call, Napi::Object rows) {
  const Selection selection = toSelection(rows);
  auto indices = Napi::Float64Array::New(call.env, selection.count());
  for (uint64_t i = 0; i < selection.count(); ++i) indices[i] = static_cast<double>(selection[i]);
  return indices;
}

Napi::Value writeIndices(const Call& call, Napi::Object rows, Napi::BigUint64Array target) {
  Selection selection = toSelection(rows);
  if (selection.count() > target.ElementLength()) throw std::out_of_range("The selection does not fit");
  auto work = [selection = std::move(selection), indices = target.Data()] {
    for (uint64_t i = 0; i < selection.count(); ++i) indices[i] = selection[i];
  };
  return call.instance.jobs.run(call.env, std::move(work), {}, target);
}

Napi::Value writeAscendingOrder(const Call& call, Napi::Int32Array keys, Napi::Uint32Array target) {
  if (keys.ElementLength() != target.ElementLength()) throw std::out_of_range("The order does not fit");
  auto work = [keys = std::vector<int32_t>(keys.Data(), keys.Data() + keys.ElementLength()),
               order = target.Data()] {
    std::iota(order, order + keys.size(), 0);
    std::stable_sort(order, order + keys.size(), [&](uint32_t a, uint32_t b) { return keys[a] < keys[b]; });
  };
  return call.instance.jobs.run(call.env, std::move(work), {}, target);
}

}  // namespace

Selection toSelection(Napi::Object object) {
  return Selection(integer(object, "length"), toKey(object.Get("key")), integer(object, "first"),
                   integer(object, "step"), integer(object, "count"), toChain(object.Get("maps")));
}

void exportIndices(Napi::Object exports) {
  GPU_EXPORT(copyNumbers);
  GPU_EXPORT(cycleMap);
  GPU_EXPORT(listMap);
  GPU_EXPORT(drawMap);
  GPU_EXPORT(joinMaps);
  GPU_EXPORT(selectedIndices);
  GPU_EXPORT(writeIndices);
  GPU_EXPORT(writeAscendingOrder);
}

}  // namespace gpu::gather
