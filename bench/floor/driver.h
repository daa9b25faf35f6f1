// What the floor needs from a driver: one device with a few in-order streams. cuda.c and opencl.c implement
// it.
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum { STREAM_COUNT = 4, GRAPH_CHAIN = 64 };

typedef enum { DEVICE_MEMORY, PAGE_LOCKED_MEMORY } MemoryKind;
typedef enum { EMPTY, ACCUMULATE, STEP_ADD, STEP_XOR, SPIN, SCRAMBLE, KERNEL_COUNT } Kernel;

// A kernel's parameters are `pointers` pointers, and then `words` 32-bit scalars.
static const struct {
  const char* name;
  int pointers, words;
} KERNELS[KERNEL_COUNT] = {{"empty", 0, 0},    {"accumulate", 3, 0}, {"step_add", 3, 1},
                           {"step_xor", 3, 1}, {"spin", 1, 1},       {"scramble", 1, 3}};

// Opens the device and loads the kernels. CUDA goes by the index and OpenCL by the name. Returns a
// description.
const char* driver_open(int index, const char* name, const char* kernels);
void* driver_alloc(MemoryKind kind, size_t bytes);

// Chooses the stream of all later calls. It is 0 at first.
void driver_use_stream(int index);

// These queue work and return. Copies are between any kinds of memory, malloc's included. `arguments` holds
// the address of each argument.
void driver_copy(void* to, const void* from, size_t bytes);
void driver_launch(Kernel kernel, unsigned grid, unsigned block, void** arguments);
void driver_launch_with_event(Kernel kernel, void** arguments);

// Both block until the stream is idle: the first in the fastest way, and the second asleep on an event.
void driver_finish(void);
void driver_sleep(void);

// The rest is for CUDA only. These make a graph of the launches between the first two calls, and launch it.
void driver_begin_capture(void);
void driver_end_capture(void);
void driver_launch_graph(void);

// Writes a launch into the next node of a ready-made graph, which is launched after every GRAPH_CHAIN calls.
void driver_fold_launch(Kernel kernel, void** arguments);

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
