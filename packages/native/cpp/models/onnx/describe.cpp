#include "models/onnx/describe.h"

#include <set>

namespace gpu::models::onnx {
namespace {

void describeType(const Api& api, const TypeInfo* type, Port& port) {
  const TensorInfo* info = nullptr;
  GPU_ONNX(CastTypeInfoToTensorInfo, type, &info);
  if (!info) return;
  const Layout layout = layoutOf(api, info);
  port.type = layout.type;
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
