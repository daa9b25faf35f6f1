#pragma once

#include <memory>

#include "gather/region.h"

namespace gpu::gather {

// Page-locks part of a region, so that kernels on every CUDA device can read it at its own address until the
// result is destroyed. Destroy that under a SlowCall. Parts must not share a page.
std::shared_ptr<Resource> lockForCuda(int ordinal, std::shared_ptr<const Region> region, size_t offset,
                                      size_t count);

}  // namespace gpu::gather
