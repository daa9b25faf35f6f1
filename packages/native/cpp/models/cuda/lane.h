#pragma once

#include "models/cuda/arena.h"
#include "models/cuda/captured_graph.h"

namespace gpu::models {

// The ports and shapes of a run's inputs.
using ShapeKey = std::vector<int64_t>;

// A graph, with the places where it takes its inputs and leaves its results.
struct Replay {
  std::optional<CapturedGraph> graph;
  Tensors inputs;
  Tensors computedIndices;
  std::vector<Layout> layouts;
  std::vector<Address> outputs;
  uint64_t lastUse = 0;
};

// Working memory and graphs that serve one run at a time, on whichever stream. The graphs all share one
// arena, inputs and outputs too, so together they take only as much memory as the largest.
class Lane {
 public:
  Lane(size_t index, const std::shared_ptr<ModelState>& state, Device& device)
      : index(index), plainMemory(state), graphMemory(state), ended_(device.createEvent({})) {}

  // Orders what is enqueued on a stream while this lives after the lane's earlier work.
  class Use {
   public:
    Use(Lane& lane, Handle stream) : lane_(lane), event_(lane.rawEvent()) {
      if (lane.stream_ != stream) GPU_CU(cuStreamWaitEvent, rawStream(stream), event_, 0);
      lane.stream_ = stream;
    }
    ~Use() { cuda::api().cuEventRecord(event_, rawStream(lane_.stream_)); }
    Use(const Use&) = delete;
    Use& operator=(const Use&) = delete;

   private:
    static cuda::RawStream rawStream(Handle stream) { return reinterpret_cast<cuda::RawStream>(stream); }

    Lane& lane_;
    cuda::RawEvent event_;
  };

  Handle lastStream() const { return stream_; }
  bool isIdle() const { return ended_->done(); }
  void finish() const { cuda::api().cuEventSynchronize(rawEvent()); }

  const size_t index;
  Arena plainMemory;
  Arena graphMemory;
  std::map<ShapeKey, Replay> replays;
  uint64_t lastUse = 0;

 private:
  cuda::RawEvent rawEvent() const { return reinterpret_cast<cuda::RawEvent>(ended_->handle()); }

  std::shared_ptr<Event> ended_;
  Handle stream_ = 0;
};

using Lanes = std::vector<std::unique_ptr<Lane>>;

}  // namespace gpu::models
