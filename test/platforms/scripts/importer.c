// A library that imports getpid, as NVRTC imports signal.
#include <unistd.h>

int imported_pid(void) { return getpid(); }
