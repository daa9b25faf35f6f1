#include "submission/records.h"

namespace gpu {
namespace {

struct CopyBody {
  Address to, from;
  uint64_t bytes;
  uint32_t hostToHost;
};

struct FillBody {
  Address to;
  uint64_t bytes;
  uint32_t patternBytes, unused;  // The pattern follows.
};

struct MapBody {
  Address address;
  uint64_t bytes;
  uint32_t writable;
};

struct TicketBody {
  uint64_t ticket;
  Id stream;
  uint32_t sharesFate;
};

void run(const Registry& registry, Timeline& timeline, Record& record) {
  Stream& stream = timeline.stream();
  switch (record.kind) {
    case RecordKind::Launch: {
      auto& launch = record.body<LaunchRecord>();
      return stream.launch(registry.get<Kernel>(launch.kernel), launch);
    }
    case RecordKind::Copy: {
      const auto& copy = record.body<CopyBody>();
      return stream.copy(copy.to, copy.from, copy.bytes, copy.hostToHost);
    }
    case RecordKind::Copy2D:
      return stream.copy2D(record.body<RowCopy>());
    case RecordKind::Fill: {
      const auto& fill = record.body<FillBody>();
      const auto* pattern = reinterpret_cast<const uint8_t*>(&fill + 1);
      return stream.fill(fill.to, fill.bytes, Bytes(pattern, pattern + fill.patternBytes));
    }
    case RecordKind::Map: {
      const auto& map = record.body<MapBody>();
      return stream.map(map.address, map.bytes, map.writable);
    }
    case RecordKind::Unmap:
      return stream.unmap(record.body<Address>());
    case RecordKind::RecordEvent:
      return stream.record(registry.get<Event>(record.body<Id>()));
    case RecordKind::WaitForEvent:
      return stream.wait(registry.get<Event>(record.body<Id>()));
    case RecordKind::WaitForTicket: {
      const auto& wait = record.body<TicketBody>();
      return timeline.waitFor(registry.get<Timeline>(wait.stream), wait.ticket);
    }
    case RecordKind::LaunchGraph:
      return stream.launch(registry.get<Graph>(record.body<Id>()));
  }
}

}  // namespace

void runRecords(const Registry& registry, Timeline& timeline, Records records) {
  for (Record* record = records.first; record < records.end; record = record->next()) {
    run(registry, timeline, *record);
  }
}

std::exception_ptr runWaits(const Registry& registry, Timeline& timeline, Records& records) {
  std::exception_ptr inherited;
  for (; records.first < records.end && records.first->kind == RecordKind::WaitForTicket;
       records.first = records.first->next()) {
    run(registry, timeline, *records.first);
    const auto& wait = records.first->body<TicketBody>();
    if (wait.sharesFate && !inherited)
      inherited = registry.get<Timeline>(wait.stream).whySkipped(wait.ticket);
  }
  return inherited;
}

void runAndMark(const Registry& registry, Timeline& timeline, Records records) {
  try {
    runRecords(registry, timeline, records);
  } catch (...) {
    timeline.mark();
    throw;
  }
  timeline.mark();
}

}  // namespace gpu
