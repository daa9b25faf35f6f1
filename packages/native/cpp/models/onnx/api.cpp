#include "models/onnx/api.h"

#include <sys/mman.h>
#include <unistd.h>

#include <cstdio>
#include <map>
#include <mutex>

#include "models/runner.h"
#include "runtime/library.h"

namespace gpu::models::onnx {
namespace {

// Release 1.N has version N of the table.
constexpr uint32_t kVersion = 17;

using Table = void* const*;

struct ApiBase {
  Table (*GetApi)(uint32_t version);
  const char* (*GetVersionString)();
};

// The dynamic loader gives a library that it has loaded to whoever asks for its soname, and every release has
// the same one. Another release of onnxruntime-node, such as the one that transformers.js pins, would then
// fail to load. So this cuts the first letter off the soname, and the loader finds the right file by its
// path.
void hideSoname(const link_map& library) {
  for (auto* entry = library.l_ld; entry->d_tag != DT_NULL; ++entry) {
    if (entry->d_tag != DT_SONAME) continue;
    const auto pageBytes = static_cast<uintptr_t>(sysconf(_SC_PAGESIZE));
    auto* page = reinterpret_cast<void*>(reinterpret_cast<uintptr_t>(&entry->d_un) / pageBytes * pageBytes);
    if (mprotect(page, pageBytes, PROT_READ | PROT_WRITE) == 0) ++entry->d_un.d_val;
  }
}

}  // namespace

Api::Api(const std::string& path) {
  const ApiBase* (*getBase)() = nullptr;
  const Library library({path}, "UNSUPPORTED");
  library.find(getBase, "OrtGetApiBase");
  if (!getBase) throw unsupported("it is some other library, as it has no OrtGetApiBase");

  const std::string release = getBase()->GetVersionString();
  uint32_t version = kVersion;
  std::sscanf(release.c_str(), "1.%u", &version);
  const Table table = version >= kVersion ? getBase()->GetApi(version) : nullptr;
  if (!table) throw unsupported("it is release " + release + ", and 1.17 or later is needed");
  hideSoname(library.linkMap());

#define GPU_FIND(position, name, ...) name = reinterpret_cast<decltype(name)>(table[position]);
  GPU_ONNX_FUNCTIONS(GPU_FIND)
#define GPU_FIND_NEWER(release, ...) \
  if (version >= release) GPU_FIND(__VA_ARGS__)
  GPU_ONNX_NEWER_FUNCTIONS(GPU_FIND_NEWER)
#undef GPU_FIND_NEWER
#undef GPU_FIND

  check(CreateEnv(kLogFatalErrors, "gpu-streams", &environment), "CreateEnv");
  check(DisableTelemetryEvents(environment), "DisableTelemetryEvents");
  check(GetAllocatorWithDefaultOptions(&allocator), "GetAllocatorWithDefaultOptions");
}

void Api::check(Status* status, const char* operation) const {
  if (!status) return;
  const Owned<Status*> owned(status, ReleaseStatus);
  throw runtimeError("ONNX Runtime", GetErrorMessage(status), operation);
}

const Api& open(const std::string& path) {
  static std::mutex mutex;
  static auto* opened =
      new std::map<std::string, Api>;  // Never destroyed: models outlive static destructors.
  std::lock_guard lock(mutex);
  return opened->try_emplace(path, path).first->second;
}

}  // namespace gpu::models::onnx
