#include "models/onnx/api.h"

#include <cstdio>
#include <map>
#include <mutex>

#include "models/runner.h"
#include "runtime/library.h"

namespace gpu::models::onnx {
namespace {

// Release 1.N has version N of the table.
constexpr uint32_t kVersion = 17;
constexpr uint32_t kHasShapeVersion = 24;
constexpr size_t kHasShapePosition = 390;
constexpr int kLogErrors = 3;

using Table = void* const*;

struct ApiBase {
  Table (*GetApi)(uint32_t version);
  const char* (*GetVersionString)();
};

}  // namespace

Api::Api(const std::string& path) {
  const ApiBase* (*getBase)() = nullptr;
  Library({path}, "UNSUPPORTED").find(getBase, "OrtGetApiBase");
  if (!getBase) throw unsupported("it is some other library, as it has no OrtGetApiBase");

  const std::string release = getBase()->GetVersionString();
  uint32_t version = kVersion;
  std::sscanf(release.c_str(), "1.%u", &version);
  const Table table = version >= kVersion ? getBase()->GetApi(version) : nullptr;
  if (!table) throw unsupported("it is release " + release + ", and 1.17 or later is needed");

#define GPU_FIND(position, name, ...) name = reinterpret_cast<decltype(name)>(table[position]);
  GPU_ONNX_FUNCTIONS(GPU_FIND)
  if (version >= kHasShapeVersion) GPU_FIND(kHasShapePosition, TensorTypeAndShape_HasShape, bool)
#undef GPU_FIND

  check(CreateEnv(kLogErrors, "gpu-streams", &environment), "CreateEnv");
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
