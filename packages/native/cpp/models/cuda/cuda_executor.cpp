#include "models/cuda/copier.h"
#include "models/cuda/recorder.h"
#include "runtime/driver_gate.h"

namespace gpu::models {
namespace {

bool isAligned(const Tensor& tensor) { return tensor.address % Arena::kAlignment == 0; }

std::vector<Copy> copiesTo(const Tensors& targets, const std::vector<Address>& sources) {
  std::vector<Copy> copies;
  for (size_t i = 0; i < targets.size(); ++i)
    copies.push_back({targets[i].address, sources[i], targets[i].bytes});
  return copies;
}

class CudaOutputs final : public HeldOutputs {
 public:
  CudaOutputs(Outputs outputs, Copier& copier, Lane& lane, Handle stream)
      : outputs_(std::move(outputs)), copier_(copier), lane_(lane), stream_(stream) {
    layouts = outputs_.layouts;
  }

  void copyTo(const Tensors& targets) override {
    const Lane::Use use(lane_, stream_);
    Copier::Batch(copier_, stream_, 0).enqueue(copiesTo(targets, outputs_.addresses));
  }

 private:
  Outputs outputs_;
  Copier& copier_;
  Lane& lane_;
  Handle stream_;
};

class CudaExecutor final : public Executor {
 public:
  CudaExecutor(const OpenRunner& open, std::shared_ptr<ModelState> state, Device& device)
      : device_(device),
        state_(std::move(state)),
        copier_(device),
        weights_(state_),
        runner_(load(open)),
        recorder_(*runner_, *state_, lanes_) {}

  ~CudaExecutor() override {
    for (const auto& lane : lanes_) lane->finish();
    const std::shared_lock noCapture(captureMutex());
    recorder_.dropAll();
    runner_.reset();
  }

  RunResult run(const Tensors& inputs, const Tensors& expected, Handle stream, bool isNew) override {
    Lane& lane = laneFor(stream);
    lane.lastUse = ++state_->counters.runs;
    const auto found = lane.replays.find(keyOf(inputs));
    if (found != lane.replays.end() && fit(found->second.layouts, expected)) {
      found->second.lastUse = lane.lastUse;
      return replay(found->second, lane, inputs, expected, stream);
    }

    // With new shapes, a runtime compiles and loads kernels.
    std::optional<SlowCall> loading;
    if (isNew) loading.emplace(SlowCall::Shuts::JavaScriptGates);
    RunResult result;
    lane.plainMemory.takePeak();
    try {
      result = runPlainly(lane, inputs, expected, stream);
    } catch (const Error& error) {
      recorder_.dropIfStale();
      if (std::string_view(error.code) == "OUT_OF_MEMORY") trim();
      throw;
    }
    recorder_.dropIfStale();
    if (!result.held) recorder_.consider(lane, inputs, expected, lane.plainMemory.takePeak());
    return result;
  }

  void trim() override {
    for (const auto& lane : lanes_) lane->finish();
    const SlowCall unmapping;
    recorder_.dropAll();
    for (const auto& lane : lanes_) {
      lane->plainMemory.trim();
      lane->graphMemory.trim();
    }
  }

  const Description& description() const override { return runner_->description; }

 private:
  std::unique_ptr<Runner> load(const OpenRunner& open) {
    const std::shared_lock noCapture(captureMutex());
    const Arena::Current current(weights_);
    auto runner = open();
    weights_.trim();
    return runner;
  }

  // The stream's own, or an idle one, or a new one, or the one that was used longest ago.
  Lane& laneFor(Handle stream) {
    for (const auto& lane : lanes_) {
      if (lane->lastStream() == stream) return *lane;
    }
    for (const auto& lane : lanes_) {
      if (lane->isIdle()) return *lane;
    }
    if (lanes_.size() < runner_->maxLanes) {
      const SlowCall reserving(SlowCall::Shuts::JavaScriptGates);
      return *lanes_.emplace_back(std::make_unique<Lane>(lanes_.size(), state_, device_));
    }
    const auto isOlder = [](const auto& a, const auto& b) { return a->lastUse < b->lastUse; };
    return **std::min_element(lanes_.begin(), lanes_.end(), isOlder);
  }

  RunResult replay(const Replay& replay, Lane& lane, const Tensors& inputs, const Tensors& targets,
                   Handle stream) {
    const Lane::Use use(lane, stream);
    Copier::Batch batch(copier_, stream, maxChecks());
    auto check = copyIn(batch, inputs, replay.inputs);
    replay.graph->launch(stream);
    copyOut(batch, copiesTo(targets, replay.outputs), inputs, replay.inputs, replay.computedIndices);
    ++state_->counters.replays;
    return {nullptr, check ? std::move(check) : batch.seal()};
  }

  RunResult runPlainly(Lane& lane, const Tensors& given, const Tensors& expected, Handle stream) {
    const Lane::Use use(lane, stream);
    const Arena::Current current(lane.plainMemory);
    std::vector<Owned<Address>> blocks;
    Tensors inputs = given;
    for (auto& input : inputs) {
      const InputRule& rule = state_->rules.inputs.at(input.port);
      if (!rule.indices && isAligned(input) && (!rule.isChanged || input.isUpdated)) continue;
      input.address = blocks.emplace_back(lane.plainMemory.allocate(input.bytes)).get();
    }
    Tensors targets;
    std::copy_if(expected.begin(), expected.end(), std::back_inserter(targets), isAligned);

    Copier::Batch batch(copier_, stream, maxChecks());
    auto check = copyIn(batch, given, inputs);
    Outputs outputs = runner_->run(inputs, targets, stream);
    outputs.owners.push_back(ownerOf(std::move(blocks)));  // An output may be a view of an input.
    const Tensors indices = takeComputedIndices(outputs, state_->rules);
    const bool isExpected = fit(outputs.layouts, expected);
    copyOut(batch, isExpected ? copiesTo(expected, outputs.addresses) : std::vector<Copy>(), given, inputs,
            indices);
    if (!check) check = batch.seal();
    if (isExpected) return {nullptr, std::move(check)};
    return {std::make_unique<CudaOutputs>(std::move(outputs), copier_, lane, stream), std::move(check)};
  }

  // Gives the check at once if no index is left to check, since the stream's next commands wait for it.
  std::unique_ptr<PendingCheck> copyIn(Copier::Batch& batch, const Tensors& given,
                                       const Tensors& inputs) const {
    std::vector<Copy> copies;
    for (size_t i = 0; i < given.size(); ++i) {
      const auto& rule = state_->rules.inputs.at(given[i].port).indices;
      copies.push_back({inputs[i].address, given[i].address, given[i].bytes, rule ? &*rule : nullptr});
    }
    batch.enqueue(copies);
    return state_->rules.computedIndices.empty() ? batch.seal() : nullptr;
  }

  void copyOut(Copier::Batch& batch, std::vector<Copy> copies, const Tensors& given, const Tensors& inputs,
               const Tensors& indices) const {
    for (size_t i = 0; i < given.size(); ++i) {
      if (given[i].isUpdated) copies.push_back({given[i].address, inputs[i].address, given[i].bytes});
    }
    for (size_t i = 0; i < indices.size(); ++i) {
      copies.push_back({0, indices[i].address, indices[i].bytes, &state_->rules.computedIndices[i]});
    }
    batch.enqueue(copies);
  }

  size_t maxChecks() const { return state_->rules.inputs.size() + state_->rules.computedIndices.size(); }

  Device& device_;
  std::shared_ptr<ModelState> state_;
  Copier copier_;
  Arena weights_;
  Lanes lanes_;
  std::unique_ptr<Runner> runner_;
  Recorder recorder_;
};

}  // namespace

std::unique_ptr<Executor> onCuda(const OpenRunner& open, std::shared_ptr<ModelState> state, Device& device) {
  return std::make_unique<CudaExecutor>(open, std::move(state), device);
}

}  // namespace gpu::models
