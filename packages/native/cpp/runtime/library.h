#pragma once

#include <dlfcn.h>
#include <link.h>

#include <filesystem>
#include <string>
#include <vector>

#include "runtime/error.h"

namespace gpu {

// A driver library, opened at run time. It is never closed: drivers keep threads of their own.
class Library {
 public:
  // Opens the first candidate that loads, or throws `code` with the first one's reason.
  Library(const std::vector<std::string>& candidates, const char* code) : code_(code) {
    std::string reason;
    for (const auto& candidate : candidates) {
      handle_ = dlopen(candidate.c_str(), RTLD_NOW | RTLD_LOCAL);
      if (handle_) return;
      if (reason.empty()) reason = dlerror();
    }
    throw Error(code, reason, "dlopen");
  }

  const link_map& linkMap() const {
    link_map* loaded = nullptr;
    dlinfo(handle_, RTLD_DI_LINKMAP, &loaded);
    return *loaded;
  }

  // The file that was opened, with every link resolved.
  std::string path() const { return std::filesystem::weakly_canonical(linkMap().l_name); }

  template <class Function>
  void find(Function*& entry, const char* symbol) const {
    entry = reinterpret_cast<Function*>(dlsym(handle_, symbol));
  }

  template <class Function>
  void require(Function*& entry, const char* symbol) const {
    find(entry, symbol);
    if (!entry) throw Error(code_, std::string("the library is too old: it has no ") + symbol, "dlsym");
  }

 private:
  void* handle_ = nullptr;
  const char* code_;
};

}  // namespace gpu
