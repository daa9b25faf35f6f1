// The floor: each benchmark's work done straight on the driver, with blocking waits.
// Usage: floor KERNELS_FILE DEVICE_INDEX DEVICE_NAME. It speaks the protocol of src/harness/peer.ts.
#include <dlfcn.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "driver.h"

enum { MOST_SAMPLES = 10000, FACTOR_A = 2, FACTOR_B = 3 };

static double samples[MOST_SAMPLES];
static void *sum, *a, *b, *state;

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

static void* host_alloc(size_t bytes) {
  void* memory = calloc(bytes, 1);
  if (!memory) fail("out of memory");
  return memory;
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

static double microseconds(clockid_t clock) {
  struct timespec time;
  clock_gettime(clock, &time);
  return time.tv_sec * 1e6 + time.tv_nsec / 1e3;
}

static double now(void) { return microseconds(CLOCK_MONOTONIC); }

static void store(void* to, int value) {
  driver_copy(to, &value, sizeof value);
  driver_finish();
}

static void expect(const void* at, int wanted) {
  int value;
  driver_copy(&value, at, sizeof value);
  driver_finish();
  if (value != wanted) fail("wrong result: %d, not %d", value, wanted);
}

static void* device_word(int value) {
  void* word = driver_alloc(DEVICE_MEMORY, 2 * sizeof value);
  store(word, value);
  return word;
}

// Runs `step` and waits for the stream, `count` times, leaving each time in `samples`.
#define TIME_EACH(count, step)                          \
  do {                                                  \
    if (count > MOST_SAMPLES) fail("too many samples"); \
    for (int sample = 0; sample < count; sample++) {    \
      double start = now();                             \
      step;                                             \
      driver_finish();                                  \
      samples[sample] = now() - start;                  \
    }                                                   \
  } while (0)

// Prints the first `count` samples, divided by `per`, as the metric "time".
static void print_times(int count, int per) {
  printf("\"time\":[");
  for (int i = 0; i < count; i++) printf("%s%.4f", i ? "," : "", samples[i] / per);
  printf("]");
}

static void latency(int count) {
  TIME_EACH(count, driver_launch_empty());
  print_times(count, 1);
}

static void launches(int count, bool with_events) {
  store(sum, 0);
  TIME_EACH(1, for (int i = 0; i < count; i++) driver_launch_accumulate(sum, a, b, with_events));
  expect(sum, count * FACTOR_A * FACTOR_B);
  print_times(1, count);
}

static void replays(int count, int length, bool empty) {
  store(sum, 0);
  driver_begin_capture();
  for (int i = 0; i < length; i++) empty ? driver_launch_empty() : driver_launch_accumulate(sum, a, b, false);
  driver_end_capture();
  TIME_EACH(count, driver_launch_graph());
  expect(sum, empty ? 0 : count * length * FACTOR_A * FACTOR_B);
  print_times(count, 1);
}

static void waits(int count, unsigned ticks) {
  store(state, 0);
  double wall = now(), cpu = microseconds(CLOCK_PROCESS_CPUTIME_ID);
  TIME_EACH(count, driver_launch_spin(state, ticks));
  printf("\"CPU\":%.3f,", 100 * (microseconds(CLOCK_PROCESS_CPUTIME_ID) - cpu) / (now() - wall));
  expect(state, count);
  print_times(count, 1);
}

static void spins(int count, unsigned ticks) {
  store(state, 0);
  TIME_EACH(1, for (int i = 0; i < count; i++) driver_launch_spin(state, ticks));
  expect(state, count);
  print_times(1, count);
}

// One block of each kind of memory, made and filled at first use.
static char* block(const char* kind, size_t bytes) {
  static char *pageable, *locked, *device;
  static size_t size;
  if (!size) {
    size = bytes;
    pageable = host_alloc(size);
    for (size_t i = 0; i < size / sizeof(unsigned); i++) ((unsigned*)pageable)[i] = (i + 1) * 2654435761u;
    driver_copy(locked = driver_alloc(PAGE_LOCKED_MEMORY, size), pageable, size);
    driver_copy(device = driver_alloc(DEVICE_MEMORY, size), pageable, size);
    driver_finish();
  }
  if (bytes != size) fail("every transfer must have the same size");
  return !strcmp(kind, "pageable") ? pageable : !strcmp(kind, "locked") ? locked : device;
}

static void transfers(int count, const char* from_kind, const char* to_kind, size_t bytes) {
  static int stamp;
  char *from = block(from_kind, bytes), *to = block(to_kind, bytes);
  store(from + bytes - sizeof stamp, ++stamp);
  TIME_EACH(count, driver_copy(to, from, bytes));
  expect(to + bytes - sizeof stamp, stamp);
  printf("\"rate\":[");
  for (int i = 0; i < count; i++) printf("%s%.4f", i ? "," : "", bytes / samples[i] / 1e3);
  printf("]");
}

// Runs one request, and prints the members of its result.
static void dispatch(const char* line) {
  int count, length, flag;
  unsigned ticks;
  size_t bytes;
  char from[16], to[16];
  if (sscanf(line, "latency %d", &count) == 1) {
    latency(count);
  } else if (sscanf(line, "launches %d %d", &count, &flag) == 2) {
    launches(count, flag);
  } else if (sscanf(line, "replays %d %d %d", &count, &length, &flag) == 3) {
    replays(count, length, flag);
  } else if (sscanf(line, "waits %d %u", &count, &ticks) == 2) {
    waits(count, ticks);
  } else if (sscanf(line, "spins %d %u", &count, &ticks) == 2) {
    spins(count, ticks);
  } else if (sscanf(line, "transfers %d %15s %15s %zu", &count, from, to, &bytes) == 4) {
    transfers(count, from, to, bytes);
  } else {
    fail("unknown request: %s", line);
  }
}

int main(int argc, char** argv) {
  if (argc != 4) fail("usage: %s KERNELS_FILE DEVICE_INDEX DEVICE_NAME\n", argv[0]);
  const char* description = driver_open(atoi(argv[2]), argv[3], read_file(argv[1]));
  sum = device_word(0);
  state = device_word(0);
  a = device_word(FACTOR_A);
  b = device_word(FACTOR_B);
  printf("{\"result\":\"%s\"}\n", description);

  char line[256];
  while (fflush(stdout) == 0 && fgets(line, sizeof line, stdin)) {
    printf("{\"result\":{");
    dispatch(line);
    printf("}}\n");
  }
}
