// Decodes JPEGs from memory with nvjpegDecodeBatched on the hardware back end, and does nothing else with
// them. It speaks the protocol that src/harness/peer.ts describes. Its arguments are the device's index, a
// glob of the files and the batch size.

#include <cuda_runtime_api.h>
#include <glob.h>
#include <nvjpeg.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>

// Two batches are in flight, so that the decoder works on one while the next is parsed. One thread serves
// both lanes, or each has its own.
enum { kLanes = 2 };

#define CHECK(call)                                               \
  do {                                                            \
    const int status = (call);                                    \
    if (status != 0) {                                            \
      printf("{\"error\": \"%s returned %d\"}\n", #call, status); \
      exit(1);                                                    \
    }                                                             \
  } while (0)

static nvjpegHandle_t handles[kLanes];
static nvjpegJpegState_t states[kLanes];
static cudaStream_t streams[kLanes];
static const unsigned char **pinned, **pageable, **files;
static int device, epochs, threads;
static size_t *lengths, count, batchSize;
static nvjpegImage_t* outputs;

static double seconds(clockid_t clock) {
  struct timespec time;
  clock_gettime(clock, &time);
  return time.tv_sec + time.tv_nsec / 1e9;
}

static void readFiles(const char* pattern) {
  glob_t paths;
  CHECK(glob(pattern, 0, NULL, &paths));
  count = paths.gl_pathc / batchSize * batchSize;
  pinned = calloc(count, sizeof *pinned);
  pageable = calloc(count, sizeof *pageable);
  lengths = calloc(count, sizeof *lengths);
  size_t total = 0;
  for (size_t i = 0; i < count; i++) {
    struct stat facts;
    CHECK(stat(paths.gl_pathv[i], &facts));
    total += lengths[i] = facts.st_size;
  }
  unsigned char* next;
  CHECK(cudaMallocHost((void**)&next, total));
  for (size_t i = 0; i < count; next += lengths[i++]) {
    FILE* file = fopen(paths.gl_pathv[i], "rb");
    CHECK(!file || fread(next, 1, lengths[i], file) != lengths[i]);
    fclose(file);
    pinned[i] = next;
    pageable[i] = memcpy(malloc(lengths[i]), next, lengths[i]);
  }
  globfree(&paths);
}

// Each lane has a slot for each picture of a batch, which the largest picture fits.
static void allocateOutputs(void) {
  outputs = calloc(count, sizeof *outputs);
  size_t slotBytes = 0;
  for (size_t i = 0; i < count; i++) {
    int components, widths[NVJPEG_MAX_COMPONENT], heights[NVJPEG_MAX_COMPONENT];
    nvjpegChromaSubsampling_t subsampling;
    CHECK(nvjpegGetImageInfo(handles[0], pinned[i], lengths[i], &components, &subsampling, widths, heights));
    outputs[i].pitch[0] = (3 * widths[0] + 255) / 256 * 256;
    if (outputs[i].pitch[0] * heights[0] > slotBytes) slotBytes = outputs[i].pitch[0] * heights[0];
  }
  unsigned char* slots;
  CHECK(cudaMalloc((void**)&slots, kLanes * batchSize * slotBytes));
  for (size_t i = 0; i < count; i++) outputs[i].channel[0] = slots + i % (kLanes * batchSize) * slotBytes;
}

static void* decode(void* thread) {
  CHECK(cudaSetDevice(device));
  for (size_t batch = (uintptr_t)thread; batch < epochs * count / batchSize; batch += threads) {
    const size_t first = batch * batchSize % count, lane = batch % kLanes;
    CHECK(cudaStreamSynchronize(streams[lane]));
    CHECK(nvjpegDecodeBatched(handles[lane], states[lane], files + first, lengths + first, outputs + first,
                              streams[lane]));
  }
  return NULL;
}

static void measure(void) {
  unsigned char row[768], zeros[sizeof row] = {0};
  pthread_t decoders[kLanes];
  CHECK(cudaMemset(outputs[count - 1].channel[0], 0, sizeof row));
  CHECK(cudaDeviceSynchronize());
  const double cpu = seconds(CLOCK_PROCESS_CPUTIME_ID), start = seconds(CLOCK_MONOTONIC);
  for (int i = 0; i < threads; i++) pthread_create(&decoders[i], NULL, decode, (void*)(uintptr_t)i);
  for (int i = 0; i < threads; i++) pthread_join(decoders[i], NULL);
  CHECK(cudaDeviceSynchronize());
  const double elapsed = seconds(CLOCK_MONOTONIC) - start, used = seconds(CLOCK_PROCESS_CPUTIME_ID) - cpu;
  CHECK(cudaMemcpy(row, outputs[count - 1].channel[0], sizeof row, cudaMemcpyDeviceToHost));
  CHECK(memcmp(row, zeros, sizeof row) == 0);
  printf("{\"result\": {\"rate\": %f, \"CPU\": %f}}\n", epochs * count / elapsed, 100 * used / elapsed);
}

int main(int argumentCount, char** arguments) {
  if (argumentCount != 4) return 1;
  setvbuf(stdout, NULL, _IOLBF, 0);
  batchSize = atol(arguments[3]);
  CHECK(cudaSetDevice(device = atoi(arguments[1])));
  for (int lane = 0; lane < kLanes; lane++) {
    if (nvjpegCreateEx(NVJPEG_BACKEND_HARDWARE, NULL, NULL, 0, &handles[lane]) != NVJPEG_STATUS_SUCCESS) {
      puts("{\"absent\": \"the device has no JPEG decoder\"}");
      return 0;
    }
    CHECK(cudaStreamCreateWithFlags(&streams[lane], cudaStreamNonBlocking));
    CHECK(nvjpegJpegStateCreate(handles[lane], &states[lane]));
    CHECK(nvjpegDecodeBatchedInitialize(handles[lane], states[lane], batchSize, 1, NVJPEG_OUTPUT_RGBI));
  }
  readFiles(arguments[2]);
  allocateOutputs();
  printf("{\"result\": \"%d.%d.%d\"}\n", NVJPEG_VER_MAJOR, NVJPEG_VER_MINOR, NVJPEG_VER_PATCH);

  char line[64], memory[16];
  while (fgets(line, sizeof line, stdin)) {
    if (sscanf(line, "decode %d %d %15s", &epochs, &threads, memory) != 3 || threads > kLanes) return 1;
    files = strcmp(memory, "pinned") == 0 ? pinned : pageable;
    measure();
  }
  return 0;
}
