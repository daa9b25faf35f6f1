// The benchmarks of the transfers and overlap suites.
#include <string.h>

#include "measure.h"

enum { BLOCK_THREADS = 256 };

static unsigned pattern_at(size_t index) { return (index + 1) * 2654435761u; }

// One block of each kind of memory, filled with the pattern. They are replaced when larger ones are needed.
static char* block(const char* kind, size_t bytes) {
  static char *pageable, *locked, *device;
  static size_t size;
  if (bytes > size) {
    size = bytes;
    pageable = host_alloc(size);
    for (size_t i = 0; i < size / sizeof(unsigned); i++) ((unsigned*)pageable)[i] = pattern_at(i);
    driver_copy(locked = driver_alloc(PAGE_LOCKED_MEMORY, size), pageable, size);
    driver_copy(device = driver_alloc(DEVICE_MEMORY, size), pageable, size);
    driver_finish();
  }
  return !strcmp(kind, "pageable") ? pageable : !strcmp(kind, "locked") ? locked : device;
}

static void transfers(int count, const char* from_kind, const char* to_kind, size_t bytes) {
  static unsigned stamp;
  char *from = block(from_kind, bytes), *to = block(to_kind, bytes);
  store(from + bytes - sizeof stamp, ++stamp);
  const Clocks start = read_clocks();
  for (int i = 0; i < count; i++) {
    driver_copy(to, from, bytes);
    driver_finish();
  }
  printf(",\"rate\":%.4f", count * bytes / print_cpu(start).wall / 1e3);
  expect(to + bytes - sizeof stamp, stamp);
}

static unsigned scrambled(unsigned x, unsigned rounds) {
  for (unsigned round = 0; round < rounds; round++) x = (x ^ (x >> 7)) * 2654435761u;
  return x;
}

// Uploads, scrambles and downloads each chunk on the next stream. Everything is queued at once.
static void pipeline(unsigned chunks, int streams, size_t bytes, unsigned rounds) {
  static unsigned *work[STREAM_COUNT], *output[STREAM_COUNT];
  static size_t size;
  const unsigned* input = (unsigned*)block("locked", bytes);
  unsigned length = bytes / sizeof *input;
  for (int slot = 0; slot < STREAM_COUNT; slot++) {
    if (bytes > size) {
      work[slot] = driver_alloc(DEVICE_MEMORY, bytes);
      output[slot] = driver_alloc(PAGE_LOCKED_MEMORY, bytes);
    }
    store(&output[slot][length - 1], 0);
  }
  if (bytes > size) size = bytes;

  const Clocks start = read_clocks();
  for (unsigned chunk = 0; chunk < chunks; chunk++) {
    const int slot = chunk % streams;
    driver_use_stream(slot);
    driver_copy(work[slot], input, bytes);
    driver_launch(SCRAMBLE, length / BLOCK_THREADS, BLOCK_THREADS,
                  (void*[]){&work[slot], &length, &chunk, &rounds});
    driver_copy(output[slot], work[slot], bytes);
  }
  for (int slot = streams - 1; slot >= 0; slot--) {
    driver_use_stream(slot);
    driver_sleep();
  }
  printf(",\"time\":%.4f", print_cpu(start).wall / 1e3);
  for (unsigned chunk = chunks - streams; chunk < chunks; chunk++) {
    expect(&output[chunk % streams][length - 1], scrambled(pattern_at(length - 1) + chunk, rounds));
  }
}

bool serve_transfers(const char* request) {
  int count, streams;
  unsigned rounds;
  size_t bytes;
  char from[16], to[16];
  if (sscanf(request, "transfers %d %15s %15s %zu", &count, from, to, &bytes) == 4) {
    transfers(count, from, to, bytes);
  } else if (sscanf(request, "pipeline %d %d %zu %u", &count, &streams, &bytes, &rounds) == 4) {
    pipeline(count, streams, bytes, rounds);
  } else {
    return false;
  }
  return true;
}
