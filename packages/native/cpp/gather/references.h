#pragma once

// How JavaScript holds and describes the loader's native objects.

#include "bindings/bind.h"
#include "gather/convert.h"
#include "gather/io_threads.h"
#include "gather/selection.h"

namespace gpu::gather {

// JavaScript's reference to a resource, which the garbage collector drops if nothing else does.
using Reference = Napi::External<std::shared_ptr<Resource>>;

inline Reference wrap(Napi::Env env, std::shared_ptr<Resource> resource) {
  return Reference::New(env, new std::shared_ptr<Resource>(std::move(resource)),
                        [](Napi::Env, std::shared_ptr<Resource>* held) { delete held; });
}

template <class T>
std::shared_ptr<T> unwrap(Napi::Value reference) {
  auto resource = std::dynamic_pointer_cast<T>(*reference.As<Reference>().Data());
  if (!resource) throw Error("CLOSED", "The data set is closed");
  return resource;
}

inline uint64_t integer(Napi::Object object, const char* name) {
  return object.Get(name).As<Napi::Number>().Int64Value();
}

inline bool flag(Napi::Object object, const char* name) {
  return object.Get(name).As<Napi::Boolean>().Value();
}

inline DType dtypeOf(Napi::Object object) {
  return DType(object.Get("dtype").As<Napi::String>().Utf8Value());
}

Selection toSelection(Napi::Object object);

// Has the I/O threads do the parts, and keeps `pinned` and `held` until they have. `finish` gives the
// promise's value.
Napi::Value runParts(const Call& call, Reference ioThreads, Parts parts, Napi::Object pinned,
                     std::shared_ptr<Memory> held = nullptr, Jobs::Finish finish = {});

void exportIndices(Napi::Object exports);
void exportRegions(Napi::Object exports);
void exportTables(Napi::Object exports);

}  // namespace gpu::gather
