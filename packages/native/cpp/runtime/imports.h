#pragma once

namespace gpu {

// Makes the loaded library that contains the address `inside` call `replacement` wherever it imports
// `symbol`. No other library is affected.
void replaceImport(const void* inside, const char* symbol, void* replacement);

}  // namespace gpu
