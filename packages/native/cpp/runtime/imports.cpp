#include "runtime/imports.h"

#include <dlfcn.h>
#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstring>

namespace gpu {
namespace {

ElfW(Xword) dynamicEntry(const link_map& library, ElfW(Sxword) tag) {
  for (const ElfW(Dyn)* entry = library.l_ld; entry->d_tag != DT_NULL; ++entry) {
    if (entry->d_tag == tag) return entry->d_un.d_val;
  }
  return 0;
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
  Dl_info info{};
  link_map* library = nullptr;
  if (!dladdr1(inside, &info, reinterpret_cast<void**>(&library), RTLD_DL_LINKMAP)) return;
  // glibc has already turned these entries into addresses.
  const auto* symbols = reinterpret_cast<const ElfW(Sym)*>(dynamicEntry(*library, DT_SYMTAB));
  const auto* names = reinterpret_cast<const char*>(dynamicEntry(*library, DT_STRTAB));
  const auto* calls = reinterpret_cast<const ElfW(Rela)*>(dynamicEntry(*library, DT_JMPREL));
  const size_t count = dynamicEntry(*library, DT_PLTRELSZ) / sizeof *calls;
  for (size_t i = 0; i < count; ++i) {
    if (std::strcmp(names + symbols[ELF64_R_SYM(calls[i].r_info)].st_name, symbol) == 0) {
      overwrite(library->l_addr + calls[i].r_offset, replacement);
    }
  }
}

}  // namespace gpu
