#pragma once

// Exports a plain C++ function, converting its arguments and result by their types. The functions are
// described for their callers in src/addon.ts.

#include <napi.h>

#include <type_traits>
#include <utility>

#include "runtime/instance.h"

namespace gpu {

// The first parameter of every bound function.
struct Call {
  Napi::Env env;
  Instance& instance;
  Registry& registry;
};

void exportRuntime(Napi::Object exports);
void exportDevices(Napi::Object exports);
void exportFiles(Napi::Object exports);
void exportMemory(Napi::Object exports);
void exportStreams(Napi::Object exports);
void exportSubmission(Napi::Object exports);
void exportEvents(Napi::Object exports);
void exportPrograms(Napi::Object exports);
void exportCompilers(Napi::Object exports);

// The memory behind the mapped array that holds `address`, or null. Sharing it keeps the pages there.
std::shared_ptr<Memory> exposedMemory(const Registry& registry, const void* address);

// Builds a plain object, field by field.
class Fields {
 public:
  explicit Fields(Napi::Env env) : object_(Napi::Object::New(env)) {}

  template <class T>
  Fields& operator()(const char* name, const T& value) {
    object_.Set(name, value);
    return *this;
  }
  operator Napi::Value() const { return object_; }

 private:
  Napi::Object object_;
};

template <class Items, class Convert>
Napi::Array toArray(Napi::Env env, const Items& items, Convert convert) {
  auto array = Napi::Array::New(env);
  uint32_t index = 0;
  for (const auto& item : items) array.Set(index++, Napi::Value(convert(item)));
  return array;
}

inline Napi::Array toArray(Napi::Env env, const size_t (&sizes)[3]) {
  return toArray(env, sizes, [env](size_t size) { return Napi::Value::From(env, size); });
}

inline Napi::Value toUint8Array(Napi::Env env, const Bytes& bytes) {
  auto array = Napi::Uint8Array::New(env, bytes.size());
  std::copy(bytes.begin(), bytes.end(), array.Data());
  return array;
}

struct ByteSpan {
  uint8_t* data;
  size_t size;
};

// Unlike Napi::ArrayBuffer, this works for an array over a SharedArrayBuffer.
inline ByteSpan bytesOf(Napi::TypedArray array) {
  // Node-API 8 has no name for Float16Array. Some versions of Node give it the next number, and others none.
  constexpr auto kFloat16 = static_cast<napi_typedarray_type>(napi_biguint64_array + 1);
  auto type = kFloat16;
  void* data = nullptr;
  if (napi_get_typedarray_info(array.Env(), array, &type, nullptr, &data, nullptr, nullptr) != napi_ok) {
    throw Napi::Error::New(array.Env());
  }
  return {static_cast<uint8_t*>(data), type == kFloat16 ? 2 * array.ElementLength() : array.ByteLength()};
}

namespace detail {

template <class T>
decltype(auto) fromJs(const Call& call, Napi::Value value) {
  if constexpr (std::is_base_of_v<Resource, T>) {
    return call.registry.get<T>(value.As<Napi::Number>().Uint32Value());
  } else if constexpr (std::is_base_of_v<Napi::Value, T>) {
    return value.As<T>();
  } else if constexpr (std::is_same_v<T, bool>) {
    return value.As<Napi::Boolean>().Value();
  } else if constexpr (std::is_same_v<T, double>) {
    return value.As<Napi::Number>().DoubleValue();
  } else if constexpr (std::is_integral_v<T> || std::is_enum_v<T>) {
    return static_cast<T>(value.As<Napi::Number>().Int64Value());
  } else if constexpr (std::is_same_v<T, std::string>) {
    return value.As<Napi::String>().Utf8Value();
  } else if constexpr (std::is_same_v<T, Bytes>) {
    const auto [data, size] = bytesOf(value.As<Napi::TypedArray>());
    return Bytes(data, data + size);
  } else {
    T items;
    const auto array = value.As<Napi::Array>();
    for (uint32_t i = 0; i < array.Length(); ++i) {
      items.push_back(fromJs<typename T::value_type>(call, array.Get(i)));
    }
    return items;
  }
}

template <class Result, class... Args, size_t... I>
napi_value invoke(Result (*function)(const Call&, Args...), const Call& call,
                  [[maybe_unused]] const napi_value* values, std::index_sequence<I...>) {
  const auto run = [&] { return function(call, fromJs<std::decay_t<Args>>(call, {call.env, values[I]})...); };
  if constexpr (std::is_void_v<Result>) {
    run();
    return nullptr;
  } else {
    return Napi::Value::From(call.env, run());
  }
}

template <class Result, class... Args>
constexpr size_t arity(Result (*)(const Call&, Args...)) {
  return sizeof...(Args);
}

// A launch makes several of these calls, so this leaves out Napi::CallbackInfo and its cost.
template <auto function>
napi_value trampoline(napi_env env, napi_callback_info info) {
  constexpr size_t kArity = arity(function);
  napi_value values[kArity + 1];
  size_t count = kArity;
  void* data = nullptr;
  napi_get_cb_info(env, info, &count, values, nullptr, &data);
  auto& instance = *static_cast<Instance*>(data);
  const Submitter::Ordered ordered(instance.submitter);
  return Napi::details::WrapCallback(env, [&]() -> napi_value {
    try {
      return invoke(function, {env, instance, instance.registry}, values, std::make_index_sequence<kArity>());
    } catch (...) {
      throw instance.currentError(env);
    }
  });
}

}  // namespace detail

template <auto function>
void bind(Napi::Object exports, const char* name) {
  const Napi::Env env = exports.Env();
  napi_value value = nullptr;
  napi_create_function(env, name, NAPI_AUTO_LENGTH, detail::trampoline<function>, &Instance::of(env), &value);
  exports.Set(name, value);
}

inline Handle toHandle(Napi::BigInt value) {
  bool lossless = false;
  return value.Uint64Value(&lossless);
}

// A second owner would destroy the object under the first.
inline void refuseSameHandle(Handle held, Handle adopted) {
  if (held == adopted) throw unsupported("This handle is already in use here, so it can only be borrowed");
}

}  // namespace gpu

#define GPU_EXPORT(name) gpu::bind<name>(exports, #name)
