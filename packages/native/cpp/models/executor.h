#pragma once

// What surrounds a runtime's run, and depends on where the model computes: inputs are protected and checked,
// and outputs are copied to the caller's buffers.

#include <algorithm>
#include <atomic>

#include "models/runner.h"

namespace gpu::models {

// The values that a tensor of indices may hold. They always include 0.
struct IndexRule {
  // The tensor, as errors name it.
  std::string what;
  int64_t min = 0;
  int64_t max = 0;
  uint32_t width = 8;
  bool isSigned = true;

  Error violatedBy(int64_t index) const {
    const std::string range = std::to_string(min) + " to " + std::to_string(max);
    const std::string value = isSigned ? std::to_string(index) : std::to_string(static_cast<uint64_t>(index));
    return Error("DRIVER", "Expected each index of " + what + " to be from " + range + ", but got " + value,
                 "checkIndices");
  }
};

struct InputRule {
  // Whether the model may write to it.
  bool isChanged = false;
  std::optional<IndexRule> indices;
};

// What TypeScript has learnt from the model's file.
struct Rules {
  // By port.
  std::vector<InputRule> inputs;
  // For the runtime's last outputs, which are indices that the model computes, and are not the caller's.
  std::vector<IndexRule> computedIndices;
  bool mayReplay = false;
};

// Outputs that are still in the runtime's memory. They must not outlive their executor.
class HeldOutputs {
 public:
  virtual ~HeldOutputs() = default;

  // Copies each output to a target of its layout, in the order of the run's stream.
  virtual void copyTo(const Tensors& targets) = 0;

  std::vector<Layout> layouts;
};

// The device's check of a run's indices. Any thread may ask for its result.
class PendingCheck {
 public:
  virtual ~PendingCheck() = default;

  // Polls for a few microseconds.
  virtual bool endsSoon() = 0;
  // Waits for the result, and throws if an index was out of range.
  virtual void finish() = 0;
};

struct RunResult {
  // Null if the outputs fit the expected targets, and have been copied there.
  std::unique_ptr<HeldOutputs> held;
  std::unique_ptr<PendingCheck> check;
};

struct Counters {
  std::atomic<size_t> runs{0};
  std::atomic<size_t> replays{0};
  std::atomic<size_t> graphs{0};
  std::atomic<size_t> deviceBytes{0};
};

class Executor {
 public:
  virtual ~Executor() = default;

  // `expected` is empty, or has a target for each output, which that will probably fit. `isNew` says that the
  // model may not have run with these shapes.
  virtual RunResult run(const Tensors& inputs, const Tensors& expected, Handle stream, bool isNew) = 0;
  // Gives idle working memory back to the driver.
  virtual void trim() {}
  virtual const Description& description() const = 0;
};

// What an executor shares with JavaScript's thread, which sets the rules before the first run.
struct ModelState {
  Rules rules;
  Counters counters;
};

using OpenRunner = std::function<std::unique_ptr<Runner>()>;

inline bool fit(const std::vector<Layout>& layouts, const Tensors& targets) {
  return std::equal(layouts.begin(), layouts.end(), targets.begin(), targets.end(),
                    [](const Layout& layout, const Tensor& target) { return layout == target.layout; });
}

// Takes the computed indices off the end of `outputs`, whose owners still keep them.
inline Tensors takeComputedIndices(Outputs& outputs, const Rules& rules) {
  Tensors indices(rules.computedIndices.size());
  for (size_t i = indices.size(); i-- > 0; outputs.layouts.pop_back(), outputs.addresses.pop_back()) {
    indices[i].address = outputs.addresses.back();
    indices[i].bytes = rules.computedIndices[i].width;
    for (const int64_t size : outputs.layouts.back().shape) indices[i].bytes *= size;
  }
  return indices;
}

std::unique_ptr<Executor> onHost(const OpenRunner& open, std::shared_ptr<ModelState> state);
// For buffers on a device whose memory the host cannot reach. A run with no stream has host memory.
std::unique_ptr<Executor> staged(std::unique_ptr<Executor> onHost, Device& device);
// The device's context must be current in this call, and in each call of the executor.
std::unique_ptr<Executor> onCuda(const OpenRunner& open, std::shared_ptr<ModelState> state, Device& device);

}  // namespace gpu::models
