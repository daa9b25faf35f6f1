#include "models/error_capture.h"

#include <iostream>
#include <utility>

namespace gpu::models {
namespace {

thread_local std::string* captured = nullptr;

// Stands in front of std::cerr's own buffer. It holds no text, so any number of threads may use it.
class Switch final : public std::streambuf {
 public:
  Switch() : original_(std::cerr.rdbuf()) { std::cerr.rdbuf(this); }

 protected:
  std::streamsize xsputn(const char* text, std::streamsize size) override {
    if (!captured) return original_->sputn(text, size);
    captured->append(text, static_cast<size_t>(size));
    return size;
  }

  int_type overflow(int_type character) override {
    if (character == traits_type::eof()) return traits_type::not_eof(character);
    const char byte = traits_type::to_char_type(character);
    return xsputn(&byte, 1) == 1 ? character : traits_type::eof();
  }

  int sync() override { return original_->pubsync(); }

 private:
  std::streambuf* original_;
};

}  // namespace

ErrorCapture::ErrorCapture() : outer_(std::exchange(captured, &text_)) {
  [[maybe_unused]] static auto* installed = new Switch;  // Never destroyed: std::cerr is used until the end.
}

ErrorCapture::~ErrorCapture() {
  captured = outer_;
  if (!text_.empty()) std::cerr << text_;
}

std::string ErrorCapture::take() { return captured ? std::exchange(*captured, {}) : std::string(); }

}  // namespace gpu::models
