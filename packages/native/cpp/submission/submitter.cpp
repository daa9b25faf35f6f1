#include "submission/submitter.h"

#include <pthread.h>

#include <chrono>

namespace gpu {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

// Waking takes about this long, so a shorter pause in a burst is cheaper to spin through.
constexpr auto kSpin = 80us;
constexpr auto kShutGatePause = 100us;
// The thread polls a stream this often while it feeds it, and the answer serves for this long.
constexpr uint64_t kStepsPerLook = 4;
constexpr auto kPollEvery = 100us;
constexpr auto kFreshPoll = 400us;
// A slow call of another thread waits for at most this many steps.
constexpr int kStepsPerEntry = 16;

int64_t nanoseconds(Clock::time_point time) { return time.time_since_epoch() / 1ns; }

void relax() {
#if defined(__x86_64__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  asm volatile("yield");
#endif
}

}  // namespace

void Submitter::wake() {
  {
    const std::lock_guard lock(mutex_);
    if (isCalled_ || stopped_) return;
    if (!thread_.joinable()) thread_ = std::thread([this] { serve(); });
    isCalled_ = true;
  }
  called_.notify_one();
}

void Submitter::settle(bool insideGate) {
  gateLent_ = insideGate;
  while (control.done != control.written && !stopped_ && !(insideGate && gate_.words.overloads != 0)) {
    std::this_thread::yield();
  }
  gateLent_ = false;
}

bool Submitter::keepsPolled(const Timeline& timeline) const {
  return control.done != control.written && timeline.polledAt > nanoseconds(Clock::now() - kFreshPoll);
}

std::vector<Submitter::Refusal> Submitter::takeRefusals() {
  const std::lock_guard lock(mutex_);
  control.refusals = 0;
  return std::exchange(refusals_, {});
}

void Submitter::stop() {
  {
    const std::lock_guard lock(mutex_);
    stopped_ = true;
  }
  called_.notify_one();
  if (thread_.joinable()) thread_.join();
}

void Submitter::serve() {
  pthread_setname_np(pthread_self(), "gpu-submit");
  while (awaitWork()) {
    if (enterGate()) {
      uint32_t at = control.done.load(std::memory_order_relaxed);
      for (int count = 0; count < kStepsPerEntry; ++count) {
        const uint32_t written = control.written.load(std::memory_order_acquire);
        if (at == written) break;
        at = runSome(at, written);
        control.done.store(at, std::memory_order_release);
      }
      gate_.words.entered = 0;
    } else {
      std::this_thread::sleep_for(kShutGatePause);
    }
  }
  control.awake = 0;
}

bool Submitter::awaitWork() {
  const auto hasWork = [this] { return control.done.load(std::memory_order_relaxed) != control.written; };
  while (!stopped_) {
    if (!control.awake.load(std::memory_order_relaxed)) control.awake = 1;
    if (hasWork()) return true;
    for (const auto end = Clock::now() + kSpin; Clock::now() < end; relax()) {
      if (hasWork()) return true;
    }
    std::unique_lock lock(mutex_);
    isCalled_ = false;
    // JavaScript writes a step and then reads `awake`, so either it sees this or this sees its step.
    control.awake = 0;
    called_.wait(lock, [&] { return isCalled_ || stopped_ || hasWork(); });
  }
  return false;
}

// A slow call that is waiting for JavaScript to leave its gate has not begun.
bool Submitter::enterGate() {
  gate_.words.entered = 1;
  if (gate_.words.slowCalls % DriverGate::kHalf == 0 || gateLent_) return true;
  gate_.words.entered = 0;
  return false;
}

uint32_t Submitter::runSome(uint32_t at, uint32_t written) {
  const Step& step = stepAt(at);
  if (step.stream == 0) return at + step.words;
  // The next step was written on another core, so it is fetched while the driver works on this one.
  for (uint32_t ahead = 0; ahead < 3; ++ahead) __builtin_prefetch(&stepAt(at + step.words + 16 * ahead));
  // Shared, because JavaScript may release the stream as soon as its last step has its mark.
  const auto shared = registry_.share<Timeline>(step.stream);
  Timeline& timeline = *shared;
  timeline.device().adoptThread();
  const uint32_t next = timeline.batches ? runGroup(timeline, at, written) : at;
  return next != at ? next : runOne(timeline, at);
}

// Folds the launches that are waiting now, if there are enough. It never waits for more.
uint32_t Submitter::runGroup(Timeline& timeline, uint32_t at, uint32_t written) {
  if (timeline.whySkipped(timeline.issued() + 1)) return at;
  const Id stream = stepAt(at).stream;
  uint32_t ends[Stream::kMaxGroup];
  group_.clear();
  for (uint32_t next = at; next != written && group_.size() < Stream::kMaxGroup;) {
    Step& step = stepAt(next);
    next += step.words;
    if (step.stream == 0) continue;
    const auto [record, end] = step.records();
    if (step.stream != stream || record == end || record->kind != RecordKind::Launch || record->next() != end)
      break;
    auto& launch = record->body<LaunchRecord>();
    ends[group_.size()] = next;
    group_.push_back({&registry_.get<Kernel>(launch.kernel), &launch});
  }
  const size_t launched = timeline.stream().launchGroup(group_);
  if (launched == 0) return at;
  finishSteps(timeline, launched);
  return ends[launched - 1];
}

uint32_t Submitter::runOne(Timeline& timeline, uint32_t at) {
  Step& step = stepAt(at);
  const uint64_t ticket = timeline.issued() + 1;
  const bool skipped = timeline.whySkipped(ticket) != nullptr;
  Records records = step.records();
  try {
    // Even a skipped step waits, so that what comes after it stays behind what came before it.
    if (const auto inherited = runWaits(registry_, timeline, records)) std::rethrow_exception(inherited);
    if (!skipped) runRecords(registry_, timeline, records);
  } catch (...) {
    if (!skipped) refuse(step.stream, timeline, ticket, std::current_exception());
  }
  finishSteps(timeline, 1);
  return at + step.words;
}

void Submitter::finishSteps(Timeline& timeline, size_t steps) {
  try {
    timeline.mark(steps);
    if (timeline.issued() % kStepsPerLook >= steps) return;
    const auto now = Clock::now();
    if (timeline.polledAt.load(std::memory_order_relaxed) > nanoseconds(now - kPollEvery)) return;
    timeline.pollRoughly();
    timeline.polledAt.store(nanoseconds(now), std::memory_order_relaxed);
  } catch (const Error&) {
    // JavaScript's own poll meets the same error.
  }
}

void Submitter::refuse(Id stream, Timeline& timeline, uint64_t ticket, std::exception_ptr cause) {
  timeline.skipFrom(ticket, cause);
  const std::lock_guard lock(mutex_);
  refusals_.push_back({stream, ticket, std::move(cause)});
  control.refusals = 1;
}

}  // namespace gpu
