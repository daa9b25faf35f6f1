#include "cuda/chains.h"

#include <algorithm>

#include "cuda/program.h"

namespace gpu::cuda {
namespace {

constexpr size_t kLengths[] = {Stream::kMaxGroup, 32, 16};

bool setNode(RawGraphExec executable, RawGraphNode node, const Stream::Launch& launch) {
  const auto& kernel = *static_cast<CudaKernel*>(launch.kernel);
  LaunchRecord& record = *launch.record;
  void* arguments[LaunchRecord::kMaxArguments];
  kernel.pointAtArguments(record, arguments);
  KernelNode parameters;
  parameters.function = kernel.function;
  std::copy_n(record.grid, 3, parameters.grid);
  std::copy_n(record.block, 3, parameters.block);
  parameters.sharedBytes = record.sharedBytes;
  parameters.arguments = arguments;
  return api().cuGraphExecKernelNodeSetParams_v2(executable, node, &parameters) == kSuccess;
}

}  // namespace

Chains::Chains(Context& context, const Builtins& builtins) {
  uint64_t zero = 0;
  void* arguments[] = {&zero, &zero, &zero, &zero, &zero, &zero, &zero};
  KernelNode placeholder;
  placeholder.function = builtins.copyFunction();
  placeholder.arguments = arguments;
  for (const size_t length : kLengths) {
    Chain& chain = chains_.emplace_back();
    RawGraph graph = nullptr;
    GPU_CU(cuGraphCreate, &graph, 0);
    chain.graph = context.own(graph, api().cuGraphDestroy);
    chain.nodes.resize(length);
    for (size_t i = 0; i < length; ++i) {
      GPU_CU(cuGraphAddKernelNode_v2, &chain.nodes[i], graph, i > 0 ? &chain.nodes[i - 1] : nullptr, i > 0,
             &placeholder);
    }
    RawGraphExec executable = nullptr;
    GPU_CU(cuGraphInstantiateWithFlags, &executable, graph, 0);
    chain.executable = context.own(executable, api().cuGraphExecDestroy);
  }
}

size_t Chains::launch(RawStream stream, const std::vector<Stream::Launch>& launches) noexcept {
  const auto isOrdinary = [](const Stream::Launch& launch) {
    return static_cast<CudaKernel*>(launch.kernel)->ordinary;
  };
  const size_t ordinary = std::find_if_not(launches.begin(), launches.end(), isOrdinary) - launches.begin();
  for (const auto& [graph, executable, nodes] : chains_) {
    if (nodes.size() > ordinary) continue;
    for (size_t i = 0; i < nodes.size(); ++i) {
      if (!setNode(executable.get(), nodes[i], launches[i])) return 0;
    }
    return api().cuGraphLaunch(executable.get(), stream) == kSuccess ? nodes.size() : 0;
  }
  return 0;
}

}  // namespace gpu::cuda
