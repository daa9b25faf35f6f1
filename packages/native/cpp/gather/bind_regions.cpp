#include <algorithm>

#include "gather/page_lock.h"
#include "gather/references.h"
#include "gather/transpose.h"

namespace gpu::gather {
namespace {

Napi::Value mapFile(const Call& call, int fd, size_t start, size_t bytes, std::string name) {
  return call.instance.jobs.compute(
      call.env, [=] { return std::make_shared<Region>(fd, start, bytes, name); }, wrap);
}

Reference allocateRegion(const Call& call, size_t bytes, std::string name) {
  return wrap(call.env, std::make_shared<Region>(bytes, std::move(name)));
}

void writeRegion(const Call&, Reference region, size_t offset, Napi::TypedArray bytes) {
  const auto [data, size] = bytesOf(bytes);
  std::copy_n(data, size, unwrap<Region>(region)->writable(offset, size));
}

Napi::Value transposeRegion(const Call& call, Reference region, size_t offset, std::vector<size_t> shape,
                            size_t elementBytes) {
  return call.instance.jobs.compute(
      call.env,
      [=, source = unwrap<Region>(region)] { return transpose(*source, offset, shape, elementBytes); }, wrap);
}

Napi::Value describeRegion(const Call& call, Reference reference) {
  const auto region = unwrap<Region>(reference);
  return Fields(call.env)("address", reinterpret_cast<uintptr_t>(region->data()))(
      "byteLength", region->size())("isFile", region->isFile());
}

Napi::Value residentBytes(const Call& call, std::vector<Reference> references) {
  std::vector<std::shared_ptr<Region>> regions;
  for (const auto& reference : references) regions.push_back(unwrap<Region>(reference));
  const auto count = [regions = std::move(regions)] {
    size_t bytes = 0;
    for (const auto& region : regions) bytes += region->residentBytes();
    return bytes;
  };
  return call.instance.jobs.compute(
      call.env, count, [](Napi::Env env, size_t bytes) { return Napi::Value::From(env, bytes); });
}

Napi::Value evictPages(const Call& call, Reference reference, size_t offset, size_t bytes) {
  return call.instance.jobs.run(call.env,
                                [=, region = unwrap<Region>(reference)] { region->evict(offset, bytes); });
}

// Holds are kept in the registry, which a thread that ends clears only once its kernels have ended. The
// garbage collector would drop a reference before that.
Napi::Value addHold(Napi::Env env, std::shared_ptr<Resource> held) {
  return Napi::Value::From(env, Instance::of(env).registry.add(std::move(held)));
}

Napi::Value holdRegion(const Call& call, Reference region) {
  return addHold(call.env, unwrap<Region>(region));
}

Napi::Value lockPages(const Call& call, int ordinal, Reference reference, size_t offset, size_t bytes) {
  return call.instance.jobs.compute(
      call.env,
      [=, region = unwrap<Region>(reference)] { return lockForCuda(ordinal, region, offset, bytes); },
      addHold);
}

Napi::Value releaseHolds(const Call& call, std::vector<Id> ids) {
  std::vector<std::shared_ptr<Resource>> holds;
  for (const Id id : ids) holds.push_back(call.registry.take(id));
  return call.instance.jobs.run(call.env, [holds = std::move(holds)]() mutable {
    SlowCall unlocking;
    holds.clear();
  });
}

}  // namespace

void exportRegions(Napi::Object exports) {
  GPU_EXPORT(mapFile);
  GPU_EXPORT(allocateRegion);
  GPU_EXPORT(writeRegion);
  GPU_EXPORT(transposeRegion);
  GPU_EXPORT(describeRegion);
  GPU_EXPORT(residentBytes);
  GPU_EXPORT(evictPages);
  GPU_EXPORT(holdRegion);
  GPU_EXPORT(lockPages);
  GPU_EXPORT(releaseHolds);
}

}  // namespace gpu::gather
