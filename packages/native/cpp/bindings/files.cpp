#include <unistd.h>

#include "bindings/bind.h"

namespace gpu {
namespace {

// Removes a file when its thread's registry is cleared, unless it has been dismissed.
struct FileGuard final : Resource {
  ~FileGuard() override {
    if (!path.empty()) unlink(path.c_str());
  }

  std::string path;
};

Id guardFile(const Call& call, const Bytes& path) {
  auto guard = std::make_shared<FileGuard>();
  guard->path.assign(path.begin(), path.end());
  return call.registry.add(std::move(guard));
}

void dismissGuard(const Call& call, Id id) {
  call.registry.get<FileGuard>(id).path.clear();
  call.registry.take(id);
}

}  // namespace

void exportFiles(Napi::Object exports) {
  GPU_EXPORT(guardFile);
  GPU_EXPORT(dismissGuard);
}

}  // namespace gpu
