#include "gather/gather.h"

#include <algorithm>

#include "gather/copy_rows.h"
#include "gather/references.h"

namespace gpu::gather {
namespace {

void checkFiles(const Call&, Reference table) { unwrap<RowTable>(table)->checkFiles(); }

double diskBalance(const Call&, Reference table) { return unwrap<RowTable>(table)->disk.balance(); }

Napi::Value releaseRows(const Call& call, std::vector<Reference> references) {
  std::vector<std::shared_ptr<Resource>> last;
  for (const auto& reference : references) last.push_back(std::move(*reference.Data()));
  return call.instance.jobs.run(call.env, [last = std::move(last)] {});
}

Reference createIoThreads(const Call& call, size_t threads) {
  return wrap(call.env, std::make_shared<IoThreads>(std::max<size_t>(threads, 1)));
}

// A target, and the memory behind it if core has mapped that.
std::pair<Target, std::shared_ptr<Memory>> toTarget(const Call& call, Napi::TypedArray array,
                                                    Napi::Object format) {
  const auto [data, size] = bytesOf(array);
  const auto held = exposedMemory(call.registry, data);
  const size_t bytes = integer(format, "byteLength");
  if (bytes > size && !held) throw std::out_of_range("The target reaches past its array");
  return {{data, bytes, dtypeOf(format), integer(format, "width"), flag(format, "bypassCache")}, held};
}

template <class T>
std::vector<T> toVector(Napi::Value value) {
  const auto array = value.As<Napi::TypedArrayOf<T>>();
  return {array.Data(), array.Data() + array.ElementLength()};
}

Napi::Value gatherRows(const Call& call, Reference ioThreads, Reference table, Napi::Object rows,
                       Napi::TypedArray array, Napi::Object format) {
  const auto [target, held] = toTarget(call, array, format);
  return runParts(call, ioThreads, copyRows(unwrap<RowTable>(table), toSelection(rows), target), array, held);
}

Napi::Value measureLists(const Call& call, Reference ioThreads, Reference table, Napi::Object rows,
                         size_t itemElements, Napi::Int32Array lengths) {
  Selection selection = toSelection(rows);
  if (selection.count() > lengths.ElementLength()) throw std::out_of_range("The selection does not fit");
  return runParts(call, ioThreads,
                  measureRows(unwrap<RowTable>(table), std::move(selection), itemElements, lengths.Data()),
                  lengths);
}

Napi::Value gatherLists(const Call& call, Reference ioThreads, Reference table, Napi::Object rows,
                        Napi::TypedArray array, Napi::Object format, Napi::Object given) {
  const auto [target, held] = toTarget(call, array, format);
  Places places{toVector<int32_t>(given.Get("lengths")), toVector<double>(given.Get("starts")),
                toVector<uint8_t>(given.Get("padding"))};
  return runParts(call, ioThreads,
                  placeRows(unwrap<RowTable>(table), toSelection(rows), target, std::move(places)), array,
                  held);
}

Napi::Value encodeValue(const Call& call, std::string name, Napi::TypedArray value, std::string source) {
  const DType to(name), from(source);
  const auto [data, size] = bytesOf(value);
  Bytes bytes(to.bytes());
  if (size != from.bytes() || to.convert(bytes.data(), data, 1, from, false) == 0)
    return call.env.Undefined();
  return toUint8Array(call.env, bytes);
}

}  // namespace

Napi::Value runParts(const Call& call, Reference ioThreadsReference, Parts parts, Napi::Object pinned,
                     std::shared_ptr<Memory> held, Jobs::Finish finish) {
  // The job itself only reports the outcome. The I/O threads run it once the parts are done.
  const auto failure = std::make_shared<std::exception_ptr>();
  auto report = [failure, held] {
    if (*failure) std::rethrow_exception(*failure);
  };
  const auto afterParts = [&, ioThreads = unwrap<IoThreads>(ioThreadsReference)](std::function<void()> job) {
    ioThreads->submit(std::move(parts), [failure, job = std::move(job)](std::exception_ptr thrown) {
      *failure = thrown;
      job();
    });
  };
  return call.instance.jobs.run(call.env, std::move(report), std::move(finish), pinned, afterParts);
}

}  // namespace gpu::gather

void gpu::exportGather(Napi::Env, Napi::Object exports) {
  using namespace gather;
  // Now and not on first use, which could fall between OpenCL's start-up saving and restoring the handlers.
  installBusErrorHandler();
  exportIndices(exports);
  exportRegions(exports);
  exportTables(exports);
  GPU_EXPORT(checkFiles);
  GPU_EXPORT(diskBalance);
  GPU_EXPORT(releaseRows);
  GPU_EXPORT(createIoThreads);
  GPU_EXPORT(gatherRows);
  GPU_EXPORT(measureLists);
  GPU_EXPORT(gatherLists);
  GPU_EXPORT(encodeValue);
}
