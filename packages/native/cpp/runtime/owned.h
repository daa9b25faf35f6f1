#pragma once

#include <functional>
#include <utility>

namespace gpu {

// A driver handle and the call that gives it back. A borrowed handle has no such call.
template <class Handle>
class Owned {
 public:
  Owned() = default;
  explicit Owned(Handle handle, std::function<void(Handle)> release = {})
      : handle_(handle), release_(std::move(release)) {}
  Owned(Owned&& other) noexcept { swap(other); }
  Owned& operator=(Owned other) noexcept {
    swap(other);
    return *this;
  }
  ~Owned() {
    if (release_) release_(handle_);
  }

  Handle get() const { return handle_; }

 private:
  void swap(Owned& other) noexcept {
    std::swap(handle_, other.handle_);
    release_.swap(other.release_);
  }

  Handle handle_{};
  std::function<void(Handle)> release_;
};

}  // namespace gpu
