#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstring>
#include <optional>

#include "gather/references.h"
#include "pictures/jpeg.h"
#include "pictures/pictures.h"
#include "runtime/owned.h"
#include "runtime/parallel_copy.h"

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

Napi::Value fileSizes(const Call& call, Reference ioThreads, std::vector<Napi::Value> files) {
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
  return runParts(call, ioThreads, inParts(sizes->size(), measure), {}, nullptr, finish);
}

// The memory that starts with `array`. Only a mapped buffer may reach past the array's end.
struct Target {
  Target(const Call& call, Napi::TypedArray array, size_t bytes)
      : data(bytesOf(array).data), size(bytes), held(exposedMemory(call.registry, data)) {
    if (size > bytesOf(array).size && !held) throw std::out_of_range("The target reaches past its array");
  }

  uint8_t* place(size_t at, size_t bytes) const {
    if (at + bytes > size) throw std::out_of_range("A picture reaches past its memory");
    return data + at;
  }

  uint8_t* data;
  size_t size;
  std::shared_ptr<Memory> held;
};

// A file, and its numbers among the `places` of src/pictures.ts.
struct Range {
  static constexpr size_t kNumbers = 5;

  Range(Napi::Value file, const double* numbers, const Target& memory)
      : offset(numbers[0]), size(numbers[1]), target(memory.place(numbers[2], size)) {
    if (file.IsNumber()) descriptor = file.As<Napi::Number>();
    if (!file.IsNumber() && !file.IsUndefined()) path = pathOf(file);
    if (numbers[3] > 0) version = {numbers[3], numbers[4]};
  }

  bool read() const {
    if (path.empty()) return descriptor < 0 || readFrom(descriptor);
    const int opened = open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (opened < 0) return false;
    const Owned<int> file(opened, close);
    struct stat status;
    if (version && (fstat(opened, &status) != 0 || version != versionOf(status))) return false;
    return readFrom(opened);
  }

  bool readFrom(int file) const {
    for (size_t done = 0; done < size;) {
      const ssize_t count = pread(file, target + done, size - done, offset + done);
      if (count > 0) done += count;
      if (count == 0 || (count < 0 && errno != EINTR)) return false;
    }
    return true;
  }

  // The inode and time, as Node gives them.
  static std::pair<double, double> versionOf(const struct stat& status) {
    return {status.st_ino, status.st_mtim.tv_sec * 1e3 + status.st_mtim.tv_nsec / 1e6};
  }

  size_t offset;
  size_t size;
  uint8_t* target;
  std::string path;
  int descriptor = -1;
  std::optional<std::pair<double, double>> version;
};

std::vector<Range> toRanges(const std::vector<Napi::Value>& files, Napi::Float64Array places,
                            const Target& target) {
  if (places.ElementLength() != Range::kNumbers * files.size())
    throw std::out_of_range("A file has no place");
  std::vector<Range> ranges;
  for (size_t i = 0; i < files.size(); ++i)
    ranges.emplace_back(files[i], places.Data() + Range::kNumbers * i, target);
  return ranges;
}

Napi::Value readPictures(const Call& call, Reference ioThreads, std::vector<Napi::Value> files,
                         Napi::Float64Array places, Napi::TypedArray array, size_t bytes) {
  const Target target(call, array, bytes);
  const auto surveys = std::make_shared<std::vector<Survey>>(files.size());
  const auto work = [surveys, ranges = toRanges(files, places, target)](size_t i) {
    if (ranges[i].read()) (*surveys)[i] = survey(ranges[i].target, ranges[i].size);
  };
  const auto finish = [surveys](Napi::Env env) { return toJs(env, *surveys); };
  return runParts(call, ioThreads, inParts(files.size(), work), array, target.held, finish);
}

Napi::Value readRanges(const Call& call, Reference ioThreads, std::vector<Napi::Value> files,
                       Napi::Float64Array places, Napi::TypedArray array, size_t bytes) {
  const Target target(call, array, bytes);
  const auto work = [ranges = toRanges(files, places, target)](size_t i) {
    if (!ranges[i].read()) throw std::runtime_error("Cannot read a decoded picture");
  };
  return runParts(call, ioThreads, inParts(files.size(), work), array, target.held);
}

uint8_t* toPointer(double address) { return reinterpret_cast<uint8_t*>(static_cast<uintptr_t>(address)); }

void placeArrays(const Call&, std::vector<Napi::TypedArray> arrays, std::vector<double> addresses,
                 unsigned threads) {
  std::vector<HostCopy> copies;
  for (size_t i = 0; i < arrays.size(); ++i) {
    const auto [data, size] = bytesOf(arrays[i]);
    copies.push_back({toPointer(addresses.at(i)), data, size});
  }
  copyInParallel(copies, threads);
}

Napi::Value surveyPlaced(const Call& call, double address, size_t size) {
  return toJs(call.env, {survey(toPointer(address), size)});
}

Napi::Value surveyPicture(const Call& call, Napi::TypedArray bytes) {
  const auto [data, size] = bytesOf(bytes);
  return toJs(call.env, {survey(data, size)});
}

}  // namespace

void exportReading(Napi::Object exports) {
  GPU_EXPORT(fileSizes);
  GPU_EXPORT(readPictures);
  GPU_EXPORT(readRanges);
  GPU_EXPORT(placeArrays);
  GPU_EXPORT(surveyPlaced);
  GPU_EXPORT(surveyPicture);
}

}  // namespace gpu::pictures
