#include "models/scratch_folder.h"

#include <cstdlib>
#include <filesystem>
#include <mutex>
#include <set>

namespace gpu::models {
namespace {

void removeFolder(const std::string& path) {
  std::error_code ignored;
  std::filesystem::remove_all(path, ignored);
}

// The folders in use, which process.exit() would otherwise leave behind.
struct LiveFolders {
  std::mutex mutex;
  std::set<std::string> paths;
};

LiveFolders& live() {
  static auto* folders = [] {
    std::atexit([] {
      std::lock_guard lock(live().mutex);
      for (const auto& path : live().paths) removeFolder(path);
    });
    return new LiveFolders;  // Never destroyed: pool threads outlive static destructors.
  }();
  return *folders;
}

}  // namespace

ScratchFolder::ScratchFolder(std::string path) : path_(std::move(path)) {
  std::lock_guard lock(live().mutex);
  live().paths.insert(path_);
}

ScratchFolder::~ScratchFolder() {
  removeFolder(path_);
  std::lock_guard lock(live().mutex);
  live().paths.erase(path_);
}

}  // namespace gpu::models
