#include "runtime/scratch_path.h"

#include <cstdlib>
#include <filesystem>
#include <mutex>
#include <set>

namespace gpu {
namespace {

void removeAll(const std::string& path) {
  std::error_code ignored;
  std::filesystem::remove_all(path, ignored);
}

// The paths in use, which process.exit() would otherwise leave behind.
struct LivePaths {
  std::mutex mutex;
  std::set<const std::string*> paths;
};

LivePaths& live() {
  static auto* paths = [] {
    std::atexit([] {
      std::lock_guard lock(live().mutex);
      for (const auto* path : live().paths) removeAll(*path);
    });
    return new LivePaths;  // Never destroyed: pool threads outlive static destructors.
  }();
  return *paths;
}

}  // namespace

ScratchPath::ScratchPath(std::string path) : path_(std::move(path)) {
  std::lock_guard lock(live().mutex);
  live().paths.insert(&path_);
}

ScratchPath::~ScratchPath() {
  if (!isDismissed_) removeAll(path_);
  dismiss();
}

void ScratchPath::dismiss() {
  isDismissed_ = true;
  std::lock_guard lock(live().mutex);
  live().paths.erase(&path_);
}

}  // namespace gpu
