#include "bindings/bind.h"
#include "timeline.h"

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

void launch(const Call& call, Timeline& timeline) {
  LaunchRecord& record = call.instance.launch;
  timeline.stream().launch(call.registry.get<Kernel>(record.kernel), record);
}

void copy(const Call&, Timeline& timeline, Address to, Address from, size_t bytes, bool hostToHost) {
  timeline.stream().copy(to, from, bytes, hostToHost);
}

void fill(const Call&, Timeline& timeline, Address to, size_t bytes, const Bytes& pattern) {
  timeline.stream().fill(to, bytes, pattern);
}

void map(const Call&, Timeline& timeline, Address address, size_t bytes, bool writable) {
  timeline.stream().map(address, bytes, writable);
}

void unmap(const Call&, Timeline& timeline, Address address) { timeline.stream().unmap(address); }

void mark(const Call&, Timeline& timeline) { timeline.mark(); }

uint64_t poll(const Call&, Timeline& timeline) { return timeline.poll(); }

void waitForTicket(const Call&, Timeline& timeline, Timeline& other, uint64_t ticket) {
  timeline.stream().wait(*other.event(ticket));
}

void wakeAtTicket(const Call& call, Timeline& timeline, uint64_t ticket, Timeline& side, double token) {
  side.stream().notify(*timeline.event(ticket), call.instance.waker(token));
}

Id eventOfTicket(const Call& call, Id stream, uint64_t ticket) {
  return call.registry.add(call.registry.get<Timeline>(stream).event(ticket), call.registry.deviceOf(stream));
}

void beginCapture(const Call&, Timeline& timeline) { timeline.stream().beginCapture(); }

Id endCapture(const Call& call, Id stream) {
  return call.registry.add(call.registry.get<Timeline>(stream).stream().endCapture(),
                           call.registry.deviceOf(stream));
}

Napi::Value instantiateGraph(const Call& call, Id id) {
  return call.instance.jobs.run(call.env, [graph = call.registry.share<Graph>(id)] { graph->instantiate(); });
}

void launchGraph(const Call&, Timeline& timeline, Graph& graph) { timeline.stream().launch(graph); }

}  // namespace

void exportStreams(Napi::Object exports) {
  GPU_EXPORT(createStream);
  GPU_EXPORT(createStreams);
  GPU_EXPORT(wrapStream);
  GPU_EXPORT(streamInfo);
  GPU_EXPORT(streamIdle);
  GPU_EXPORT(launch);
  GPU_EXPORT(copy);
  GPU_EXPORT(fill);
  GPU_EXPORT(map);
  GPU_EXPORT(unmap);
  GPU_EXPORT(mark);
  GPU_EXPORT(poll);
  GPU_EXPORT(waitForTicket);
  GPU_EXPORT(wakeAtTicket);
  GPU_EXPORT(eventOfTicket);
  GPU_EXPORT(beginCapture);
  GPU_EXPORT(endCapture);
  GPU_EXPORT(instantiateGraph);
  GPU_EXPORT(launchGraph);
}

}  // namespace gpu
