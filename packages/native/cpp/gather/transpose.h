#pragma once

#include <memory>
#include <vector>

#include "gather/region.h"

namespace gpu::gather {

// A row-major copy of the column-major array at `offset`.
std::shared_ptr<Region> transpose(const Region& source, size_t offset, const std::vector<size_t>& shape,
                                  size_t elementBytes);

}  // namespace gpu::gather
