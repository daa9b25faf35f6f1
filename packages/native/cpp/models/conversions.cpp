#include "models/conversions.h"

namespace gpu::models {
namespace {

int64_t integer(Napi::Object object, const char* key) {
  return object.Get(key).As<Napi::Number>().Int64Value();
}
bool flag(Napi::Object object, const char* key) { return object.Get(key).As<Napi::Boolean>(); }
std::string text(Napi::Object object, const char* key) { return object.Get(key).As<Napi::String>(); }

template <class Convert>
auto listOf(Napi::Object object, const char* key, Convert convert) {
  const auto array = object.Get(key).As<Napi::Array>();
  std::vector<decltype(convert(Napi::Object()))> items;
  for (uint32_t i = 0, length = array.Length(); i < length; ++i) {
    items.push_back(convert(Napi::Object(array.Env(), array.Get(i))));
  }
  return items;
}

Shape shapeOf(Napi::Object object, const char* key) {
  return listOf(object, key, [](Napi::Value size) { return size.As<Napi::Number>().Int64Value(); });
}

std::string_view viewOf(Napi::Value array) {
  const auto [data, size] = bytesOf(array.As<Napi::TypedArray>());
  return {reinterpret_cast<const char*>(data), size};
}

Address addressOf(Napi::Value memory) {
  return memory.IsBigInt() ? toHandle(memory.As<Napi::BigInt>())
                           : reinterpret_cast<Address>(viewOf(memory).data());
}

IndexRule toIndexRule(Napi::Object object) {
  return {text(object, "what"), integer(object, "min"), integer(object, "max"),
          static_cast<uint32_t>(integer(object, "width")), flag(object, "isSigned")};
}

template <class Item>
Napi::Array arrayOf(Napi::Env env, const std::vector<Item>& items) {
  return toArray(env, items, [env](const Item& item) { return Napi::Value::From(env, item); });
}

Napi::Array toJs(Napi::Env env, const std::vector<Port>& ports) {
  return toArray(env, ports, [env](const Port& port) {
    Fields fields(env);
    if (port.shape) fields("shape", arrayOf(env, *port.shape));
    fields("isOptional", port.isOptional);
    return fields("name", port.name)("type", port.type)("axisNames", arrayOf(env, port.axisNames));
  });
}

}  // namespace

Tensors toTensors(const std::vector<Napi::Object>& objects) {
  Tensors tensors;
  for (const auto& object : objects) {
    tensors.push_back({{static_cast<int32_t>(integer(object, "type")), shapeOf(object, "shape")},
                       addressOf(object.Get("pointer")),
                       static_cast<size_t>(integer(object, "bytes")),
                       shapeOf(object, "modelStrides"),
                       static_cast<size_t>(integer(object, "port")),
                       flag(object, "isUpdated")});
  }
  return tensors;
}

Rules toRules(Napi::Object object) {
  const auto toInputRule = [](Napi::Object input) {
    InputRule rule{flag(input, "isChanged"), std::nullopt};
    const Napi::Value indices = input.Get("indices");
    if (!indices.IsUndefined()) rule.indices = toIndexRule(indices.As<Napi::Object>());
    return rule;
  };
  return {listOf(object, "inputs", toInputRule), listOf(object, "computedIndices", toIndexRule),
          flag(object, "mayReplay")};
}

onnx::Source toSource(Napi::Object object) {
  const auto toFile = [](Napi::Object file) { return std::pair(text(file, "name"), text(file, "path")); };
  return {listOf(object, "parts", viewOf), listOf(object, "files", toFile), text(object, "folder"),
          static_cast<int>(integer(object, "threads")), flag(object, "tf32")};
}

Napi::Array toJs(Napi::Env env, const std::vector<Layout>& layouts) {
  return toArray(env, layouts, [env](const Layout& layout) {
    return Fields(env)("type", layout.type)("shape", arrayOf(env, layout.shape));
  });
}

Fields toJs(Napi::Env env, const Description& description) {
  Fields fields(env);
  if (description.hostOperators) fields("hostOperators", arrayOf(env, *description.hostOperators));
  fields("inputs", toJs(env, description.inputs))("outputs", toJs(env, description.outputs));
  return fields("inputTree", description.inputTree)("outputTree", description.outputTree);
}

}  // namespace gpu::models
