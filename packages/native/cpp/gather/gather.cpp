#include "gather/gather.h"

#include <algorithm>

#include "bindings/bind.h"
#include "gather/crew.h"
#include "gather/row_table.h"
#include "gather/transpose.h"

namespace gpu::gather {
namespace {

// A thread takes about this much copying at a time. Finding a row costs as much as copying some bytes.
constexpr size_t kPartBytes = 256 * 1024;
constexpr size_t kLookUpBytes = 256;

// JavaScript's reference to a resource, which the garbage collector drops if nothing else does.
using Reference = Napi::External<std::shared_ptr<Resource>>;

Reference wrap(Napi::Env env, std::shared_ptr<Resource> resource) {
  return Reference::New(env, new std::shared_ptr<Resource>(std::move(resource)),
                        [](Napi::Env, std::shared_ptr<Resource>* held) { delete held; });
}

template <class T>
std::shared_ptr<T> unwrap(Napi::Value reference) {
  auto resource = std::dynamic_pointer_cast<T>(*reference.As<Reference>().Data());
  if (!resource) throw Error("CLOSED", "The data set is closed");
  return resource;
}

uint64_t integer(Napi::Object object, const char* name) {
  return object.Get(name).As<Napi::Number>().Int64Value();
}

Selection toSelection(Napi::Object object) {
  const Napi::Value key = object.Get("key");
  const Selection selection(integer(object, "length"),
                            key.IsBigInt() ? std::optional(toHandle(key.As<Napi::BigInt>())) : std::nullopt,
                            integer(object, "first"), integer(object, "step"), integer(object, "count"));
  if (!selection.isInRange()) throw std::out_of_range("The selection reaches past the end of its order");
  return selection;
}

Reference mapFile(const Call& call, int fd, size_t bytes, std::string name) {
  return wrap(call.env, std::make_shared<Region>(fd, bytes, std::move(name)));
}

Reference allocateRegion(const Call& call, size_t bytes) {
  return wrap(call.env, std::make_shared<Region>(bytes));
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

Reference createRowTable(const Call& call, size_t rowBytes, size_t stride,
                         std::vector<Napi::Object> entries) {
  std::vector<Segment> segments;
  for (const auto& entry : entries) {
    segments.push_back({unwrap<Region>(entry.Get("region")), integer(entry, "offset"), integer(entry, "rows"),
                        integer(entry, "swapBytes")});
  }
  return wrap(call.env, std::make_shared<RowTable>(rowBytes, stride, std::move(segments)));
}

Napi::Value releaseRows(const Call& call, Reference reference) {
  return call.instance.jobs.run(call.env, [last = std::move(*reference.Data())] {});
}

Reference createCrew(const Call& call, size_t threads) {
  return wrap(call.env, std::make_shared<Crew>(std::max<size_t>(threads, 1)));
}

Napi::Value gatherRows(const Call& call, Reference crewReference, Reference tableReference, Napi::Object rows,
                       Napi::TypedArray array, bool streaming) {
  const auto table = unwrap<RowTable>(tableReference);
  const Selection selection = toSelection(rows);
  const ByteSpan target = bytesOf(array);
  const size_t filled = selection.count() * table->rowBytes();
  if (selection.length() != table->length() || filled > target.size) {
    throw std::out_of_range("The selection does not fit the table or the target");
  }
  auto work = [=, crew = unwrap<Crew>(crewReference), held = exposedMemory(call.registry, target.data)] {
    const uint64_t each = selection.isConsecutive() ? table->rowBytes() : table->rowBytes() + kLookUpBytes;
    const uint64_t perPart = kPartBytes / std::clamp<uint64_t>(each, 1, kPartBytes);
    crew->run((selection.count() + perPart - 1) / perPart, [&](size_t part) {
      const uint64_t end = std::min((part + 1) * perPart, selection.count());
      table->copy(selection, part * perPart, end, target.data, streaming);
    });
    std::fill(target.data + filled, target.data + target.size, 0);
  };
  return call.instance.jobs.run(call.env, std::move(work), {}, array);
}

Napi::Value selectedIndices(const Call& call, Napi::Object rows) {
  const Selection selection = toSelection(rows);
  auto indices = Napi::Float64Array::New(call.env, selection.count());
  for (uint64_t i = 0; i < selection.count(); ++i) indices[i] = static_cast<double>(selection[i]);
  return indices;
}

}  // namespace
}  // namespace gpu::gather

void gpu::exportGather(Napi::Env, Napi::Object exports) {
  using namespace gather;
  // Now and not on first use, which could fall between OpenCL's start-up saving and restoring the handlers.
  installBusErrorHandler();
  GPU_EXPORT(mapFile);
  GPU_EXPORT(allocateRegion);
  GPU_EXPORT(writeRegion);
  GPU_EXPORT(transposeRegion);
  GPU_EXPORT(createRowTable);
  GPU_EXPORT(releaseRows);
  GPU_EXPORT(createCrew);
  GPU_EXPORT(gatherRows);
  GPU_EXPORT(selectedIndices);
}
