// The functions that src/models.ts describes.

#include "models/models.h"

#include <algorithm>

#include "bindings/bind.h"
#include "models/model_thread.h"
#include "models/onnx/onnx_runner.h"
#include "models/staged_runner.h"
#include "models/torch/torch_runner.h"

namespace gpu {
namespace models {
namespace {

struct Model final : Resource {
  Model(std::shared_ptr<Device> device, bool onCuda) : device(std::move(device)), thread(onCuda) {}
  ~Model() override {
    device->withContext([this] { runner.reset(); });
  }

  const std::shared_ptr<Device> device;
  const ModelThread thread;
  std::unique_ptr<Runner> runner;
};

// One run, from its call until its outputs have been copied out.
struct Run {
  std::shared_ptr<Model> model;
  std::unique_ptr<Outputs> outputs;
};

using RunRef = std::shared_ptr<Run>;

// Where a model computes, as the `NativePlacement` that it was given.
struct Placement {
  explicit Placement(Napi::Object object)
      : ordinal(object.Get("ordinal").As<Napi::Number>()), staged(object.Get("staged").As<Napi::Boolean>()) {}

  int ordinal;
  bool staged;
};

Shape toShape(Napi::Value value) {
  const auto array = value.As<Napi::Array>();
  Shape shape(array.Length());
  for (uint32_t i = 0; i < shape.size(); ++i) shape[i] = array.Get(i).As<Napi::Number>();
  return shape;
}

Tensors toTensors(const std::vector<Napi::Object>& objects) {
  Tensors tensors;
  for (const auto& object : objects) {
    const auto number = [&](const char* key) { return object.Get(key).As<Napi::Number>().Int64Value(); };
    tensors.push_back({{static_cast<int32_t>(number("type")), toShape(object.Get("shape"))},
                       toHandle(object.Get("pointer").As<Napi::BigInt>()),
                       static_cast<size_t>(number("bytes")),
                       toShape(object.Get("modelStrides")),
                       static_cast<size_t>(number("port"))});
  }
  return tensors;
}

template <class Item>
Napi::Array toJs(Napi::Env env, const std::vector<Item>& items) {
  return toArray(env, items, [env](const Item& item) { return Napi::Value::From(env, item); });
}

Napi::Array toJs(Napi::Env env, const std::vector<Port>& ports) {
  return toArray(env, ports, [env](const Port& port) {
    Fields fields(env);
    if (port.shape) fields("shape", toJs(env, *port.shape));
    fields("isOptional", port.isOptional);
    return fields("name", port.name)("type", port.type)("axisNames", toJs(env, port.axisNames));
  });
}

// Runs `work` on the model's thread, with its device's context current. `slow` is for work that may load
// modules or allocate weights, during which the driver makes every other thread wait.
Napi::Value onModelThread(const Call& call, std::shared_ptr<Model> model, bool slow, Jobs::Work work,
                          Jobs::Finish finish = {}) {
  const auto inContext = [model, slow, work = std::move(work)] {
    std::optional<SlowCall> gatesShut;
    if (slow) gatesShut.emplace();
    model->device->withContext(work);
  };
  const auto post = [&model](std::function<void()> task) { model->thread.post(std::move(task)); };
  return call.instance.jobs.run(call.env, inContext, std::move(finish), {}, post);
}

Napi::Value load(const Call& call, Id device, Placement placement,
                 std::function<std::unique_ptr<Runner>(Device&)> open) {
  const auto model = std::make_shared<Model>(call.registry.share<Device>(device), placement.ordinal >= 0);
  const auto work = [model, placement, open = std::move(open)] {
    model->runner = open(*model->device);
    if (placement.staged) model->runner = stage(std::move(model->runner), *model->device);
  };
  return onModelThread(
      call, model, placement.ordinal >= 0, work, [model, device](Napi::Env env) -> Napi::Value {
        const Description& description = model->runner->description;
        Fields fields(env);
        fields("id", Instance::of(env).registry.add(model, device));
        fields("inputs", toJs(env, description.inputs))("outputs", toJs(env, description.outputs));
        return fields("inputTree", description.inputTree)("outputTree", description.outputTree);
      });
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

Napi::Value loadTorchModel(const Call& call, Id device, Napi::Object where, Napi::Object unpacked) {
  const Placement placement(where);
  const torch::Package package{unpacked.Get("folder").As<Napi::String>(),
                               unpacked.Get("library").As<Napi::String>(),
                               unpacked.Get("usesDispatcher").As<Napi::Boolean>(),
                               unpacked.Get("outputCount").As<Napi::Number>().Uint32Value()};
  return load(call, device, placement, [=](Device&) { return torch::load(package, placement.ordinal); });
}

Napi::Value loadOnnxModel(const Call& call, Id id, Napi::Object where, std::string library, std::string path,
                          int threads) {
  const Placement placement(where);
  return load(call, id, placement, [=](Device& device) {
    const auto& api = onnx::open(library);
    const int ordinal = placement.ordinal;
    return onnx::load(
        api, path, ordinal < 0 ? onnx::hostProvider(api) : onnx::cudaProvider(api, device, ordinal), threads);
  });
}

bool fit(const std::vector<Layout>& layouts, const Tensors& targets) {
  return std::equal(layouts.begin(), layouts.end(), targets.begin(), targets.end(),
                    [](const Layout& layout, const Tensor& target) { return layout == target.layout; });
}

Napi::Value runModel(const Call& call, Id id, Napi::BigInt stream, std::vector<Napi::Object> inputs,
                     std::vector<Napi::Object> expected, bool slow) {
  const auto run = std::make_shared<Run>();
  run->model = call.registry.share<Model>(id);
  const auto work = [run, stream = toHandle(stream), inputs = toTensors(inputs),
                     targets = toTensors(expected)] {
    auto outputs = run->model->runner->run(inputs, targets, stream);
    if (fit(outputs->layouts, targets)) return outputs->copyTo(targets);
    run->outputs = std::move(outputs);
  };
  return onModelThread(call, run->model, slow, work, [run](Napi::Env env) -> Napi::Value {
    if (!run->outputs) return env.Undefined();
    const auto layouts = toArray(env, run->outputs->layouts, [env](const Layout& layout) {
      return Fields(env)("type", layout.type)("shape", toJs(env, layout.shape));
    });
    const auto held =
        Napi::External<RunRef>::New(env, new RunRef(run), [](Napi::Env, RunRef* ref) { delete ref; });
    return Fields(env)("layouts", layouts)("handle", held);
  });
}

Napi::Value deliverOutputs(const Call& call, Napi::External<RunRef> handle, std::vector<Napi::Object> buffers,
                           bool slow) {
  const RunRef run = std::move(*handle.Data());
  if (!run) throw Error("CLOSED", "These outputs have been delivered");
  return onModelThread(call, run->model, slow, [run, targets = toTensors(buffers)] {
    const auto outputs = std::move(run->outputs);
    if (fit(outputs->layouts, targets)) outputs->copyTo(targets);
  });
}

Napi::Value releaseModel(const Call& call, Id id, bool slow) {
  const auto model = call.registry.share<Model>(id);
  call.registry.take(id);
  return onModelThread(call, model, slow, [model] { model->runner.reset(); });
}

}  // namespace
}  // namespace models

void exportModels(Napi::Object exports) {
  using namespace models;
  GPU_EXPORT(openLibtorch);
  GPU_EXPORT(openOnnxRuntime);
  GPU_EXPORT(loadTorchModel);
  GPU_EXPORT(loadOnnxModel);
  GPU_EXPORT(runModel);
  GPU_EXPORT(deliverOutputs);
  GPU_EXPORT(releaseModel);
}

}  // namespace gpu
