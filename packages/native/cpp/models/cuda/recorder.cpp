#include "models/cuda/recorder.h"

#include "runtime/driver_gate.h"

namespace gpu::models {
namespace {

// A run that needs more memory than this, or than this share of the device's, gains too little from a graph.
constexpr size_t kMaxReplayBytes = 512 << 20;
constexpr size_t kMemoryShare = 64;
constexpr size_t kMaxGraphsPerLane = 128;
// A capture costs about four plain runs. Where graphs are being dropped, a shape earns one with this many.
constexpr int kRationedSightings = 16;
constexpr size_t kMaxSightedShapes = 4096;
constexpr size_t kStaleDropsBeforeRationing = 8;
// Another library can spoil a capture, so one failure does not show that the model cannot be captured.
constexpr int kMaxFailures = 3;

size_t bytesOf(const Tensors& tensors) {
  size_t bytes = 0;
  for (const auto& tensor : tensors) bytes += tensor.bytes;
  return bytes;
}

}  // namespace

std::shared_mutex& captureMutex() {
  static auto* mutex = new std::shared_mutex;  // Never destroyed: threads outlive static destructors.
  return *mutex;
}

ShapeKey keyOf(const Tensors& inputs) {
  ShapeKey key;
  for (const auto& input : inputs) {
    const Shape& shape = input.layout.shape;
    key.insert(key.end(),
               {static_cast<int64_t>(input.port), input.isUpdated, static_cast<int64_t>(shape.size())});
    key.insert(key.end(), shape.begin(), shape.end());
  }
  return key;
}

void Recorder::dropIfStale() {
  const auto isStale = [](const auto& entry) { return identityOf(entry.first) != entry.second; };
  if (std::none_of(dependencies_.begin(), dependencies_.end(), isStale)) return;
  ++staleDrops_;
  dropAll();
}

void Recorder::dropAll() {
  for (const auto& lane : lanes_) {
    while (!lane->replays.empty()) drop(*lane, lane->replays.begin());
  }
  dependencies_.clear();
}

void Recorder::consider(Lane& lane, const Tensors& inputs, const Tensors& outputs, size_t workingBytes) {
  if (!state_.rules.mayReplay || failures_ >= kMaxFailures || !runner_.captureStream(lane.index)) return;
  const size_t limit = std::min(kMaxReplayBytes, lane.graphMemory.capacity() / kMemoryShare);
  if (workingBytes + bytesOf(inputs) + bytesOf(outputs) > limit) return;
  const ShapeKey key = keyOf(inputs);
  if (lane.replays.count(key) || !isDue(lane, key)) return;
  const std::unique_lock alone(captureMutex(), std::try_to_lock);
  if (!alone) return;

  const SlowCall instantiating(SlowCall::Shuts::JavaScriptGates);
  Replay replay;
  try {
    capture(replay, lane, inputs);
    if (!fit(replay.layouts, outputs)) throw unsupported("The shapes of the model's outputs vary");
  } catch (const Error&) {
    ++failures_;
    runner_.forgetError();
    return dropIfStale();
  }
  failures_ = 0;
  dropIfStale();
  for (const Address address : std::exchange(replay.graph->possibleAddresses, {})) {
    const uint64_t identity = lane.graphMemory.contains(address) ? 0 : identityOf(address);
    if (identity) dependencies_[address] = identity;
  }
  if (lane.replays.size() == kMaxGraphsPerLane) {
    const auto isOlder = [](const auto& a, const auto& b) { return a.second.lastUse < b.second.lastUse; };
    drop(lane, std::min_element(lane.replays.begin(), lane.replays.end(), isOlder));
  }
  replay.lastUse = state_.counters.runs;
  lane.replays.emplace(key, std::move(replay));
  ++state_.counters.graphs;
}

bool Recorder::isDue(const Lane& lane, const ShapeKey& key) {
  if (lane.replays.size() < kMaxGraphsPerLane && staleDrops_ < kStaleDropsBeforeRationing) return true;
  if (sightings_.size() == kMaxSightedShapes) sightings_.clear();
  if (++sightings_[key] < kRationedSightings) return false;
  sightings_.erase(key);
  return true;
}

// All blocks are freed again at the end, so that the next graph lies over this one.
void Recorder::capture(Replay& replay, Lane& lane, const Tensors& inputs) {
  const Arena::Current current(lane.graphMemory);
  std::vector<Owned<Address>> blocks;
  replay.inputs = inputs;
  for (auto& input : replay.inputs) {
    input.address = blocks.emplace_back(lane.graphMemory.allocate(input.bytes)).get();
  }
  const Handle stream = runner_.captureStream(lane.index);
  Outputs outputs;
  replay.graph.emplace(stream, runner_, [&] { outputs = runner_.run(replay.inputs, {}, stream); });
  replay.computedIndices = takeComputedIndices(outputs, state_.rules);
  replay.layouts = outputs.layouts;
  replay.outputs = outputs.addresses;
}

void Recorder::drop(Lane& lane, std::map<ShapeKey, Replay>::iterator entry) {
  if (entry->second.graph->holdsHostMemory()) lane.finish();
  const SlowCall destroying(SlowCall::Shuts::JavaScriptGates);
  lane.replays.erase(entry);
  --state_.counters.graphs;
}

}  // namespace gpu::models
