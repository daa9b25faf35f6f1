#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstring>

#include "gather/references.h"
#include "pictures/jpeg.h"
#include "pictures/pictures.h"
#include "runtime/owned.h"

namespace gpu::pictures {
namespace {

using gather::Reference;
using gather::runParts;

std::string pathOf(Napi::Value value) {
  if (value.IsString()) return value.As<Napi::String>();
  const auto [data, size] = bytesOf(value.As<Napi::TypedArray>());
  return std::string(data, data + size);
}

template <class T>
Napi::Value toTypedArray(Napi::Env env, const void* values, size_t count) {
  auto array = Napi::TypedArrayOf<T>::New(env, count);
  if (count > 0) std::memcpy(array.Data(), values, count * sizeof(T));
  return array;
}

Napi::Value toJs(Napi::Env env, const std::vector<Survey>& surveys) {
  return toTypedArray<int32_t>(env, surveys.data(), surveys.size() * sizeof(Survey) / sizeof(int32_t));
}

// Deals `count` pictures into parts of a few.
gather::Parts inParts(size_t count, std::function<void(size_t)> work) {
  constexpr size_t kPart = 16;
  return {(count + kPart - 1) / kPart, [count, work = std::move(work)](size_t part) {
            for (size_t i = part * kPart; i < std::min(count, (part + 1) * kPart); ++i) work(i);
          }};
}

Napi::Value fileSizes(const Call& call, Reference crew, std::vector<Napi::Value> files) {
  std::vector<std::string> paths;
  for (const auto& file : files) paths.push_back(pathOf(file));
  const auto sizes = std::make_shared<std::vector<double>>(paths.size());
  const auto measure = [sizes, paths = std::move(paths)](size_t i) {
    struct stat status;
    (*sizes)[i] = stat(paths[i].c_str(), &status) == 0 && S_ISREG(status.st_mode) ? status.st_size : 0;
  };
  const auto finish = [sizes](Napi::Env env) {
    return toTypedArray<double>(env, sizes->data(), sizes->size());
  };
  return runParts(call, crew, inParts(sizes->size(), measure), {}, nullptr, finish);
}

struct Piece {
  std::string path;
  size_t offset;
  size_t size;
  uint8_t* target;
};

bool read(const Piece& piece) {
  const int descriptor = open(piece.path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (descriptor < 0) return false;
  const Owned<int> file(descriptor, close);
  for (size_t done = 0; done < piece.size;) {
    const ssize_t count = pread(descriptor, piece.target + done, piece.size - done, piece.offset + done);
    if (count > 0) done += count;
    if (count == 0 || (count < 0 && errno != EINTR)) return false;
  }
  return true;
}

Napi::Value readPictures(const Call& call, Reference crew, Napi::Value from, Napi::Float64Array places,
                         Napi::TypedArray target, size_t targetBytes) {
  const auto [data, size] = bytesOf(target);
  const auto held = exposedMemory(call.registry, data);
  if (targetBytes > size && !held) throw std::out_of_range("The target reaches past its array");
  const bool isInMemory = from.IsTypedArray();
  const ByteSpan memory = isInMemory ? bytesOf(from.As<Napi::TypedArray>()) : ByteSpan{};
  std::vector<Piece> pieces;
  for (uint32_t i = 0; i < places.ElementLength() / 3; ++i) {
    const size_t offset = places[3 * i], bytes = places[3 * i + 1], at = places[3 * i + 2];
    if (at + bytes > targetBytes || (isInMemory && offset + bytes > memory.size)) {
      throw std::out_of_range("A picture reaches past its memory");
    }
    pieces.push_back({isInMemory ? "" : pathOf(from.As<Napi::Array>().Get(i)), offset, bytes, data + at});
  }
  const auto surveys = std::make_shared<std::vector<Survey>>(pieces.size());
  const auto work = [=, pieces = std::move(pieces)](size_t i) {
    const Piece& piece = pieces[i];
    if (isInMemory) std::copy_n(memory.data + piece.offset, piece.size, piece.target);
    if (isInMemory || read(piece)) (*surveys)[i] = survey(piece.target, piece.size);
  };
  const Napi::Value pinned = Fields(call.env)("from", from)("target", target);
  const auto finish = [surveys](Napi::Env env) { return toJs(env, *surveys); };
  return runParts(call, crew, inParts(surveys->size(), work), pinned.As<Napi::Object>(), held, finish);
}

Napi::Value surveyPicture(const Call& call, Napi::TypedArray bytes) {
  const auto [data, size] = bytesOf(bytes);
  return toJs(call.env, {survey(data, size)});
}

}  // namespace

void exportReading(Napi::Object exports) {
  GPU_EXPORT(fileSizes);
  GPU_EXPORT(readPictures);
  GPU_EXPORT(surveyPicture);
}

}  // namespace gpu::pictures
