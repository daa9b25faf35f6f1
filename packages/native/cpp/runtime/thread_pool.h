#pragma once

#include <functional>

namespace gpu {

// Runs `task`, which must not throw, on a process-wide pool that grows on demand. libuv's pool is left to
// the application: its four threads would soon all be waiting for the driver.
void postToThreadPool(std::function<void()> task);

}  // namespace gpu
