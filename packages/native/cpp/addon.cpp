#include <napi.h>

#include "bindings/bind.h"
#include "gather/gather.h"
#include "models/models.h"
#include "pictures/pictures.h"

namespace {

Napi::Object initialize(Napi::Env env, Napi::Object exports) {
  env.SetInstanceData(new gpu::Instance(env));
  gpu::exportRuntime(exports);
  gpu::exportDevices(exports);
  gpu::exportMemory(exports);
  gpu::exportStreams(exports);
  gpu::exportEvents(exports);
  gpu::exportPrograms(exports);
  gpu::exportCompilers(exports);
  gpu::exportGather(env, exports);
  gpu::exportModels(exports);
  gpu::exportPictures(exports);
  return exports;
}

}  // namespace

NODE_API_MODULE(gpu_streams, initialize)
