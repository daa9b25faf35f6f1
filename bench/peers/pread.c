// Reads random rows of a file with pread on several threads, with read-ahead turned off. It speaks the
// protocol that src/harness/peer.ts describes. Its arguments are the file, a row's bytes, the first row's
// offset and the number of threads.

#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

static int file;
static long rowBytes, offset, rows, wanted;
static uint64_t salt;
static atomic_long next;

static double seconds(clockid_t clock) {
  struct timespec time;
  clock_gettime(clock, &time);
  return time.tv_sec + time.tv_nsec / 1e9;
}

static double bytesFromDisk(void) {
  struct rusage usage;
  getrusage(RUSAGE_SELF, &usage);
  return 512.0 * usage.ru_inblock;
}

static void* readRows(void* row) {
  for (long i = next++; i < wanted; i = next++) {
    uint64_t bits = (salt + i) * 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 32) * 0xbf58476d1ce4e5b9;
    if (pread(file, row, rowBytes, offset + (bits >> 16) % rows * rowBytes) != rowBytes) abort();
  }
  return NULL;
}

static void measure(int threads) {
  pthread_t readers[threads];
  char* memory = malloc(threads * rowBytes);
  const double disk = bytesFromDisk(), cpu = seconds(CLOCK_PROCESS_CPUTIME_ID),
               start = seconds(CLOCK_MONOTONIC);
  salt += next;
  next = 0;
  for (int i = 0; i < threads; i++) pthread_create(&readers[i], NULL, readRows, memory + i * rowBytes);
  for (int i = 0; i < threads; i++) pthread_join(readers[i], NULL);
  const double elapsed = seconds(CLOCK_MONOTONIC) - start;
  printf("{\"result\": {\"rate\": %f, \"read from disk\": %f, \"CPU\": %f}}\n", wanted / elapsed / 1000,
         (bytesFromDisk() - disk) / wanted / rowBytes,
         100 * (seconds(CLOCK_PROCESS_CPUTIME_ID) - cpu) / elapsed);
  free(memory);
}

int main(int count, char** arguments) {
  if (count != 5 || (file = open(arguments[1], O_RDONLY)) < 0) return 1;
  rowBytes = atol(arguments[2]);
  offset = atol(arguments[3]);
  rows = (lseek(file, 0, SEEK_END) - offset) / rowBytes;
  posix_fadvise(file, 0, 0, POSIX_FADV_RANDOM);
  setvbuf(stdout, NULL, _IOLBF, 0);
  puts("{\"result\": \"with POSIX_FADV_RANDOM\"}");

  char line[64];
  while (fgets(line, sizeof line, stdin)) {
    if (sscanf(line, "read %ld", &wanted) == 1) {
      measure(atoi(arguments[4]));
    } else if (strcmp(line, "evict\n") == 0 && posix_fadvise(file, 0, 0, POSIX_FADV_DONTNEED) == 0) {
      puts("{\"result\": true}");
    } else {
      puts("{\"error\": \"the request failed\"}");
    }
  }
  return 0;
}
