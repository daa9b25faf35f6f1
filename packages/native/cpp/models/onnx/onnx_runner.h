#pragma once

#include <string_view>

#include "models/onnx/api.h"
#include "models/runner.h"

namespace gpu::models::onnx {

// A model in memory, which is needed only until it has loaded.
struct Source {
  // The parts of one ModelProto, in order.
  std::vector<std::string_view> parts;
  // The name that it gives each file of external weights, and that file's path.
  std::vector<std::pair<std::string, std::string>> files;
  // Where the runtime looks for any that it does not take from `files`.
  std::string folder;
  // How many threads one run may use on the host, or 0 for one for each core that is allowed.
  int threads = 0;
  bool tf32 = false;
};

std::unique_ptr<Runner> loadOnHost(const Api& api, const Source& source);
std::unique_ptr<Runner> loadOnCuda(const Api& api, const Source& source, Device& device, int ordinal);

// Loads the CUDA provider and the libraries that it is linked to, or throws why it cannot.
void openCudaProvider(const Api& api);

}  // namespace gpu::models::onnx
