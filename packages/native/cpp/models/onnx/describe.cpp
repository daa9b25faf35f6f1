#include "models/onnx/describe.h"

#include <set>

namespace gpu::models::onnx {
namespace {

constexpr int kGpuDevice = 1;

void describeType(const Api& api, const TypeInfo* type, Port& port) {
  const TensorInfo* info = nullptr;
  GPU_ONNX(CastTypeInfoToTensorInfo, type, &info);
  if (!info) return;
  const Layout layout = layoutOf(api, info);
  port.type = layout.type;
  // Without this function, a scalar cannot be told from a tensor of unknown rank.
  const auto hasShape = api.TensorTypeAndShape_HasShape;
  if (hasShape ? hasShape(info) : !layout.shape.empty()) port.shape = layout.shape;
  std::vector<const char*> names(layout.shape.size(), "");
  GPU_ONNX(GetSymbolicDimensions, info, names.data(), names.size());
  port.axisNames.assign(names.begin(), names.end());
}

std::vector<Port> describePorts(const Api& api, const Session* session,
                                decltype(Api::SessionGetInputCount) getCount,
                                decltype(Api::SessionGetInputName) getName,
                                decltype(Api::SessionGetInputTypeInfo) getType) {
  size_t count = 0;
  api.check(getCount(session, &count), "loadModel");
  std::vector<Port> ports;
  std::set<std::string> seen;
  for (size_t i = 0; i < count; ++i) {
    char* name = nullptr;
    api.check(getName(session, i, api.allocator, &name), "loadModel");
    Port port;
    port.name = name;
    GPU_ONNX(AllocatorFree, api.allocator, name);
    describeType(api, api.make(api.ReleaseTypeInfo, "loadModel", getType, session, i).get(), port);
    // A graph may list an output twice, and a binding holds each name once.
    if (seen.insert(port.name).second) ports.push_back(std::move(port));
  }
  return ports;
}

}  // namespace

Layout layoutOf(const Api& api, const TensorInfo* info) {
  Layout layout;
  size_t rank = 0;
  GPU_ONNX(GetTensorElementType, info, &layout.type);
  GPU_ONNX(GetDimensionsCount, info, &rank);
  layout.shape.resize(rank);
  GPU_ONNX(GetDimensions, info, layout.shape.data(), rank);
  return layout;
}

std::optional<std::vector<std::string>> hostOperatorsOf(const Api& api, const Session* session) {
  if (!api.Session_GetEpGraphAssignmentInfo) return std::nullopt;
  const AssignedNodes* const* groups = nullptr;
  size_t groupCount = 0;
  GPU_ONNX(Session_GetEpGraphAssignmentInfo, session, &groups, &groupCount);
  std::vector<std::string> operators;
  for (size_t group = 0; group < groupCount; ++group) {
    const char* name = nullptr;
    GPU_ONNX(EpAssignedSubgraph_GetEpName, groups[group], &name);
    if (std::string_view(name) != "CPUExecutionProvider") continue;
    const AssignedNode* const* nodes = nullptr;
    size_t count = 0;
    GPU_ONNX(EpAssignedSubgraph_GetNodes, groups[group], &nodes, &count);
    for (size_t i = 0; i < count; ++i) {
      GPU_ONNX(EpAssignedNode_GetOperatorType, nodes[i], &name);
      operators.emplace_back(name);
    }
  }
  return operators;
}

std::optional<std::vector<bool>> inputsOnHost(const Api& api, const Session* session) {
  if (!api.SessionGetMemoryInfoForInputs) return std::nullopt;
  size_t count = 0;
  GPU_ONNX(SessionGetInputCount, session, &count);
  std::vector<const MemoryInfo*> places(count);
  if (count > 0) GPU_ONNX(SessionGetMemoryInfoForInputs, session, places.data(), count);
  std::vector<bool> onHost;
  for (const MemoryInfo* place : places) {
    int deviceType = kGpuDevice;  // An input that nothing reads has no place.
    if (place) api.MemoryInfoGetDeviceType(place, &deviceType);
    onHost.push_back(deviceType != kGpuDevice);
  }
  return onHost;
}

Description describe(const Api& api, const Session* session) {
  Description description;
  description.inputs = describePorts(api, session, api.SessionGetInputCount, api.SessionGetInputName,
                                     api.SessionGetInputTypeInfo);
  description.outputs = describePorts(api, session, api.SessionGetOutputCount, api.SessionGetOutputName,
                                      api.SessionGetOutputTypeInfo);
  for (auto& port : describePorts(api, session, api.SessionGetOverridableInitializerCount,
                                  api.SessionGetOverridableInitializerName,
                                  api.SessionGetOverridableInitializerTypeInfo)) {
    port.isOptional = true;
    description.inputs.push_back(std::move(port));
  }
  return description;
}

}  // namespace gpu::models::onnx
