#include "bindings/bind.h"
#include "runtime/scratch_path.h"

namespace gpu {
namespace {

// Its thread's registry destroys it when that thread ends.
struct PathGuard final : Resource {
  explicit PathGuard(std::string path) : path(std::move(path)) {}

  ScratchPath path;
};

Id guardPath(const Call& call, const Bytes& path) {
  return call.registry.add(std::make_shared<PathGuard>(std::string(path.begin(), path.end())));
}

void dismissGuard(const Call& call, Id id) {
  call.registry.get<PathGuard>(id).path.dismiss();
  call.registry.take(id);
}

}  // namespace

void exportFiles(Napi::Object exports) {
  GPU_EXPORT(guardPath);
  GPU_EXPORT(dismissGuard);
}

}  // namespace gpu
