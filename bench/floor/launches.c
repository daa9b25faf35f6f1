// The benchmarks of the launch and waits suites.
#include <string.h>

#include "measure.h"

enum { FACTOR_A = 2, FACTOR_B = 3 };

static void *sum, *a, *b;

static void* device_words(unsigned first) {
  void* words = driver_alloc(DEVICE_MEMORY, 2 * sizeof first);
  store(words, first);
  return words;
}

static void reset(void) {
  if (!sum) sum = device_words(0), a = device_words(FACTOR_A), b = device_words(FACTOR_B);
  store(sum, 0);
}

static void launch_empty(void) { driver_launch(EMPTY, 1, 1, NULL); }
static void launch_spin(unsigned ticks) { driver_launch(SPIN, 1, 1, (void*[]){&sum, &ticks}); }
static void launch_plain(Kernel kernel, void** arguments) { driver_launch(kernel, 1, 1, arguments); }

static void (*wait_named(const char* name))(void) {
  return strcmp(name, "sleeping") ? driver_finish : driver_sleep;
}

static void latency(int count, void (*wait)(void)) { TIME_EACH(count, launch_empty(), wait); }

static void steps(unsigned count, const char* way) {
  void (*launch)(Kernel, void**) = !strcmp(way, "folded")   ? driver_fold_launch
                                   : !strcmp(way, "events") ? driver_launch_with_event
                                                            : launch_plain;
  reset();
  const Clocks start = read_clocks();
  for (unsigned k = 0; k < count; k++) launch(k % 2 ? STEP_XOR : STEP_ADD, (void*[]){&sum, &a, &b, &k});
  const double calls = now() - start.wall;
  driver_finish();
  const Clocks taken = print_cpu(start);
  printf(",\"time\":%.4f,\"in the calls\":%.4f,\"calling thread\":%.4f", taken.wall / count, calls / count,
         taken.thread / count);
  unsigned x = 0;
  for (unsigned k = 0; k < count; k++)
    x = k % 2 ? (x ^ k) * FACTOR_B + FACTOR_A : x * FACTOR_B + FACTOR_A + k;
  expect(sum, x);
}

static void replays(int count, int length, bool empty) {
  reset();
  driver_begin_capture();
  for (int i = 0; i < length; i++) empty ? launch_empty() : launch_plain(ACCUMULATE, (void*[]){&sum, &a, &b});
  driver_end_capture();
  TIME_EACH(count, driver_launch_graph(), driver_finish);
  expect(sum, empty ? 0 : count * length * FACTOR_A * FACTOR_B);
}

static void waits(int count, unsigned ticks, void (*wait)(void)) {
  reset();
  TIME_EACH(count, launch_spin(ticks), wait);
  expect(sum, count);
}

static void spins(int count, unsigned ticks) {
  reset();
  const Clocks start = read_clocks();
  for (int i = 0; i < count; i++) launch_spin(ticks);
  driver_finish();
  printf(",\"time\":%.4f", print_cpu(start).wall / count);
  expect(sum, count);
}

bool serve_launches(const char* request) {
  int count, length, flag;
  unsigned ticks;
  char way[16];
  if (sscanf(request, "latency %d %15s", &count, way) == 2) {
    latency(count, wait_named(way));
  } else if (sscanf(request, "steps %d %15s", &count, way) == 2) {
    steps(count, way);
  } else if (sscanf(request, "replays %d %d %d", &count, &length, &flag) == 3) {
    replays(count, length, flag);
  } else if (sscanf(request, "waits %d %u %15s", &count, &ticks, way) == 3) {
    waits(count, ticks, wait_named(way));
  } else if (sscanf(request, "spins %d %u", &count, &ticks) == 2) {
    spins(count, ticks);
  } else {
    return false;
  }
  return true;
}
