// Replaces getpid in the library that the argument names, and prints what it and this program then get.
#include <dlfcn.h>
#include <stdio.h>
#include <unistd.h>

#include "runtime/imports.h"

static int replacement() { return -7; }

int main(int, char** argv) {
  const auto importedPid = reinterpret_cast<int (*)()>(dlsym(dlopen(argv[1], RTLD_NOW), "imported_pid"));
  gpu::replaceImport(reinterpret_cast<void*>(importedPid), "getpid", reinterpret_cast<void*>(replacement));
  printf("%d %s", importedPid(), getpid() > 0 ? "untouched" : "replaced");
}
