#include "bindings/bind.h"

namespace gpu {
namespace {

const Backend& backendNamed(const std::string& name) {
  return name == "cuda" ? kCudaBackend : kOpenClBackend;
}

Napi::Value listDevices(const Call& call, const std::string& backend) {
  return call.instance.jobs.compute(call.env, backendNamed(backend).list, [](Napi::Env env, auto devices) {
    return toArray(env, devices, [env](const DeviceInfo& info) {
      Fields fields(env);
      fields("name", info.name)("kind", info.isCpu ? "cpu" : "gpu")("memoryBytes", info.memoryBytes);
      return fields("driverVersion", info.driverVersion)("architecture", info.architecture);
    });
  });
}

Napi::Value describe(Napi::Env env, std::shared_ptr<Device> device) {
  const DeviceTraits& traits = device->traits;
  Fields fields(env);
  fields("id", Instance::of(env).registry.add(device));
  fields("context", Napi::BigInt::New(env, traits.context));
  fields("wakeUp", traits.wakeUp);
  fields("driverVersion", traits.driverVersion);
  fields("architecture", traits.architecture);
  fields("uuid", toUint8Array(env, traits.uuid));
  fields("leastPriority", traits.leastPriority);
  fields("greatestPriority", traits.greatestPriority);
  fields("maxAllocationBytes", traits.maxAllocationBytes);
  fields("maxBlock", toArray(env, traits.maxBlock));
  fields("maxBlockThreads", traits.maxBlockThreads);
  fields("maxSharedBytes", traits.maxSharedBytes);
  fields("computeUnits", traits.computeUnits);
  fields("entriesPerCommand", traits.entriesPerCommand);
  return fields;
}

Napi::Value openDevice(const Call& call, const std::string& backend, uint32_t ordinal,
                       bool forceHostFunction) {
  const auto open = backendNamed(backend).open;
  const auto work = [=] {
    auto device = open(ordinal, forceHostFunction);
    device->queueShare.emplace(backend + std::to_string(ordinal));
    return device;
  };
  return call.instance.jobs.compute(call.env, work, describe);
}

Napi::Value freeMemory(const Call& call, Id id) {
  return call.instance.jobs.compute(
      call.env, [device = call.registry.share<Device>(id)] { return device->freeMemory(); },
      [](Napi::Env env, std::optional<size_t> bytes) {
        return Napi::Number::New(env, bytes ? *bytes : -1.0);
      });
}

void withContext(const Call&, Device& device, Napi::Function fn) {
  device.withContext([&] { fn.Call({}); });
}

}  // namespace

void exportDevices(Napi::Object exports) {
  GPU_EXPORT(listDevices);
  GPU_EXPORT(openDevice);
  GPU_EXPORT(freeMemory);
  GPU_EXPORT(withContext);
}

}  // namespace gpu
