#include "models/onnx/session.h"

#include <fcntl.h>
#include <sched.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

#include "models/onnx/describe.h"

namespace gpu::models::onnx {
namespace {

constexpr int kDeviceAllocator = 0;
constexpr int kDefaultMemory = 0;

// With 0 the runtime pins a thread to each core of the machine, also to those that the process may not use.
int defaultThreads() {
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) != 0) return 0;
  return CPU_COUNT(&allowed) < sysconf(_SC_NPROCESSORS_CONF) ? CPU_COUNT(&allowed) : 0;
}

// An empty file is null.
Owned<void*> mapFile(const std::string& path, size_t& size) {
  const auto unreadable = [&] {
    return Error("BAD_DATA", "cannot read " + path + ": " + std::strerror(errno));
  };
  const int descriptor = ::open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) throw unreadable();
  const Owned<int> file(descriptor, close);
  size = static_cast<size_t>(lseek(descriptor, 0, SEEK_END));
  if (size == 0) return {};
  void* start = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, descriptor, 0);
  if (start == MAP_FAILED) throw unreadable();
  return Owned<void*>(start, [size](void* address) { munmap(address, size); });
}

// The runtime copies weights that it is given in memory. A file it would keep mapped, so that later changes
// to that would reach the model. Gives the mappings, which are needed until the session has been made.
std::vector<Owned<void*>> addWeights(const Api& api, SessionOptions* options, const Source& source) {
  std::vector<Owned<void*>> mappings;
  if (source.files.empty()) return mappings;
  if (!api.AddExternalInitializersFromFilesInMemory) {
    throw unsupported("its weights are in files of their own, which needs ONNX Runtime 1.18 or later");
  }
  std::vector<const char*> names;
  std::vector<char*> contents;
  std::vector<size_t> sizes;
  for (const auto& [name, path] : source.files) {
    names.push_back(name.c_str());
    contents.push_back(static_cast<char*>(mappings.emplace_back(mapFile(path, sizes.emplace_back())).get()));
  }
  GPU_ONNX(AddExternalInitializersFromFilesInMemory, options, names.data(), contents.data(), sizes.data(),
           names.size());
  GPU_ONNX(AddSessionConfigEntry, options, "session.model_external_initializers_file_folder_path",
           source.folder.c_str());
  return mappings;
}

Outputs outputsOf(const Api& api, const Binding* binding) {
  Value** raw = nullptr;
  size_t count = 0;
  GPU_ONNX(GetBoundOutputValues, binding, api.allocator, &raw, &count);
  std::vector<Owned<Value*>> values;
  for (size_t i = 0; i < count; ++i) values.emplace_back(raw[i], api.ReleaseValue);
  GPU_ONNX(AllocatorFree, api.allocator, raw);

  Outputs outputs;
  for (const auto& value : values) {
    const auto info = GPU_ONNX_MAKE(ReleaseTensorTypeAndShapeInfo, GetTensorTypeAndShape, value.get());
    void* data = nullptr;
    GPU_ONNX(GetTensorMutableData, value.get(), &data);
    outputs.layouts.push_back(layoutOf(api, info.get()));
    outputs.addresses.push_back(reinterpret_cast<Address>(data));
  }
  outputs.owners.push_back(ownerOf(std::move(values)));
  return outputs;
}

class HostRunner final : public Runner {
 public:
  HostRunner(const Api& api, const Source& source) : session_(api, source, memoryOf(api, "Cpu", 0), {}) {
    description = session_.description();
  }

  Outputs run(const Tensors& inputs, const Tensors& targets, Handle) override {
    return session_.run(inputs, targets);
  }

 private:
  BoundSession session_;
};

}  // namespace

Owned<MemoryInfo*> memoryOf(const Api& api, const char* name, int ordinal) {
  return GPU_ONNX_MAKE(ReleaseMemoryInfo, CreateMemoryInfo, name, kDeviceAllocator, ordinal, kDefaultMemory);
}

BoundSession::BoundSession(const Api& api, const Source& source, Owned<MemoryInfo*> memory,
                           const Configure& configure)
    : api(api), memory_(std::move(memory)), runOptions_(GPU_ONNX_MAKE(ReleaseRunOptions, CreateRunOptions)) {
  const auto options = GPU_ONNX_MAKE(ReleaseSessionOptions, CreateSessionOptions);
  GPU_ONNX(SetSessionLogSeverityLevel, options.get(), kLogFatalErrors);
  GPU_ONNX(SetIntraOpNumThreads, options.get(), source.threads > 0 ? source.threads : defaultThreads());
  // Otherwise its threads spin after each run, on the cores that the stream's next commands need.
  GPU_ONNX(AddSessionConfigEntry, options.get(), "session.force_spinning_stop", "1");
  // Otherwise it keeps a plan of its memory for each shape that it has met.
  GPU_ONNX(DisableMemPattern, options.get());
  const auto weights = addWeights(api, options.get(), source);
  if (configure) configure(options.get(), runOptions_.get());

  std::string joined;
  if (source.parts.size() > 1) {
    for (const auto part : source.parts) joined += part;
  }
  const std::string_view model = joined.empty() ? source.parts.at(0) : joined;
  session_ = GPU_ONNX_MAKE(ReleaseSession, CreateSessionFromArray, api.environment, model.data(),
                           model.size(), options.get());
  description_ = describe(api, session_.get());
}

Outputs BoundSession::run(const Tensors& inputs, const Tensors& targets) {
  if (!targets.empty()) {
    try {
      return runInto(inputs, targets);
    } catch (const Error&) {
      // An output may have another shape this time. A model has no state, so the run can be repeated, and
      // any other failure then happens again.
    }
  }
  return runInto(inputs, {});
}

// The runtime allocates the outputs that have no target.
Outputs BoundSession::runInto(const Tensors& inputs, const Tensors& targets) {
  const auto binding = GPU_ONNX_MAKE(ReleaseIoBinding, CreateIoBinding, session_.get());
  for (const auto& input : inputs) {
    GPU_ONNX(BindInput, binding.get(), description_.inputs.at(input.port).name.c_str(), wrap(input).get());
  }
  auto target = targets.begin();
  for (size_t port = 0; port < description_.outputs.size(); ++port) {
    const char* name = description_.outputs[port].name.c_str();
    if (target != targets.end() && target->port == port) {
      GPU_ONNX(BindOutput, binding.get(), name, wrap(*target++).get());
    } else {
      GPU_ONNX(BindOutputToDevice, binding.get(), name, memory_.get());
    }
  }
  GPU_ONNX(RunWithBinding, session_.get(), runOptions_.get(), binding.get());
  return outputsOf(api, binding.get());
}

Owned<Value*> BoundSession::wrap(const Tensor& tensor) const {
  const auto& [type, shape] = tensor.layout;
  return GPU_ONNX_MAKE(ReleaseValue, CreateTensorWithDataAsOrtValue, memory_.get(), tensor.data(),
                       tensor.bytes, shape.data(), shape.size(), type);
}

std::unique_ptr<Runner> loadOnHost(const Api& api, const Source& source) {
  return std::make_unique<HostRunner>(api, source);
}

}  // namespace gpu::models::onnx
