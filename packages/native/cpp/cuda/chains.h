#pragma once

#include "backend.h"
#include "cuda/builtins.h"
#include "cuda/context.h"

namespace gpu::cuda {

// Ready-made graphs that each run some kernels one after another. Writing launches into one's nodes and
// launching that takes less than half the time of launching them. It is safe while earlier launches of it are
// pending, but those of one graph never overlap, so each stream has its own. The context must be current.
class Chains {
 public:
  Chains(Context& context, const Builtins& builtins);

  // Launches as many of the first launches as fill a chain, and returns how many that is. It is 0 if they are
  // too few, or if the driver refuses, since only launching them one by one can tell which is at fault.
  size_t launch(RawStream stream, const std::vector<Stream::Launch>& launches) noexcept;

 private:
  struct Chain {
    Owned<RawGraph> graph;
    Owned<RawGraphExec> executable;
    std::vector<RawGraphNode> nodes;
  };

  std::vector<Chain> chains_;  // The longest first.
};

}  // namespace gpu::cuda
