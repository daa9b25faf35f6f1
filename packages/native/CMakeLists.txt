cmake_minimum_required(VERSION 3.16)
project(gpu_streams CXX)

option(GPU_STREAMS_WERROR "Treat warnings as errors" OFF)
set(GPU_STREAMS_SANITIZE "" CACHE STRING "The sanitizers to build with, such as address,undefined or thread")

set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
find_package(Threads REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS cpp/*.cpp)
add_library(gpu_streams SHARED ${sources})
set_target_properties(gpu_streams PROPERTIES PREFIX "" SUFFIX ".node")
target_include_directories(gpu_streams PRIVATE cpp)
target_include_directories(gpu_streams SYSTEM PRIVATE ${CMAKE_JS_INC})
target_link_libraries(gpu_streams PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
target_compile_options(gpu_streams PRIVATE -Wall -Wextra)

# Without the second definition, terminating a worker during a call into JavaScript aborts the process.
target_compile_definitions(gpu_streams PRIVATE NAPI_CPP_EXCEPTIONS NODE_API_SWALLOW_UNTHROWABLE_EXCEPTIONS)
# Node unloads an addon when its last worker ends, but a driver may still call back into it.
target_link_options(gpu_streams PRIVATE -Wl,-z,nodelete)

# The toolkit's headers serve only to check our own declarations of the driver, where they are present.
find_path(CUDA_HEADERS cuda.h HINTS $ENV{CUDA_PATH}/include /usr/local/cuda/include)
if(CUDA_HEADERS)
  target_include_directories(gpu_streams SYSTEM PRIVATE ${CUDA_HEADERS})
endif()

if(GPU_STREAMS_WERROR)
  target_compile_options(gpu_streams PRIVATE -Werror)
endif()
if(GPU_STREAMS_SANITIZE)
  set(sanitizers -fsanitize=${GPU_STREAMS_SANITIZE} -fno-sanitize-recover=undefined)
  target_compile_options(gpu_streams PRIVATE ${sanitizers} -O1 -g1 -fno-omit-frame-pointer)
  # Node exports its own shared_ptr code, in which a sanitizer would not see the atomic counts.
  target_link_options(gpu_streams PRIVATE ${sanitizers} -Wl,-Bsymbolic-functions)
endif()
