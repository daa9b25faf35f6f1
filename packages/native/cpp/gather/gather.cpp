#include "gather/gather.h"

#include <algorithm>

#include "gather/copy_rows.h"
#include "gather/references.h"

namespace gpu::gather {
namespace {

DType dtypeOf(Napi::Object object) { return DType(object.Get("dtype").As<Napi::String>().Utf8Value()); }

bool flag(Napi::Object object, const char* name) { return object.Get(name).As<Napi::Boolean>().Value(); }

Reference createRowTable(const Call& call, size_t elements, std::vector<Napi::Object> entries) {
  std::vector<Segment> segments;
  for (const auto& entry : entries) {
    const Store store{unwrap<Region>(entry.Get("region")), dtypeOf(entry), flag(entry, "bigEndian")};
    segments.push_back({store, integer(entry, "offset"), integer(entry, "rows"), integer(entry, "stride")});
  }
  return wrap(call.env, fixedRows(elements, std::move(segments)));
}

void checkFiles(const Call&, Reference table) { unwrap<RowTable>(table)->checkFiles(); }

double diskBalance(const Call&, Reference table) { return unwrap<RowTable>(table)->disk.balance(); }

Napi::Value releaseRows(const Call& call, std::vector<Reference> references) {
  std::vector<std::shared_ptr<Resource>> last;
  for (const auto& reference : references) last.push_back(std::move(*reference.Data()));
  return call.instance.jobs.run(call.env, [last = std::move(last)] {});
}

Reference createCrew(const Call& call, size_t threads) {
  return wrap(call.env, std::make_shared<Crew>(std::max<size_t>(threads, 1)));
}

Napi::Value gatherRows(const Call& call, Reference crewReference, Reference table, Napi::Object rows,
                       Napi::TypedArray array, Napi::Object format) {
  const auto [data, size] = bytesOf(array);
  const auto held = exposedMemory(call.registry, data);
  const size_t bytes = integer(format, "byteLength");
  if (bytes > size && !held) throw std::out_of_range("The target reaches past its array");
  const Target target{data, bytes, dtypeOf(format), integer(format, "width"), flag(format, "bypassCache")};
  Parts parts = copyRows(unwrap<RowTable>(table), toSelection(rows), target);
  // The job itself only reports the outcome. The crew runs it once the rows have been copied.
  const auto failure = std::make_shared<std::exception_ptr>();
  auto report = [failure, held] {
    if (*failure) std::rethrow_exception(*failure);
  };
  const auto afterParts = [&, crew = unwrap<Crew>(crewReference)](std::function<void()> job) {
    crew->submit(std::move(parts), [failure, job = std::move(job)](std::exception_ptr thrown) {
      *failure = thrown;
      job();
    });
  };
  return call.instance.jobs.run(call.env, std::move(report), {}, array, afterParts);
}

}  // namespace
}  // namespace gpu::gather

void gpu::exportGather(Napi::Env, Napi::Object exports) {
  using namespace gather;
  // Now and not on first use, which could fall between OpenCL's start-up saving and restoring the handlers.
  installBusErrorHandler();
  exportIndices(exports);
  exportRegions(exports);
  GPU_EXPORT(createRowTable);
  GPU_EXPORT(checkFiles);
  GPU_EXPORT(diskBalance);
  GPU_EXPORT(releaseRows);
  GPU_EXPORT(createCrew);
  GPU_EXPORT(gatherRows);
}
