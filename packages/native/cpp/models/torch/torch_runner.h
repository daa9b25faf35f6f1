#pragma once

#include "models/torch/container.h"

namespace gpu::models::torch {

// Loads a package for the CUDA device with this ordinal, or with -1 for the host, and takes over its folder.
// libtorch must be open.
std::unique_ptr<Runner> load(const Package& package, int ordinal);

}  // namespace gpu::models::torch
