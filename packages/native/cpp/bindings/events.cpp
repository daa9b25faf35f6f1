#include "bindings/bind.h"

namespace gpu {
namespace {

Id createEvent(const Call& call, Id device, bool timing, bool blockingSync, bool interprocess) {
  const EventFlags flags{timing, blockingSync, interprocess};
  return call.registry.add(call.registry.get<Device>(device).createEvent(flags), device);
}

Id wrapEvent(const Call& call, Id device, Napi::BigInt handle, bool owning) {
  if (owning) {
    call.registry.forEach<Event>([&](Event& other) { refuseSameHandle(other.handle(), toHandle(handle)); });
  }
  return call.registry.add(call.registry.get<Device>(device).wrapEvent(toHandle(handle), owning), device);
}

Id importEvent(const Call& call, Id device, const Bytes& bytes) {
  return call.registry.add(call.registry.get<Device>(device).importEvent(bytes), device);
}

Napi::Value exportEvent(const Call& call, Event& event) { return toUint8Array(call.env, event.exportIpc()); }

Napi::Value eventHandle(const Call& call, Event& event) {
  return Napi::BigInt::New(call.env, event.handle());
}

bool eventDone(const Call&, Event& event) { return event.done(); }

double elapsed(const Call&, Event& from, Event& to) { return to.millisecondsSince(from); }

}  // namespace

void exportEvents(Napi::Object exports) {
  GPU_EXPORT(createEvent);
  GPU_EXPORT(wrapEvent);
  GPU_EXPORT(importEvent);
  GPU_EXPORT(exportEvent);
  GPU_EXPORT(eventHandle);
  GPU_EXPORT(eventDone);
  GPU_EXPORT(elapsed);
}

}  // namespace gpu
