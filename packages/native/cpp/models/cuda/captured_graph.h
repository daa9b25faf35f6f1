#pragma once

#include <functional>
#include <set>

#include "cuda/api.h"
#include "models/runner.h"
#include "runtime/owned.h"

namespace gpu::models {

// A runtime's work as a CUDA graph. We capture it ourselves, so that we can check that it is safe to repeat.
class CapturedGraph {
 public:
  // Captures what `work` enqueues on `stream`, none of which runs. Throws if the work waits for the device,
  // or exchanges data with the host.
  CapturedGraph(Handle stream, const Runner& runner, const std::function<void()>& work);

  void launch(Handle stream) const;
  // If so, its launches must have ended before it is destroyed.
  bool holdsHostMemory() const { return !uploads_.empty(); }

  // Every word among its kernels' arguments that could be an address, and those of its copies.
  std::set<Address> possibleAddresses;

 private:
  void noteArguments(cuda::RawGraphNode node);
  // True for an upload from page-locked memory.
  bool noteCopy(cuda::RawGraphNode node);

  std::vector<Owned<void*>> uploads_;
  Owned<cuda::RawGraphExec> executable_;
};

}  // namespace gpu::models
