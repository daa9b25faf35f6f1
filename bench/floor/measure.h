// What the benchmarks of the floor share. Each prints the members of its result, which is a JSON object.
#pragma once

#include <stdio.h>

#include "driver.h"

// Each runs the request if it is one of that file's, and says whether it was.
bool serve_launches(const char* request);
bool serve_transfers(const char* request);

typedef struct {
  double wall, process, thread;  // In microseconds.
} Clocks;

double now(void);
Clocks read_clocks(void);

// Prints the metric "CPU", the use of all threads since `start`, and returns the time on each clock since
// then.
Clocks print_cpu(Clocks start);

// Runs `step` and then `wait`, `count` times, and prints the metrics "CPU" and "time".
#define TIME_EACH(count, step, wait)                 \
  do {                                               \
    double times[count];                             \
    const Clocks start = read_clocks();              \
    for (int sample = 0; sample < count; sample++) { \
      const double before = now();                   \
      step;                                          \
      wait();                                        \
      times[sample] = now() - before;                \
    }                                                \
    print_cpu(start);                                \
    print_times(times, count);                       \
  } while (0)

void print_times(const double* times, int count);

// These wait for the stream, and take any kind of memory.
void store(void* to, unsigned value);
void expect(const void* at, unsigned wanted);

void* host_alloc(size_t bytes);
