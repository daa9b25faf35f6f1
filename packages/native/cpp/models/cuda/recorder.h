#pragma once

#include <shared_mutex>

#include "models/cuda/lane.h"

namespace gpu::models {

// Loading a model waits for the whole device, which is an error while any stream is being captured. A load
// holds this shared, and a capture alone.
std::shared_mutex& captureMutex();

ShapeKey keyOf(const Tensors& inputs);

// Decides which of a model's runs become graphs, captures them, and drops them again.
class Recorder {
 public:
  Recorder(Runner& runner, ModelState& state, Lanes& lanes) : runner_(runner), state_(state), lanes_(lanes) {}

  // Call it after each plain run. A runtime may have freed memory that a graph uses: ONNX Runtime's Gemm, for
  // one, replaces its vector of ones when a batch is larger than any before.
  void dropIfStale();
  // Call it right after a plain run with shapes that have run before, once that has freed its memory. What
  // the runtime keeps from one run to the next then fits these shapes, and is not made inside the graph.
  void consider(Lane& lane, const Tensors& inputs, const Tensors& outputs, size_t workingBytes);
  void dropAll();

 private:
  bool isDue(const Lane& lane, const ShapeKey& key);
  void capture(Replay& replay, Lane& lane, const Tensors& inputs);
  void drop(Lane& lane, std::map<ShapeKey, Replay>::iterator entry);

  Runner& runner_;
  ModelState& state_;
  Lanes& lanes_;
  // The memory that graphs use outside their arenas, with the identity that it had.
  std::map<Address, uint64_t> dependencies_;
  // How often shapes with no graph have run, while captures are rationed.
  std::map<ShapeKey, int> sightings_;
  size_t staleDrops_ = 0;
  int failures_ = 0;
};

}  // namespace gpu::models
