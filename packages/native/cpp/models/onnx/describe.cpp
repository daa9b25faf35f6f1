#include "models/onnx/describe.h"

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

std::vector<Port> describePorts(const Api& api, const Session* session, bool inputs) {
  const auto getCount = inputs ? api.SessionGetInputCount : api.SessionGetOutputCount;
  const auto getName = inputs ? api.SessionGetInputName : api.SessionGetOutputName;
  const auto getType = inputs ? api.SessionGetInputTypeInfo : api.SessionGetOutputTypeInfo;
  size_t count = 0;
  api.check(getCount(session, &count), "loadModel");
  std::vector<Port> ports(count);
  for (size_t i = 0; i < count; ++i) {
    char* name = nullptr;
    api.check(getName(session, i, api.allocator, &name), "loadModel");
    ports[i].name = name;
    GPU_ONNX(AllocatorFree, api.allocator, name);
    describeType(api, api.make(api.ReleaseTypeInfo, "loadModel", getType, session, i).get(), ports[i]);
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
  description.inputs = describePorts(api, session, true);
  description.outputs = describePorts(api, session, false);
  return description;
}

}  // namespace gpu::models::onnx
