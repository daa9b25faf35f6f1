// The functions that src/models.ts describes.

#include "models/models.h"

#include "models/conversions.h"
#include "models/model_thread.h"
#include "models/torch/torch_runner.h"
#include "runtime/library.h"

namespace gpu {
namespace models {
namespace {

struct Model final : Resource {
  Model(std::shared_ptr<Device> device, bool onCuda) : device(std::move(device)), thread(onCuda) {}
  ~Model() override {
    device->withContext([this] { executor.reset(); });
  }

  const std::shared_ptr<Device> device;
  const ModelThread thread;
  const std::shared_ptr<ModelState> state = std::make_shared<ModelState>();
  std::unique_ptr<Executor> executor;
};

// One run, from its call until its outputs have been copied out.
struct Run {
  std::shared_ptr<Model> model;
  RunResult result;

  void finishCheck() {
    auto [held, check] = std::move(result);
    check->finish();
    result.held = std::move(held);
  }
};

using RunRef = std::shared_ptr<Run>;

// Where a model computes, as the `NativePlacement` that it was given.
struct Placement {
  explicit Placement(Napi::Object object)
      : ordinal(object.Get("ordinal").As<Napi::Number>()), staged(object.Get("staged").As<Napi::Boolean>()) {}

  int ordinal;
  bool staged;
};

// Runs `work` on the model's thread, with its device's context current.
Napi::Value onModelThread(const Call& call, std::shared_ptr<Model> model, Jobs::Work work,
                          Jobs::Finish finish = {}, Napi::Object pinned = {}) {
  const auto inContext = [model, work = std::move(work)] { model->device->withContext(work); };
  const auto post = [&model](std::function<void()> task) { model->thread.post(std::move(task)); };
  return call.instance.jobs.run(call.env, inContext, std::move(finish), pinned, post);
}

Napi::Value load(const Call& call, Id device, Placement placement, Napi::Object source,
                 std::function<std::unique_ptr<Runner>(Device&)> open) {
  const auto model = std::make_shared<Model>(call.registry.share<Device>(device), placement.ordinal >= 0);
  const auto work = [model, placement, open = std::move(open)] {
    const auto openHere = [&] { return open(*model->device); };
    if (placement.ordinal >= 0) {
      const SlowCall loading;
      model->executor = onCuda(openHere, model->state, *model->device);
    } else {
      model->executor = onHost(openHere, model->state);
    }
    if (placement.staged) model->executor = staged(std::move(model->executor), *model->device);
  };
  const auto finish = [model, device](Napi::Env env) -> Napi::Value {
    return toJs(env, model->executor->description())("id", Instance::of(env).registry.add(model, device));
  };
  return onModelThread(call, model, work, finish, source);
}

Napi::Value openLibtorch(const Call& call, std::string folder, bool forCuda) {
  return call.instance.jobs.run(call.env, [folder, forCuda] {
    std::optional<SlowCall> registeringKernels;
    if (forCuda) registeringKernels.emplace();
    torch::open(folder);
  });
}

Napi::Value openOnnxRuntime(const Call& call, std::string library) {
  return call.instance.jobs.run(call.env, [library] { onnx::open(library); });
}

Napi::Value openOnnxCudaProvider(const Call& call, std::string library) {
  return call.instance.jobs.run(call.env, [library] {
    const SlowCall registeringKernels;
    onnx::openCudaProvider(onnx::open(library));
  });
}

Napi::Value preloadLibrary(const Call& call, std::vector<std::string> candidates) {
  return call.instance.jobs.run(call.env, [candidates] {
    const SlowCall registeringKernels;
    Library(candidates, "UNSUPPORTED");
  });
}

Napi::Value loadTorchModel(const Call& call, Id device, Napi::Object where, Napi::Object unpacked) {
  const Placement placement(where);
  const torch::Package package{unpacked.Get("folder").As<Napi::String>(),
                               unpacked.Get("library").As<Napi::String>(),
                               unpacked.Get("usesDispatcher").As<Napi::Boolean>(),
                               unpacked.Get("outputCount").As<Napi::Number>().Uint32Value()};
  return load(call, device, placement, {}, [=](Device&) { return torch::load(package, placement.ordinal); });
}

Napi::Value loadOnnxModel(const Call& call, Id id, Napi::Object where, std::string library,
                          Napi::Object arrays) {
  const Placement placement(where);
  return load(call, id, placement, arrays, [=, source = toSource(arrays)](Device& device) {
    const auto& api = onnx::open(library);
    return placement.ordinal < 0 ? onnx::loadOnHost(api, source)
                                 : onnx::loadOnCuda(api, source, device, placement.ordinal);
  });
}

void setModelRules(const Call&, Model& model, Napi::Object rules) { model.state->rules = toRules(rules); }

Napi::Value heldOutputsOf(Napi::Env env, const RunRef& run) {
  if (!run->result.held) return env.Undefined();
  const auto handle =
      Napi::External<RunRef>::New(env, new RunRef(run), [](Napi::Env, RunRef* ref) { delete ref; });
  return Fields(env)("layouts", toJs(env, run->result.held->layouts))("handle", handle);
}

Napi::Value runModel(const Call& call, Id id, Napi::BigInt stream, std::vector<Napi::Object> inputs,
                     std::vector<Napi::Object> expected, bool isNew) {
  const auto run = std::make_shared<Run>();
  run->model = call.registry.share<Model>(id);
  const auto work = [run, isNew, stream = toHandle(stream), inputs = toTensors(inputs),
                     targets = toTensors(expected)] {
    run->result = run->model->executor->run(inputs, targets, stream, isNew);
    if (run->result.check && run->result.check->endsSoon()) run->finishCheck();
  };
  return onModelThread(call, run->model, work, [run](Napi::Env env) -> Napi::Value {
    if (!run->result.check) return heldOutputsOf(env, run);
    // The check is behind the stream's earlier work, for which the model's thread must not wait.
    const auto finish = [run](Napi::Env env) { return heldOutputsOf(env, run); };
    return Instance::of(env).jobs.run(
        env, [run] { run->finishCheck(); }, finish, {}, postToWaitingPool);
  });
}

Napi::Value deliverOutputs(const Call& call, Napi::External<RunRef> handle,
                           std::vector<Napi::Object> buffers) {
  const RunRef run = std::move(*handle.Data());
  if (!run) throw Error("CLOSED", "These outputs have been delivered");
  return onModelThread(call, run->model, [run, targets = toTensors(buffers)] {
    const auto outputs = std::move(run->result.held);
    if (fit(outputs->layouts, targets)) outputs->copyTo(targets);
  });
}

Napi::Value modelCounters(const Call& call, Model& model) {
  const Counters& counters = model.state->counters;
  return Fields(call.env)("runs", counters.runs.load())("replays", counters.replays.load())(
      "graphs", counters.graphs.load())("deviceBytes", counters.deviceBytes.load());
}

Napi::Value trimModel(const Call& call, Id id) {
  const auto model = call.registry.share<Model>(id);
  return onModelThread(call, model, [model] { model->executor->trim(); });
}

Napi::Value releaseModel(const Call& call, Id id, bool slow) {
  const auto model = call.registry.share<Model>(id);
  call.registry.take(id);
  return onModelThread(call, model, [model, slow] {
    std::optional<SlowCall> freeing;
    if (slow) freeing.emplace();
    model->executor.reset();
  });
}

}  // namespace
}  // namespace models

void exportModels(Napi::Object exports) {
  using namespace models;
  GPU_EXPORT(openLibtorch);
  GPU_EXPORT(openOnnxRuntime);
  GPU_EXPORT(openOnnxCudaProvider);
  GPU_EXPORT(preloadLibrary);
  GPU_EXPORT(loadTorchModel);
  GPU_EXPORT(loadOnnxModel);
  GPU_EXPORT(setModelRules);
  GPU_EXPORT(runModel);
  GPU_EXPORT(deliverOutputs);
  GPU_EXPORT(modelCounters);
  GPU_EXPORT(trimModel);
  GPU_EXPORT(releaseModel);
}

}  // namespace gpu
