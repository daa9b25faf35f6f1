#pragma once

// Reads the records that core's driver/encoder.ts writes, and makes the driver calls that they describe.

#include "submission/timeline.h"

namespace gpu {

enum class RecordKind : uint32_t {
  Launch = 1,
  Copy,
  Fill,
  Map,
  Unmap,
  RecordEvent,
  WaitForEvent,
  WaitForTicket,
  LaunchGraph,
  Copy2D,
};

// The head of a record. Its body follows, and the next record follows that. All are aligned to 8 bytes.
struct Record {
  RecordKind kind;
  uint32_t words;  // Of 32 bits, this head's included.

  template <class Body>
  Body& body() {
    return *reinterpret_cast<Body*>(this + 1);
  }
  Record* next() { return this + words / 2; }
};

// The records of one step.
struct Records {
  Record* first;
  Record* end;

  static Records at(void* start, size_t words) {
    return {static_cast<Record*>(start), static_cast<Record*>(start) + words / 2};
  }
};

// Any thread may run records, as JavaScript keeps whatever they name until their step has ended.
void runRecords(const Registry& registry, Timeline& timeline, Records records);

// Runs the waits for other streams that a step starts with, and takes them off it. Returns the reason why a
// step that it waits for was skipped, if there is one.
std::exception_ptr runWaits(const Registry& registry, Timeline& timeline, Records& records);

// Runs a step and marks its end, whether or not the driver refuses it.
void runAndMark(const Registry& registry, Timeline& timeline, Records records);

}  // namespace gpu
