#include "cuda/stream.h"

#include <cstring>

#include "cuda/chains.h"
#include "cuda/event.h"
#include "cuda/program.h"
#include "runtime/driver_gate.h"

namespace gpu::cuda {
namespace {

struct CudaGraph final : Graph {
  void instantiate() override {
    SlowCall loading;
    Context::Current current(*context);
    RawGraphExec raw = nullptr;
    GPU_CU(cuGraphInstantiateWithFlags, &raw, graph.get(), 0);
    executable = context->own(raw, api().cuGraphExecDestroy);
    // Otherwise the first launch would do the upload, on the JavaScript thread.
    GPU_CU(cuGraphUpload, raw, createRawStream(*context, 0, true).get());
  }

  ContextRef context;
  std::shared_ptr<const Builtins> builtins;
  Owned<RawGraph> graph;
  Owned<RawGraphExec> executable;
};

template <class Word>
Word wordOf(const Bytes& pattern) {
  Word word;
  std::memcpy(&word, pattern.data(), sizeof word);
  return word;
}

class CudaStream final : public Stream {
 public:
  CudaStream(ContextRef context, std::shared_ptr<const Builtins> builtins, Owned<RawStream> stream)
      : context_(std::move(context)), builtins_(std::move(builtins)), stream_(std::move(stream)) {}

  StreamInfo info() override {
    if (info_) return *info_;
    Context::Current current(*context_);
    StreamInfo info;
    unsigned flags = 0;
    GPU_CU(cuStreamGetFlags, raw(), &flags);
    GPU_CU(cuStreamGetPriority, raw(), &info.priority);
    info.handle = reinterpret_cast<Handle>(raw());
    info.nonBlocking = flags & kStreamNonBlocking;
    return *(info_ = info);
  }

  bool idle() override {
    Context::Current current(*context_);
    return ready(api().cuStreamQuery(raw()), "cuStreamQuery");
  }

  void finish() noexcept override {
    Context::Current current(*context_);
    api().cuStreamSynchronize(raw());
  }

  void launch(Kernel& kernel, LaunchRecord& record) override {
    Context::Current current(*context_);
    static_cast<CudaKernel&>(kernel).launch(record, raw());
  }

  void copy(Address to, Address from, size_t bytes, bool hostToHost) override {
    Context::Current current(*context_);
    if (hostToHost) return builtins_->copy(raw(), {to, 0, from, 0, bytes, 1});
    GPU_CU(cuMemcpyAsync, to, from, bytes, raw());
  }

  void copy2D(const RowCopy& rows) override {
    Context::Current current(*context_);
    builtins_->copy(raw(), rows);
  }

  void fill(Address to, size_t bytes, const Bytes& pattern) override {
    Context::Current current(*context_);
    switch (pattern.size()) {
      case 1:
        return GPU_CU(cuMemsetD8Async, to, pattern[0], bytes, raw());
      case 2:
        return GPU_CU(cuMemsetD16Async, to, wordOf<uint16_t>(pattern), bytes / 2, raw());
      case 4:
        return GPU_CU(cuMemsetD32Async, to, wordOf<uint32_t>(pattern), bytes / 4, raw());
      default:
        return builtins_->fill(raw(), to, bytes, pattern);
    }
  }

  // Shared memory is host memory here, always mapped on both sides.
  void map(Address, size_t, bool) override {}
  void unmap(Address) override {}

  void record(Event& event) override {
    Context::Current current(*context_);
    GPU_CU(cuEventRecord, CudaEvent::raw(event), raw());
  }

  void wait(Event& event) override {
    Context::Current current(*context_);
    GPU_CU(cuStreamWaitEvent, raw(), CudaEvent::raw(event), 0);
  }

  void notify(Event& event, Wake wake) override {
    Context::Current current(*context_);
    wait(event);
    auto owned = std::make_unique<Wake>(std::move(wake));
    if (context_->wakesByHostFunction) {
      GPU_CU(cuLaunchHostFunc, raw(), wakeAndDelete, owned.get());
    } else {
      // Unlike a host function, this also fires after a fault.
      const auto callback = [](RawStream, Result, void* data) { wakeAndDelete(data); };
      GPU_CU(cuStreamAddCallback, raw(), callback, owned.get(), 0);
    }
    owned.release();
  }

  void prepareGroups() override {
    if (chains_) return;
    SlowCall loading;
    Context::Current current(*context_);
    chains_.emplace(*context_, *builtins_);
  }

  size_t launchGroup(const std::vector<Launch>& launches) noexcept override {
    Context::Current current(*context_);
    return chains_ ? chains_->launch(raw(), launches) : 0;
  }

  void beginCapture() override {
    Context::Current current(*context_);
    GPU_CU(cuStreamBeginCapture_v2, raw(), kCaptureRelaxed);
  }

  std::shared_ptr<Graph> endCapture() override {
    Context::Current current(*context_);
    RawGraph captured = nullptr;
    GPU_CU(cuStreamEndCapture, raw(), &captured);
    auto graph = std::make_shared<CudaGraph>();
    graph->context = context_;
    graph->builtins = builtins_;
    graph->graph = context_->own(captured, api().cuGraphDestroy);
    return graph;
  }

  void launch(Graph& graph) override {
    Context::Current current(*context_);
    GPU_CU(cuGraphLaunch, static_cast<CudaGraph&>(graph).executable.get(), raw());
  }

 private:
  RawStream raw() const { return stream_.get(); }

  ContextRef context_;
  std::shared_ptr<const Builtins> builtins_;
  Owned<RawStream> stream_;
  std::optional<StreamInfo> info_;
  std::optional<Chains> chains_;
};

}  // namespace

Owned<RawStream> createRawStream(Context& context, int priority, bool nonBlocking) {
  RawStream raw = nullptr;
  GPU_CU(cuStreamCreateWithPriority, &raw, nonBlocking ? kStreamNonBlocking : 0, priority);
  return context.own(raw, api().cuStreamDestroy_v2);
}

std::unique_ptr<Stream> makeStream(ContextRef context, std::shared_ptr<const Builtins> builtins,
                                   Owned<RawStream> stream) {
  return std::make_unique<CudaStream>(std::move(context), std::move(builtins), std::move(stream));
}

}  // namespace gpu::cuda
