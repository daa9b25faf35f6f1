#pragma once

#include <string>

namespace gpu::models {

// Takes over a temporary folder, and removes it when this is destroyed or the process exits.
class ScratchFolder {
 public:
  explicit ScratchFolder(std::string path);
  ~ScratchFolder();
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;

 private:
  std::string path_;
};

}  // namespace gpu::models
