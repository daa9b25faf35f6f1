#include "models/cuda/copier.h"

#include <chrono>
#include <thread>

namespace gpu::models {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

// A check that has an idle stream to itself ends within the first of these.
constexpr auto kBriefWait = 40us;
constexpr auto kSpin = 1ms;
constexpr auto kPause = 100us;

// A copy, as the kernel reads it.
struct Job {
  Address to, from;
  uint64_t bytes;
  // Where to store an index that is out of range, which is never 0. Null for a plain copy.
  Address report;
  int64_t min, max;
  // How many bytes a thread takes at a time: 1, 2, 4, 8 or 16.
  uint32_t step;
  // Shifting an index this far left and back extends its sign.
  uint32_t signShift;
};
constexpr size_t kMaxJobs = 16;
static_assert(sizeof(Job) == 56);

// PTX, so that it needs no NVRTC. Each row of the grid is a grid-stride loop over one job.
constexpr char kPtx[] = R"(
.version 7.0
.target sm_50
.address_size 64

.visible .entry copy_tensors(.param .align 8 .b8 jobs[896]) {
  .reg .pred %done, %stores, %checks, %bad, %by1, %by2, %by4, %by8, %by16;
  .reg .u32 %row, %block, %threads, %thread, %blocks, %step, %shift;
  .reg .u64 %job, %to, %from, %bytes, %report, %i, %stride, %at, %low, %high;
  .reg .s64 %min, %max, %index;
  mov.u64 %job, jobs;
  mov.u32 %row, %ctaid.y;
  mad.wide.u32 %job, %row, 56, %job;
  ld.param.u64 %to, [%job];
  ld.param.u64 %from, [%job + 8];
  ld.param.u64 %bytes, [%job + 16];
  ld.param.u64 %report, [%job + 24];
  ld.param.s64 %min, [%job + 32];
  ld.param.s64 %max, [%job + 40];
  ld.param.u32 %step, [%job + 48];
  ld.param.u32 %shift, [%job + 52];
  setp.ne.u64 %stores, %to, 0;
  setp.ne.u64 %checks, %report, 0;
  setp.eq.u32 %by1, %step, 1;
  setp.eq.u32 %by2, %step, 2;
  setp.eq.u32 %by4, %step, 4;
  setp.eq.u32 %by8, %step, 8;
  setp.eq.u32 %by16, %step, 16;
  mov.u32 %block, %ctaid.x;
  mov.u32 %threads, %ntid.x;
  mov.u32 %thread, %tid.x;
  mov.u32 %blocks, %nctaid.x;
  mad.lo.u32 %thread, %block, %threads, %thread;
  mul.wide.u32 %i, %thread, %step;
  mul.lo.u32 %threads, %threads, %blocks;
  mul.wide.u32 %stride, %threads, %step;
NEXT:
  setp.ge.u64 %done, %i, %bytes;
  @%done ret;
  add.u64 %at, %from, %i;
  @%by16 ld.v2.u64 {%low, %high}, [%at];
  @%by8 ld.u64 %low, [%at];
  @%by4 ld.u32 %low, [%at];
  @%by2 ld.u16 %low, [%at];
  @%by1 ld.u8 %low, [%at];
  shl.b64 %index, %low, %shift;
  shr.s64 %index, %index, %shift;
  setp.lt.s64 %bad, %index, %min;
  setp.gt.or.s64 %bad, %index, %max, %bad;
  and.pred %bad, %bad, %checks;
  @%bad st.s64 [%report], %index;
  @%bad mov.u64 %low, 0;
  add.u64 %at, %to, %i;
  add.u64 %i, %i, %stride;
  @!%stores bra NEXT;
  @%by16 st.v2.u64 [%at], {%low, %high};
  @%by8 st.u64 [%at], %low;
  @%by4 st.u32 [%at], %low;
  @%by2 st.u16 [%at], %low;
  @%by1 st.u8 [%at], %low;
  bra NEXT;
}
)";

Job jobFor(const Copy& copy) {
  const uint64_t bits = copy.to | copy.from | copy.bytes | 16;
  Job job{copy.to, copy.from, copy.bytes, 0, 0, 0, static_cast<uint32_t>(bits & -bits), 0};
  if (!copy.rule) return job;
  job.min = copy.rule->min;
  job.max = copy.rule->max;
  job.step = copy.rule->width;
  job.signShift = copy.rule->isSigned ? 64 - 8 * job.step : 0;
  return job;
}

void launch(cuda::RawFunction function, cuda::RawStream stream, const Job* first, size_t count) {
  constexpr size_t kThreads = 256, kMaxBlocks = 2048;
  Job jobs[kMaxJobs] = {};
  size_t steps = 0;
  for (size_t i = 0; i < count; ++i) {
    jobs[i] = first[i];
    steps = std::max<size_t>(steps, jobs[i].bytes / jobs[i].step);
  }
  const auto blocks = static_cast<unsigned>(std::min((steps + kThreads - 1) / kThreads, kMaxBlocks));
  void* arguments[] = {jobs};
  GPU_CU(cuLaunchKernel, function, blocks, count, 1, kThreads, 1, 1, 0, stream, arguments, nullptr);
}

}  // namespace

// Where the device reports on the indices of one run: a slot of page-locked memory for each check.
struct Copier::Report {
  std::shared_ptr<Memory> slots;
  std::shared_ptr<Event> written;
  cuda::RawEvent event;
  std::vector<IndexRule> rules;

  volatile int64_t& slot(size_t index) const { return reinterpret_cast<int64_t*>(slots->address)[index]; }
};

namespace {

class DeviceCheck final : public PendingCheck {
 public:
  explicit DeviceCheck(std::shared_ptr<Copier::Report> report) : report_(std::move(report)) {}

  bool endsSoon() override { return endsWithin(kBriefWait); }

  void finish() override {
    if (!endsWithin(kSpin)) {
      while (!report_->written->done()) std::this_thread::sleep_for(kPause);
    }
    for (size_t i = 0; i < report_->rules.size(); ++i) {
      if (const int64_t index = report_->slot(i)) throw report_->rules[i].violatedBy(index);
    }
  }

 private:
  bool endsWithin(Clock::duration time) const {
    for (const auto end = Clock::now() + time; !report_->written->done(); std::this_thread::yield()) {
      if (Clock::now() > end) return false;
    }
    return true;
  }

  std::shared_ptr<Copier::Report> report_;
};

}  // namespace

Copier::Copier(Device& device) : device_(device) {
  cuda::RawModule raw = nullptr;
  GPU_CU(cuModuleLoadDataEx, &raw, kPtx, 0, nullptr, nullptr);
  module_ = Owned<cuda::RawModule>(raw, cuda::api().cuModuleUnload);
  GPU_CU(cuModuleGetFunction, &function_, raw, "copy_tensors");
}

std::shared_ptr<Copier::Report> Copier::idleReport(size_t maxChecks) {
  for (const auto& report : reports_) {
    if (report.use_count() > 1 || !report->written->done()) continue;
    report->rules.clear();
    return report;
  }
  auto slots = device_.allocate(MemoryKind::Staging, maxChecks * sizeof(int64_t));
  const auto written = device_.createEvent({});
  const auto event = reinterpret_cast<cuda::RawEvent>(written->handle());
  return reports_.emplace_back(new Report{std::move(slots), written, event, {}});
}

Copier::Batch::Batch(Copier& copier, Handle stream, size_t maxChecks)
    : copier_(copier), stream_(reinterpret_cast<cuda::RawStream>(stream)), maxChecks_(maxChecks) {}

// After a run has failed, its checks may still write to the report, which must not be reused until then.
Copier::Batch::~Batch() {
  if (report_) cuda::api().cuEventRecord(report_->event, stream_);
}

void Copier::Batch::enqueue(const std::vector<Copy>& copies) {
  std::vector<Job> jobs;
  for (const Copy& copy : copies) {
    if (copy.bytes == 0 || copy.to == copy.from) continue;
    Job& job = jobs.emplace_back(jobFor(copy));
    if (!copy.rule) continue;
    if (!report_) report_ = copier_.idleReport(maxChecks_);
    volatile int64_t& slot = report_->slot(report_->rules.size());
    slot = 0;
    job.report = reinterpret_cast<Address>(&slot);
    report_->rules.push_back(*copy.rule);
  }
  for (size_t first = 0; first < jobs.size(); first += kMaxJobs) {
    launch(copier_.function_, stream_, &jobs[first], std::min(kMaxJobs, jobs.size() - first));
  }
}

std::unique_ptr<PendingCheck> Copier::Batch::seal() {
  if (!report_) return nullptr;
  const auto report = std::move(report_);
  GPU_CU(cuEventRecord, report->event, stream_);
  return std::make_unique<DeviceCheck>(report);
}

}  // namespace gpu::models
