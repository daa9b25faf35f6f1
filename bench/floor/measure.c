#include "measure.h"

#include <stdlib.h>
#include <time.h>

static double microseconds(clockid_t clock) {
  struct timespec time;
  clock_gettime(clock, &time);
  return time.tv_sec * 1e6 + time.tv_nsec / 1e3;
}

double now(void) { return microseconds(CLOCK_MONOTONIC); }

Clocks read_clocks(void) {
  return (Clocks){now(), microseconds(CLOCK_PROCESS_CPUTIME_ID), microseconds(CLOCK_THREAD_CPUTIME_ID)};
}

Clocks print_cpu(Clocks start) {
  const Clocks end = read_clocks();
  const Clocks taken = {end.wall - start.wall, end.process - start.process, end.thread - start.thread};
  printf("\"CPU\":%.3f", 100 * taken.process / taken.wall);
  return taken;
}

void print_times(const double* times, int count) {
  printf(",\"time\":[");
  for (int i = 0; i < count; i++) printf("%s%.4f", i ? "," : "", times[i]);
  printf("]");
}

void store(void* to, unsigned value) {
  driver_copy(to, &value, sizeof value);
  driver_finish();
}

void expect(const void* at, unsigned wanted) {
  unsigned value;
  driver_copy(&value, at, sizeof value);
  driver_finish();
  if (value != wanted) fail("wrong result: %u, not %u", value, wanted);
}

void* host_alloc(size_t bytes) {
  void* memory = calloc(bytes, 1);
  if (!memory) fail("out of memory");
  return memory;
}
