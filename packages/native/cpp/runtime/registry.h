#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <memory>
#include <typeinfo>
#include <vector>

#include "runtime/error.h"

namespace gpu {

// Anything that JavaScript refers to by number. A resource owns references to whatever it depends on,
// so resources can be released in any order.
struct Resource {
  Resource() = default;
  Resource(const Resource&) = delete;
  Resource& operator=(const Resource&) = delete;
  virtual ~Resource() = default;
};

using Id = uint32_t;

// The resources of one JavaScript thread, each filed under the id of its device. Entries never move, so
// another thread may `get` one for as long as JavaScript leaves it there.
class Registry {
 public:
  // What has no owner, such as a device, is filed under itself.
  Id add(std::shared_ptr<Resource> resource, Id device = 0) {
    Id id = size_;
    if (vacant_.empty()) {
      auto& page = pages_.at(id / kPageSize);
      if (!page) page = std::make_unique<Page>();
      ++size_;
    } else {
      id = vacant_.back();
      vacant_.pop_back();
    }
    entry(id) = {std::move(resource), device ? device : id};
    return id;
  }

  template <class T>
  T& get(Id id) const {
    auto* resource = pages_.at(id / kPageSize) ? as<T>(entry(id).resource.get()) : nullptr;
    if (!resource) throw Error("CLOSED", "The native object is closed");
    return *resource;
  }

  template <class T>
  std::shared_ptr<T> share(Id id) const {
    T& resource = get<T>(id);
    return std::shared_ptr<T>(entry(id).resource, &resource);
  }

  Id deviceOf(Id id) const { return entry(id).device; }

  std::shared_ptr<Resource> take(Id id) {
    get<Resource>(id);
    vacant_.push_back(id);
    return std::move(entry(id).resource);
  }

  std::vector<std::shared_ptr<Resource>> takeAllOf(Id device) {
    std::vector<std::shared_ptr<Resource>> taken;
    for (Id id = 1; id < size_; ++id) {
      if (entry(id).resource && entry(id).device == device) taken.push_back(take(id));
    }
    return taken;
  }

  template <class T, class Visit>
  void forEach(Visit visit) const {
    for (Id id = 1; id < size_; ++id) {
      if (auto* resource = as<T>(entry(id).resource.get())) visit(*resource);
    }
  }

  void clear() {
    for (Id id = 1; id < size_; ++id) entry(id) = {};
  }

 private:
  template <class T>
  static T* as(Resource* resource) {
    // A launch cannot afford dynamic_cast, and most often meets the type that the one before it met.
    static std::atomic<const std::type_info*> known{nullptr};
    if (!resource) return nullptr;
    if (&typeid(*resource) == known.load(std::memory_order_relaxed)) return static_cast<T*>(resource);
    T* cast = dynamic_cast<T*>(resource);
    if (cast) known.store(&typeid(*resource), std::memory_order_relaxed);
    return cast;
  }

  struct Entry {
    std::shared_ptr<Resource> resource;
    Id device = 0;
  };

  static constexpr size_t kPageSize = 4096;
  using Page = std::array<Entry, kPageSize>;

  Entry& entry(Id id) const { return (*pages_[id / kPageSize])[id % kPageSize]; }

  std::array<std::unique_ptr<Page>, 4096> pages_;
  Id size_ = 1;  // No resource has the id 0.
  std::vector<Id> vacant_;
};

}  // namespace gpu
