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

// The working memory of calls, whose work must end before it is destroyed. On the hybrid back end, one call's
// work must also end before the next call.
class JpegState final : public Resource {
 public:
  explicit JpegState(std::shared_ptr<JpegEngine> engine) : engine_(std::move(engine)) {}
  ~JpegState() override;

  // Enqueues the decoding. False if nvJPEG refuses one of the pictures, and so decodes none for sure.
  bool decode(JpegBatch& batch, Handle stream, bool slow);

 private:
  const std::shared_ptr<JpegEngine> engine_;
  RawState state_ = nullptr;
  size_t preparedFor_ = 0;
};

}  // namespace gpu::pictures
