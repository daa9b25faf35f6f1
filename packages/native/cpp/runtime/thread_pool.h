#pragma once

#include <functional>

namespace gpu {

// Runs `task`, which must not throw, on a process-wide pool that grows on demand. libuv's pool is left to
// the application: its four threads would soon all be waiting for the driver.
void postToThreadPool(std::function<void()> task);

// The same for a task that may wait for as long as a kernel runs, and so must not take one of those threads.
void postToWaitingPool(std::function<void()> task);

}  // namespace gpu
