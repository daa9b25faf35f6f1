#pragma once

#include "cuda/api.h"
#include "models/executor.h"
#include "runtime/owned.h"

namespace gpu::models {

// A copy on the device. With a rule, an index that is out of range is reported, and is copied as 0, so that
// the model's kernels stay within their tables.
struct Copy {
  // 0 to check alone.
  Address to;
  Address from;
  size_t bytes;
  const IndexRule* rule = nullptr;
};

// Makes all of a run's copies with one launch, since each call of the driver costs a small run 2% of its
// time.
class Copier {
 public:
  // Slow.
  explicit Copier(Device& device);

  struct Report;

  // The copies of one run.
  class Batch {
   public:
    Batch(Copier& copier, Handle stream, size_t maxChecks);
    ~Batch();

    void enqueue(const std::vector<Copy>& copies);
    // Ends the checks. Null if there were none.
    std::unique_ptr<PendingCheck> seal();

   private:
    Copier& copier_;
    cuda::RawStream stream_;
    size_t maxChecks_;
    std::shared_ptr<Report> report_;
  };

 private:
  std::shared_ptr<Report> idleReport(size_t maxChecks);

  Device& device_;
  Owned<cuda::RawModule> module_;
  cuda::RawFunction function_ = nullptr;
  std::vector<std::shared_ptr<Report>> reports_;
};

}  // namespace gpu::models
