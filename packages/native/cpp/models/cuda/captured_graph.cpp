#include "models/cuda/captured_graph.h"

#include <cstring>

namespace gpu::models {
namespace {

using namespace cuda;

Owned<RawGraph> capture(RawStream stream, const std::function<void()>& work) {
  RawGraph graph = nullptr;
  GPU_CU(cuStreamBeginCapture_v2, stream, kCaptureRelaxed);
  try {
    work();
  } catch (...) {
    if (api().cuStreamEndCapture(stream, &graph) == kSuccess) api().cuGraphDestroy(graph);
    throw;
  }
  GPU_CU(cuStreamEndCapture, stream, &graph);
  return Owned<RawGraph>(graph, api().cuGraphDestroy);
}

std::vector<RawGraphNode> nodesOf(RawGraph graph) {
  size_t count = 0;
  GPU_CU(cuGraphGetNodes, graph, nullptr, &count);
  std::vector<RawGraphNode> nodes(count);
  if (count > 0) GPU_CU(cuGraphGetNodes, graph, nodes.data(), &count);
  return nodes;
}

Address addressOf(const CopyNode::Side& side) {
  return side.memoryType == kMemoryTypeHost ? reinterpret_cast<Address>(side.host) : side.device;
}

// 0 for ordinary host memory.
int memoryTypeOf(Address address) {
  int type = 0;
  return api().cuPointerGetAttribute(&type, kPointerMemoryType, address) == kSuccess ? type : 0;
}

}  // namespace

CapturedGraph::CapturedGraph(Handle stream, const Runner& runner, const std::function<void()>& work) {
  const auto graph = capture(reinterpret_cast<RawStream>(stream), work);
  bool hasUploads = false;
  for (RawGraphNode node : nodesOf(graph.get())) {
    int type = 0;
    GPU_CU(cuGraphNodeGetType, node, &type);
    if (type == kKernelNode) {
      noteArguments(node);
    } else if (type == kCopyNode) {
      hasUploads |= noteCopy(node);
    } else if (type == kHostNode && runner.releasesUploadsLast) {
      // Each launch reads that memory again, so it is freed once, with the graph.
      HostNode release{};
      GPU_CU(cuGraphHostNodeGetParams, node, &release);
      uploads_.emplace_back(release.data, release.function);
      GPU_CU(cuGraphDestroyNode, node);
    } else if (type != kFillNode && type != kEmptyNode && type != kAllocateNode && type != kFreeNode) {
      throw unsupported("The model does work on the host");
    }
  }
  if (hasUploads && uploads_.empty()) throw unsupported("The model uploads memory that it does not keep");

  RawGraphExec executable = nullptr;
  GPU_CU(cuGraphInstantiateWithFlags, &executable, graph.get(), 0);
  executable_ = Owned<RawGraphExec>(executable, api().cuGraphExecDestroy);
}

void CapturedGraph::launch(Handle stream) const {
  GPU_CU(cuGraphLaunch, executable_.get(), reinterpret_cast<RawStream>(stream));
}

void CapturedGraph::noteArguments(RawGraphNode node) {
  const auto note = [this](const void* bytes, size_t size) {
    for (size_t at = 0; at + sizeof(Address) <= size; at += sizeof(Address)) {
      Address word = 0;
      std::memcpy(&word, static_cast<const char*>(bytes) + at, sizeof word);
      if (word >> 32 != 0 && word >> 57 == 0) possibleAddresses.insert(word);
    }
  };
  KernelNode launch;
  GPU_CU(cuGraphKernelNodeGetParams_v2, node, &launch);
  for (size_t i = 0, offset = 0, size = 0; launch.arguments; ++i) {
    const Result result = launch.function ? api().cuFuncGetParamInfo(launch.function, i, &offset, &size)
                                          : api().cuKernelGetParamInfo(launch.kernel, i, &offset, &size);
    if (result != kSuccess) return;  // There are no more parameters.
    note(launch.arguments[i], size);
  }
  const void* block = nullptr;
  size_t size = 0;
  for (void** entry = launch.extra; entry && *entry; entry += 2) {
    const auto key = reinterpret_cast<intptr_t>(entry[0]);
    if (key == kArgumentBlock) block = entry[1];
    if (key == kArgumentBlockSize) size = *static_cast<size_t*>(entry[1]);
  }
  if (block) note(block, size);
}

bool CapturedGraph::noteCopy(RawGraphNode node) {
  CopyNode copy{};
  GPU_CU(cuGraphMemcpyNodeGetParams, node, &copy);
  const Address from = addressOf(copy.from), to = addressOf(copy.to);
  if (memoryTypeOf(to) != kMemoryTypeDevice || memoryTypeOf(from) == 0) {
    throw unsupported("The model exchanges data with the host");
  }
  possibleAddresses.insert({from, to});
  return memoryTypeOf(from) == kMemoryTypeHost;
}

}  // namespace gpu::models
