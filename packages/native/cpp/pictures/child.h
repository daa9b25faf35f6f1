#pragma once

#include <string>
#include <vector>

#include "runtime/owned.h"

namespace gpu::pictures {

// Starts a program whose descriptor 3 is `shared`, and whose descriptor 4 is the other end of the returned
// socket. Node's own spawn forks on the JavaScript thread, which takes longer the more memory the process
// has.
Owned<int> startChild(std::vector<std::string> arguments, std::vector<std::string> environment, int shared);

// Keeps this process's threads, and those that they start, on one of the cores that it may use.
void keepToCore(size_t number);

}  // namespace gpu::pictures
