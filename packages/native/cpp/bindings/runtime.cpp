#include "bindings/bind.h"
#include "bindings/host_copy.h"

namespace gpu {
namespace {

Napi::Value connect(const Call& call, Napi::Function onWake, Napi::Function makeError) {
  auto& instance = call.instance;
  instance.onWake = Napi::Persistent(onWake);
  instance.makeError = Napi::Persistent(makeError);
  const auto share = [&](auto& memory) { return Napi::ArrayBuffer::New(call.env, &memory, sizeof memory); };
  Fields fields(call.env);
  fields("gate", share(instance.gate.words));
  fields("polled", share(instance.issuedAtPoll));
  fields("control", share(instance.submitter.control));
  fields("ring", Napi::ArrayBuffer::New(call.env, instance.submitter.ring(),
                                        Submitter::kRingWords * sizeof(uint32_t)));
  return fields;
}

void wakeAfter(const Call& call, int64_t microseconds, double token) {
  call.instance.clock.after(std::chrono::microseconds(microseconds), call.instance.waker(token));
}

void settleForExit(const Call& call) { call.instance.settleForExit(); }

void reportMemory(const Call& call, int64_t change) {
  Napi::MemoryManagement::AdjustExternalMemory(call.env, change);
}

void release(const Call& call, Id id) { call.registry.take(id); }

Napi::Value destroyOffThread(const Call& call, std::vector<std::shared_ptr<Resource>> resources) {
  return call.instance.jobs.run(call.env, [resources = std::move(resources)]() mutable {
    SlowCall freeing;
    resources.clear();
  });
}

Napi::Value releaseAsync(const Call& call, const std::vector<Id>& ids) {
  std::vector<std::shared_ptr<Resource>> resources;
  for (Id id : ids) resources.push_back(call.registry.take(id));
  return destroyOffThread(call, std::move(resources));
}

Napi::Value closeDevice(const Call& call, Id device) {
  return destroyOffThread(call, call.registry.takeAllOf(device));
}

}  // namespace

void exportRuntime(Napi::Object exports) {
  GPU_EXPORT(connect);
  GPU_EXPORT(wakeAfter);
  GPU_EXPORT(settleForExit);
  GPU_EXPORT(reportMemory);
  GPU_EXPORT(release);
  GPU_EXPORT(releaseAsync);
  GPU_EXPORT(closeDevice);
  exportFiles(exports);
  exportHostCopy(exports);
}

}  // namespace gpu
