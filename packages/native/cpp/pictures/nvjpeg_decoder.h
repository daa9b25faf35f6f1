#pragma once

#include <mutex>

#include "backend.h"
#include "pictures/nvjpeg_api.h"

namespace gpu::pictures {

// One of nvJPEG's back ends on one device. Making and destroying it are slow calls.
struct JpegEngine final : Resource {
  JpegEngine(const std::vector<std::string>& libraries, std::shared_ptr<Device> device, bool isHardware);
  ~JpegEngine() override;

  const Nvjpeg api;
  const std::shared_ptr<Device> device;
  const bool isHardware;
  RawHandle handle = nullptr;
  // A call to the hardware spins until it is over, so the next one sleeps on this.
  std::mutex turn;
};

// The pictures of one call, and where their rows of red, green and blue go.
struct JpegBatch {
  std::vector<const uint8_t*> data;
  std::vector<size_t> sizes;
  std::vector<Image> images;
};

// Buffers that nvJPEG has outgrown. Freeing one waits for all kernels and holds up every launch meanwhile, so
// they are kept until they add up to much.
class Outgrown {
 public:
  void add(void* pointer, bool isPinned);
  // Needs the context.
  void free(size_t unlessUnderBytes = 0);

 private:
  std::vector<std::pair<void*, bool>> buffers_;
  size_t bytes_ = 0;
};

// The working memory of calls. One call's work must end before the next call, and before this is destroyed:
// otherwise the hardware can wait for ever, and soon does on a card that other processes use.
class JpegState final : public Resource {
 public:
  explicit JpegState(std::shared_ptr<JpegEngine> engine) : engine_(std::move(engine)) {}
  ~JpegState() override;

  // Enqueues the decoding, and on the hardware also waits for it, so that streams can share one state there.
  // The status is not 0 if nvJPEG refuses one of the pictures, and so decodes none for sure.
  Status decode(JpegBatch& batch, Handle stream, bool slow);

 private:
  const std::shared_ptr<JpegEngine> engine_;
  RawState state_ = nullptr;
  size_t preparedFor_ = 0;
  Outgrown outgrown_;
};

}  // namespace gpu::pictures
