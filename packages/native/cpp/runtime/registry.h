#pragma once

#include <cstdint>
#include <memory>
#include <type_traits>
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

// The resources of one JavaScript thread, each filed under the id of its device.
class Registry {
 public:
  // A device has no owner and is filed under itself.
  Id add(std::shared_ptr<Resource> resource, Id device = 0) {
    Id id = static_cast<Id>(entries_.size());
    if (vacant_.empty()) {
      entries_.emplace_back();
    } else {
      id = vacant_.back();
      vacant_.pop_back();
    }
    entries_[id] = {std::move(resource), device ? device : id};
    return id;
  }

  template <class T>
  T& get(Id id) const {
    auto* resource = id < entries_.size() ? as<T>(entries_[id].resource.get()) : nullptr;
    if (!resource) throw Error("CLOSED", "The native object is closed");
    return *resource;
  }

  template <class T>
  std::shared_ptr<T> share(Id id) const {
    T& resource = get<T>(id);
    return std::shared_ptr<T>(entries_[id].resource, &resource);
  }

  Id deviceOf(Id id) const { return entries_.at(id).device; }

  std::shared_ptr<Resource> take(Id id) {
    get<Resource>(id);
    vacant_.push_back(id);
    return std::move(entries_[id].resource);
  }

  std::vector<std::shared_ptr<Resource>> takeAllOf(Id device) {
    std::vector<std::shared_ptr<Resource>> taken;
    for (Id id = 1; id < entries_.size(); ++id) {
      if (entries_[id].resource && entries_[id].device == device) taken.push_back(take(id));
    }
    return taken;
  }

  template <class T, class Visit>
  void forEach(Visit visit) const {
    for (const auto& entry : entries_) {
      if (auto* resource = as<T>(entry.resource.get())) visit(*resource);
    }
  }

  void clear() { *this = Registry(); }

 private:
  template <class T>
  static T* as(Resource* resource) {
    if constexpr (std::is_final_v<T>) {
      if (resource && &typeid(*resource) == &typeid(T)) return static_cast<T*>(resource);  // The launch path.
    }
    return dynamic_cast<T*>(resource);
  }

  struct Entry {
    std::shared_ptr<Resource> resource;
    Id device = 0;
  };

  std::vector<Entry> entries_ = std::vector<Entry>(1);  // No resource has the id 0.
  std::vector<Id> vacant_;
};

}  // namespace gpu
