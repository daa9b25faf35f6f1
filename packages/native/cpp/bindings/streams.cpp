#include "bindings/bind.h"

namespace gpu {
namespace {

Id addTimeline(const Call& call, Id device, std::unique_ptr<Stream> stream) {
  return call.registry.add(std::make_shared<Timeline>(call.registry.share<Device>(device), std::move(stream)),
                           device);
}

Id createStream(const Call& call, Id device, int priority, bool nonBlocking) {
  return addTimeline(call, device, call.registry.get<Device>(device).createStream(priority, nonBlocking));
}

Napi::Value createStreams(const Call& call, Id id, int priority, bool nonBlocking, size_t count) {
  const auto create = [=, device = call.registry.share<Device>(id)] {
    SlowCall creating;
    std::vector<std::shared_ptr<Timeline>> made(count);
    for (auto& timeline : made)
      timeline = std::make_shared<Timeline>(device, device->createStream(priority, nonBlocking));
    return made;
  };
  return call.instance.jobs.compute(call.env, create, [id](Napi::Env env, const auto& made) {
    return toArray(env, made, [&](const auto& timeline) {
      return Napi::Number::New(env, Instance::of(env).registry.add(timeline, id));
    });
  });
}

Id wrapStream(const Call& call, Id device, Napi::BigInt handle, bool owning) {
  if (owning) {
    call.registry.forEach<Timeline>(
        [&](Timeline& other) { refuseSameHandle(other.stream().info().handle, toHandle(handle)); });
  }
  return addTimeline(call, device, call.registry.get<Device>(device).wrapStream(toHandle(handle), owning));
}

Napi::Value streamInfo(const Call& call, Timeline& timeline) {
  const StreamInfo info = timeline.stream().info();
  Fields fields(call.env);
  fields("handle", Napi::BigInt::New(call.env, info.handle));
  fields("priority", info.priority);
  fields("nonBlocking", info.nonBlocking);
  if (info.queueSize) fields("queueSize", *info.queueSize);
  return fields;
}

bool streamIdle(const Call&, Timeline& timeline) { return timeline.stream().idle(); }

uint64_t poll(const Call& call, Timeline& timeline) {
  const uint64_t reached =
      call.instance.submitter.keepsPolled(timeline) ? timeline.reached() : timeline.poll();
  call.instance.issuedAtPoll = timeline.issued();
  return reached;
}

void wakeWhenReached(const Call& call, Timeline& timeline, uint64_t ticket, Timeline& side, double token) {
  Wake wake = call.instance.waker(token);
  const auto event = timeline.eventOf(ticket);
  event ? side.stream().notify(*event, std::move(wake)) : wake();
}

void wakeWhenIssued(const Call& call, Timeline& timeline, uint64_t ticket, double token) {
  timeline.whenIssued(ticket, call.instance.waker(token));
}

// An event that was never recorded reads as reached too.
Id eventOfTicket(const Call& call, Id stream, uint64_t ticket) {
  auto& timeline = call.registry.get<Timeline>(stream);
  auto event = timeline.eventOf(ticket);
  return call.registry.add(event ? event : timeline.device().createEvent({}), call.registry.deviceOf(stream));
}

}  // namespace

void exportStreams(Napi::Object exports) {
  GPU_EXPORT(createStream);
  GPU_EXPORT(createStreams);
  GPU_EXPORT(wrapStream);
  GPU_EXPORT(streamInfo);
  GPU_EXPORT(streamIdle);
  GPU_EXPORT(poll);
  GPU_EXPORT(wakeWhenReached);
  GPU_EXPORT(wakeWhenIssued);
  GPU_EXPORT(eventOfTicket);
  exportSubmission(exports);
}

}  // namespace gpu
