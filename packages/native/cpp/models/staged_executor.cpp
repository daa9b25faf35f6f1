#include "models/executor.h"

namespace gpu::models {
namespace {

// Host memory in the layouts of some tensors on the device.
class HostTwins {
 public:
  explicit HostTwins(const Tensors& onDevice) : onDevice_(onDevice), onHost_(onDevice) {
    for (auto& tensor : onHost_) {
      memory_.emplace_back(new uint8_t[tensor.bytes]);
      tensor.address = reinterpret_cast<Address>(memory_.back().get());
    }
  }

  const Tensors& tensors() const { return onHost_; }
  void download(Stream& stream) const { copy(stream, onHost_, onDevice_); }
  void upload(Stream& stream) const { copy(stream, onDevice_, onHost_); }
  void uploadUpdated(Stream& stream) const {
    for (size_t i = 0; i < onHost_.size(); ++i) {
      if (onHost_[i].isUpdated) copy(stream, {onDevice_[i]}, {onHost_[i]});
    }
  }

 private:
  static void copy(Stream& stream, const Tensors& to, const Tensors& from) {
    for (size_t i = 0; i < to.size(); ++i) {
      if (to[i].bytes == 0) continue;
      stream.copy(to[i].address, from[i].address, to[i].bytes, false);
      stream.finish();
    }
    stream.idle();  // Unlike finish, this reports a fault.
  }

  Tensors onDevice_;
  Tensors onHost_;
  std::vector<std::unique_ptr<uint8_t[]>> memory_;
};

class StagedOutputs final : public HeldOutputs {
 public:
  StagedOutputs(Executor& onHost, Stream& stream, const Tensors& inputs) : stream_(stream), inputs_(inputs) {
    inputs_.download(stream);
    outputs_ = onHost.run(inputs_.tensors(), {}, 0, false).held;
    inputs_.uploadUpdated(stream);
    if (outputs_) layouts = outputs_->layouts;
  }

  void copyTo(const Tensors& targets) override {
    const HostTwins twins(targets);
    if (outputs_) outputs_->copyTo(twins.tensors());
    twins.upload(stream_);
  }

 private:
  Stream& stream_;
  HostTwins inputs_;  // An output may be a view of an input.
  std::unique_ptr<HeldOutputs> outputs_;
};

class StagedExecutor final : public Executor {
 public:
  StagedExecutor(std::unique_ptr<Executor> onHost, Device& device)
      : onHost_(std::move(onHost)), stream_(device.createStream(0, true)) {}

  RunResult run(const Tensors& inputs, const Tensors& expected, Handle stream, bool isNew) override {
    if (!stream) return onHost_->run(inputs, expected, stream, isNew);
    auto held = std::make_unique<StagedOutputs>(*onHost_, *stream_, inputs);
    if (!fit(held->layouts, expected)) return {std::move(held), nullptr};
    held->copyTo(expected);
    return {};
  }

  const Description& description() const override { return onHost_->description(); }

 private:
  std::unique_ptr<Executor> onHost_;
  std::unique_ptr<Stream> stream_;
};

}  // namespace

std::unique_ptr<Executor> staged(std::unique_ptr<Executor> onHost, Device& device) {
  return std::make_unique<StagedExecutor>(std::move(onHost), device);
}

}  // namespace gpu::models
