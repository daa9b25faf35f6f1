#include <cstring>

#include "models/executor.h"

namespace gpu::models {
namespace {

template <class Index>
void checkAs(const Tensor& tensor, const IndexRule& rule) {
  const auto* indices = static_cast<const Index*>(tensor.data());
  for (size_t i = 0; i < tensor.bytes / sizeof(Index); ++i) {
    const auto index = static_cast<int64_t>(indices[i]);
    if (index < rule.min || index > rule.max) throw rule.violatedBy(index);
  }
}

void checkIndices(const Tensor& tensor, const IndexRule& rule) {
  switch (rule.width) {
    case 1:
      return (rule.isSigned ? checkAs<int8_t> : checkAs<uint8_t>)(tensor, rule);
    case 2:
      return (rule.isSigned ? checkAs<int16_t> : checkAs<uint16_t>)(tensor, rule);
    case 4:
      return (rule.isSigned ? checkAs<int32_t> : checkAs<uint32_t>)(tensor, rule);
    default:
      return checkAs<int64_t>(tensor, rule);
  }
}

class HostOutputs final : public HeldOutputs {
 public:
  explicit HostOutputs(Outputs outputs) : outputs_(std::move(outputs)) { layouts = outputs_.layouts; }

  void copyTo(const Tensors& targets) override {
    for (size_t i = 0; i < targets.size(); ++i) {
      if (targets[i].bytes == 0 || targets[i].address == outputs_.addresses[i]) continue;
      std::memcpy(targets[i].data(), reinterpret_cast<void*>(outputs_.addresses[i]), targets[i].bytes);
    }
  }

 private:
  Outputs outputs_;
};

class HostExecutor final : public Executor {
 public:
  HostExecutor(std::unique_ptr<Runner> runner, std::shared_ptr<ModelState> state)
      : runner_(std::move(runner)), state_(std::move(state)) {}

  RunResult run(const Tensors& given, const Tensors& expected, Handle, bool) override {
    const Rules& rules = state_->rules;
    ++state_->counters.runs;
    Tensors inputs = given;
    std::vector<Bytes> copies;
    for (auto& input : inputs) {
      const InputRule& rule = rules.inputs.at(input.port);
      if (rule.indices) checkIndices(input, *rule.indices);
      if (!rule.isChanged || input.isUpdated || input.bytes == 0) continue;
      const auto* bytes = static_cast<const uint8_t*>(input.data());
      input.address = reinterpret_cast<Address>(copies.emplace_back(bytes, bytes + input.bytes).data());
    }

    Outputs outputs = runner_->run(inputs, expected, 0);
    outputs.owners.push_back(ownerOf(std::move(copies)));  // An output may be a view of an input.
    const Tensors indices = takeComputedIndices(outputs, rules);
    for (size_t i = 0; i < indices.size(); ++i) checkIndices(indices[i], rules.computedIndices[i]);

    auto held = std::make_unique<HostOutputs>(std::move(outputs));
    if (!fit(held->layouts, expected)) return {std::move(held), nullptr};
    held->copyTo(expected);
    return {};
  }

  const Description& description() const override { return runner_->description; }

 private:
  std::unique_ptr<Runner> runner_;
  std::shared_ptr<ModelState> state_;
};

}  // namespace

std::unique_ptr<Executor> onHost(const OpenRunner& open, std::shared_ptr<ModelState> state) {
  return std::make_unique<HostExecutor>(open(), std::move(state));
}

}  // namespace gpu::models
