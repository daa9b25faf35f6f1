#pragma once

#include "models/runner.h"

namespace gpu::models {

// Runs a host model on the buffers of a device whose memory the host cannot reach, by copying both ways.
// The work that wrote the inputs must have ended.
std::unique_ptr<Runner> stage(std::unique_ptr<Runner> onHost, Device& device);

}  // namespace gpu::models
