// What the floor needs from a driver: one device with one in-order stream. cuda.c and opencl.c implement it.
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef enum { DEVICE_MEMORY, PAGE_LOCKED_MEMORY } MemoryKind;

// Opens the device and loads the kernels. CUDA goes by the index and OpenCL by the name. Returns a
// description.
const char* driver_open(int index, const char* name, const char* kernels);
void* driver_alloc(MemoryKind kind, size_t bytes);

// These queue work and return. Copies are between any kinds of memory, malloc's included.
void driver_copy(void* to, const void* from, size_t bytes);
void driver_launch_empty(void);
void driver_launch_accumulate(void* sum, void* a, void* b, bool with_event);
void driver_launch_spin(void* state, unsigned ticks);

// Blocks until the stream is idle.
void driver_finish(void);

// Makes a graph of the launches between the two calls, for driver_launch_graph. CUDA only.
void driver_begin_capture(void);
void driver_end_capture(void);
void driver_launch_graph(void);

// Reports an error to the harness and exits.
_Noreturn void fail(const char* format, ...) __attribute__((format(printf, 1, 2)));

// Drivers are opened at run time, so that the floor builds where only their headers are installed.
void* find_symbol(const char* library, const char* name);

// A function of `library`, looked up once. The name is expanded first, since cuda.h renames many to *_v2.
#define QUOTE(text) #text
#define FUNCTION(library, name)                            \
  ({                                                       \
    static __typeof__(name)* found;                        \
    if (!found) found = find_symbol(library, QUOTE(name)); \
    found;                                                 \
  })
