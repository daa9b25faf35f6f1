// The floor: each benchmark's work done straight on the driver, with blocking waits.
// Usage: floor KERNELS_FILE DEVICE_INDEX DEVICE_NAME. It speaks the protocol of src/harness/peer.ts.
#include <dlfcn.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "measure.h"

void fail(const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  vfprintf(stderr, format, arguments);
  va_end(arguments);
  _Exit(EXIT_FAILURE);  // Without flushing half a reply.
}

void* find_symbol(const char* library, const char* name) {
  void* handle = dlopen(library, RTLD_NOW);
  void* symbol = handle ? dlsym(handle, name) : NULL;
  if (!symbol) fail("%s", dlerror());
  return symbol;
}

static char* read_file(const char* path) {
  FILE* file = fopen(path, "rb");
  if (!file || fseek(file, 0, SEEK_END) != 0) fail("cannot open %s", path);
  size_t bytes = ftell(file);
  char* contents = host_alloc(bytes + 1);
  rewind(file);
  if (fread(contents, 1, bytes, file) != bytes) fail("cannot read %s", path);
  fclose(file);
  return contents;
}

int main(int argc, char** argv) {
  if (argc != 4) fail("usage: %s KERNELS_FILE DEVICE_INDEX DEVICE_NAME\n", argv[0]);
  const char* description = driver_open(atoi(argv[2]), argv[3], read_file(argv[1]));
  printf("{\"result\":\"%s\"}\n", description);

  char line[256];
  while (fflush(stdout) == 0 && fgets(line, sizeof line, stdin)) {
    printf("{\"result\":{");
    if (!serve_launches(line) && !serve_transfers(line)) fail("unknown request: %s", line);
    printf("}}\n");
  }
}
