#include "pictures/pictures.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstring>

#include "gather/references.h"
#include "gather/short_float.h"
#include "pictures/child.h"
#include "pictures/resample.h"
#include "pictures/vips.h"

namespace gpu::pictures {
namespace {

using gather::integer;

Axis toAxis(Napi::Object axis) {
  const auto number = [&](const char* name) { return axis.Get(name).As<Napi::Number>(); };
  return {number("first"), number("count"), number("origin"), number("step"), number("begin"), number("end")};
}

void resamplePicture(const Call&, Napi::Object picture, Napi::Object x, Napi::Object y, Napi::Object shape,
                     Napi::TypedArray target) {
  const ByteSpan pixels = bytesOf(picture.Get("data").As<Napi::TypedArray>());
  const Pixels source{pixels.data, integer(picture, "width"), integer(picture, "height"),
                      integer(picture, "channels")};
  const auto levels = shape.Get("levels").As<Napi::TypedArray>();
  const Form form{integer(shape, "width"),        integer(shape, "height"),
                  integer(shape, "channels"),     gather::flag(shape, "isPlanar"),
                  gather::flag(shape, "isCubic"), int32_t(integer(shape, "background")),
                  bytesOf(levels).data,           levels.ElementSize()};
  const auto [data, size] = bytesOf(target);
  if (source.channels < 3 || pixels.size != source.width * source.height * source.channels ||
      levels.ElementLength() != 256 * form.channels ||
      size != form.width * form.height * form.channels * form.valueBytes) {
    throw std::out_of_range("A picture does not fit its memory");
  }
  resample(source, toAxis(x), toAxis(y), form, data);
}

bool decodePlainJpeg(const Call&, Napi::TypedArray jpeg, int width, int height, Napi::TypedArray pixels) {
  const auto [data, size] = bytesOf(jpeg);
  const ByteSpan target = bytesOf(pixels);
  if (target.size != size_t{3} * width * height) throw std::out_of_range("A picture does not fit its memory");
  return decodeWithVips(data, size, width, height, target.data);
}

int shortFloatBits(const Call&, double value, bool isBrainFloat) {
  return isBrainFloat ? gather::BrainFloat::nearest(value).bits : gather::Half::nearest(value).bits;
}

// The registry closes it, so a worker that is terminated leaves none behind.
struct MemoryFile final : Resource {
  Owned<int> descriptor;
};

Napi::Value createMemoryFile(const Call& call) {
  const int descriptor = memfd_create("gpu-streams pictures", MFD_CLOEXEC);
  if (descriptor < 0) throw Error("DRIVER", std::strerror(errno), "memfd_create");
  auto file = std::make_shared<MemoryFile>();
  file->descriptor = Owned<int>(descriptor, close);
  auto result = Napi::Object::New(call.env);
  result.Set("id", call.registry.add(std::move(file)));
  result.Set("fd", descriptor);
  return result;
}

void closeMemoryFile(const Call& call, Id id) { call.registry.take(id); }

Napi::Value startProcess(const Call& call, std::vector<std::string> arguments,
                         std::vector<std::string> environment, int shared) {
  return call.instance.jobs.compute(
      call.env, [=] { return startChild(arguments, environment, shared); },
      [](Napi::Env env, Owned<int> socket) {
        const int descriptor = fcntl(socket.get(), F_DUPFD_CLOEXEC, 0);
        if (descriptor < 0) throw Error("DRIVER", std::strerror(errno), "spawn");
        return Napi::Value::From(env, descriptor);
      });
}

void keepProcessToCore(const Call&, size_t number) { keepToCore(number); }

}  // namespace
}  // namespace gpu::pictures

void gpu::exportPictures(Napi::Object exports) {
  using namespace pictures;
  exportReading(exports);
  exportNvjpeg(exports);
  GPU_EXPORT(decodePlainJpeg);
  GPU_EXPORT(resamplePicture);
  GPU_EXPORT(shortFloatBits);
  GPU_EXPORT(createMemoryFile);
  GPU_EXPORT(closeMemoryFile);
  GPU_EXPORT(startProcess);
  GPU_EXPORT(keepProcessToCore);
}
