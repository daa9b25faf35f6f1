#include "runtime/imports.h"

#include <link.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

namespace gpu {
namespace {

// A loaded library's base address and dynamic section.
struct Image {
  uintptr_t base = 0;
  const ElfW(Dyn) * dynamic = nullptr;

  uintptr_t value(long tag) const {
    for (const ElfW(Dyn)* entry = dynamic; entry->d_tag != DT_NULL; ++entry) {
      if (entry->d_tag == tag) return entry->d_un.d_val;
    }
    return 0;
  }

  // glibc turns such entries into addresses as it loads a library. musl leaves them as offsets.
  template <class T>
  const T* table(long tag) const {
    const uintptr_t at = value(tag);
    return reinterpret_cast<const T*>(at < base ? base + at : at);
  }
};

Image imageContaining(const void* address) {
  struct Search {
    uintptr_t address;
    Image found;
  } search{reinterpret_cast<uintptr_t>(address), {}};
  const auto visit = [](dl_phdr_info* library, size_t, void* data) -> int {
    auto& search = *static_cast<Search*>(data);
    Image image{library->dlpi_addr};
    bool contains = false;
    for (int i = 0; i < library->dlpi_phnum; ++i) {
      const auto& segment = library->dlpi_phdr[i];
      const uintptr_t start = image.base + segment.p_vaddr;
      if (segment.p_type == PT_DYNAMIC) image.dynamic = reinterpret_cast<const ElfW(Dyn)*>(start);
      if (segment.p_type == PT_LOAD && search.address - start < segment.p_memsz) contains = true;
    }
    if (contains) search.found = image;
    return contains;
  };
  dl_iterate_phdr(visit, &search);
  return search.found;
}

// The page stays writable, as it is anyway in a library that binds lazily.
void overwrite(uintptr_t slot, void* value) {
  const auto pageSize = static_cast<uintptr_t>(sysconf(_SC_PAGESIZE));
  if (mprotect(reinterpret_cast<void*>(slot - slot % pageSize), pageSize, PROT_READ | PROT_WRITE) == 0) {
    *reinterpret_cast<void**>(slot) = value;
  }
}

}  // namespace

void replaceImport(const void* inside, const char* symbol, void* replacement) {
  const Image image = imageContaining(inside);
  if (!image.dynamic) return;
  const auto* symbols = image.table<ElfW(Sym)>(DT_SYMTAB);
  const auto* names = image.table<char>(DT_STRTAB);
  const auto* calls = image.table<ElfW(Rela)>(DT_JMPREL);
  const size_t count = image.value(DT_PLTRELSZ) / sizeof *calls;
  for (size_t i = 0; i < count; ++i) {
    if (strcmp(names + symbols[ELF64_R_SYM(calls[i].r_info)].st_name, symbol) == 0) {
      overwrite(image.base + calls[i].r_offset, replacement);
    }
  }
}

}  // namespace gpu
