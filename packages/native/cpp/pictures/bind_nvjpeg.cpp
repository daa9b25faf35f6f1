#include "bindings/bind.h"
#include "pictures/nvjpeg_decoder.h"
#include "pictures/pictures.h"

namespace gpu::pictures {
namespace {

Napi::Value findNvjpeg(const Call& call, std::vector<std::string> libraries) {
  return call.instance.jobs.compute(
      call.env, [libraries] { return Nvjpeg(libraries); },
      [](Napi::Env env, const Nvjpeg& api) { return Fields(env)("path", api.path)("version", api.version); });
}

Napi::Value openJpegEngine(const Call& call, Id id, std::vector<std::string> libraries, bool isHardware) {
  return call.instance.jobs.compute(
      call.env,
      [=, device = call.registry.share<Device>(id)] {
        return std::make_shared<JpegEngine>(libraries, device, isHardware);
      },
      [id](Napi::Env env, std::shared_ptr<JpegEngine> engine) {
        return Napi::Value::From(env, Instance::of(env).registry.add(std::move(engine), id));
      });
}

Id createJpegState(const Call& call, Id engine) {
  const auto state = std::make_shared<JpegState>(call.registry.share<JpegEngine>(engine));
  return call.registry.add(state, call.registry.deviceOf(engine));
}

Napi::Value decodeJpegs(const Call& call, Id id, Napi::BigInt stream, Napi::Float64Array pictures,
                        bool slow) {
  const auto address = [](double value) { return reinterpret_cast<uint8_t*>(static_cast<uintptr_t>(value)); };
  JpegBatch batch;
  for (size_t i = 0; i + 4 <= pictures.ElementLength(); i += 4) {
    batch.data.push_back(address(pictures[i]));
    batch.sizes.push_back(pictures[i + 1]);
    batch.images.push_back({{address(pictures[i + 2])}, {static_cast<size_t>(pictures[i + 3])}});
  }
  const auto status = std::make_shared<Status>();
  auto work = [=, state = call.registry.share<JpegState>(id), stream = toHandle(stream),
               batch = std::move(batch)]() mutable { *status = state->decode(batch, stream, slow); };
  const auto finish = [status](Napi::Env env) { return Napi::Number::New(env, *status); };
  return call.instance.jobs.run(call.env, std::move(work), finish, {}, postToWaitingPool);
}

Napi::Value releaseJpegState(const Call& call, Id id) {
  return call.instance.jobs.run(call.env, [state = call.registry.take(id)]() mutable {
    SlowCall freeing;
    state.reset();
  });
}

}  // namespace

void exportNvjpeg(Napi::Object exports) {
  GPU_EXPORT(findNvjpeg);
  GPU_EXPORT(openJpegEngine);
  GPU_EXPORT(createJpegState);
  GPU_EXPORT(decodeJpegs);
  GPU_EXPORT(releaseJpegState);
}

}  // namespace gpu::pictures
