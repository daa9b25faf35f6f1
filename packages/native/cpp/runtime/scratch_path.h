#pragma once

#include <string>

namespace gpu {

// Removes a temporary file or folder when this is destroyed or the process exits, unless it has been
// dismissed.
class ScratchPath {
 public:
  explicit ScratchPath(std::string path);
  ~ScratchPath();
  ScratchPath(const ScratchPath&) = delete;
  ScratchPath& operator=(const ScratchPath&) = delete;

  // Leaves the path to another owner.
  void dismiss();

 private:
  const std::string path_;
  bool isDismissed_ = false;
};

}  // namespace gpu
