#include "bindings/bind.h"
#include "runtime/thread_pool.h"

namespace gpu {
namespace {

Napi::Value growStep(const Call& call, size_t words) {
  return Napi::ArrayBuffer::New(call.env, call.instance.step.grow(words), words * sizeof(uint32_t));
}

void runStep(const Call& call, Timeline& timeline, size_t words, bool marks) {
  const auto run = marks ? runAndMark : runRecords;
  const Records records = call.instance.step.records(words);
  // One switch of the context serves the whole step.
  const auto work = [&] { run(call.registry, timeline, records); };
  timeline.device().withContext(std::ref(work));
}

Napi::Value detourStep(const Call& call, Id stream, size_t words) {
  auto work = [&registry = call.registry, timeline = call.registry.share<Timeline>(stream), words,
               step = call.instance.step.copy(words)]() mutable {
    runAndMark(registry, *timeline, Records::at(step.data(), words));
  };
  return call.instance.jobs.run(call.env, std::move(work), {}, {}, postToWaitingPool);
}

Id captureGraph(const Call& call, Id stream, size_t words) {
  auto& timeline = call.registry.get<Timeline>(stream);
  timeline.stream().beginCapture();
  runRecords(call.registry, timeline, call.instance.step.records(words));
  return call.registry.add(timeline.stream().endCapture(), call.registry.deviceOf(stream));
}

Napi::Value instantiateGraph(const Call& call, Id id) {
  return call.instance.jobs.run(call.env, [graph = call.registry.share<Graph>(id)] { graph->instantiate(); });
}

void wakeSubmitter(const Call& call) { call.instance.submitter.wake(); }

void settle(const Call& call, bool insideGate) { call.instance.submitter.settle(insideGate); }

Napi::Value takeRefusals(const Call& call) {
  return toArray(call.env, call.instance.submitter.takeRefusals(), [&](const Submitter::Refusal& refusal) {
    return Fields(call.env)("stream", refusal.stream)("ticket", refusal.ticket)(
        "error", call.instance.errorFor(call.env, refusal.cause));
  });
}

void resumeAfter(const Call&, Timeline& timeline, uint64_t ticket) { timeline.skipUntil(ticket); }

bool claimEntries(const Call&, Device& device, int64_t entries, double ceiling, double safe) {
  return device.queueShare->claim(entries, ceiling, safe);
}

Napi::Value prepareBatching(const Call& call, Id id) {
  return call.instance.jobs.run(
      call.env, [timeline = call.registry.share<Timeline>(id)] { timeline->stream().prepareGroups(); });
}

void setBatching(const Call&, Timeline& timeline, bool batches) { timeline.batches = batches; }

}  // namespace

void exportSubmission(Napi::Object exports) {
  GPU_EXPORT(growStep);
  GPU_EXPORT(runStep);
  GPU_EXPORT(detourStep);
  GPU_EXPORT(captureGraph);
  GPU_EXPORT(instantiateGraph);
  GPU_EXPORT(wakeSubmitter);
  GPU_EXPORT(settle);
  GPU_EXPORT(takeRefusals);
  GPU_EXPORT(resumeAfter);
  GPU_EXPORT(claimEntries);
  GPU_EXPORT(prepareBatching);
  GPU_EXPORT(setBatching);
}

}  // namespace gpu
