#pragma once

#include "backend.h"
#include "cuda/builtins.h"
#include "cuda/context.h"

namespace gpu::cuda {

// The context must be current.
Owned<RawStream> createRawStream(Context& context, int priority, bool nonBlocking);

std::unique_ptr<Stream> makeStream(ContextRef context, std::shared_ptr<const Builtins> builtins,
                                   Owned<RawStream> stream);

}  // namespace gpu::cuda
