#include <algorithm>

#include "gather/packed_rows.h"
#include "gather/references.h"

namespace gpu::gather {
namespace {

Store toStore(Napi::Object object, bool bigEndian = false) {
  return {unwrap<Region>(object.Get("region")), dtypeOf(object), bigEndian};
}

Reference createRowTable(const Call& call, size_t elements, std::vector<Napi::Object> entries) {
  std::vector<Segment> segments;
  for (const auto& entry : entries) {
    segments.push_back({toStore(entry, flag(entry, "bigEndian")), integer(entry, "offset"),
                        integer(entry, "rows"), integer(entry, "stride")});
  }
  return wrap(call.env, fixedRows(elements, std::move(segments)));
}

Reference createListTable(const Call& call, size_t itemElements, std::vector<Napi::Object> entries) {
  std::vector<ListSegment> segments;
  for (const auto& entry : entries) {
    const auto offsets = entry.Get("offsets").As<Napi::Object>(),
               values = entry.Get("values").As<Napi::Object>();
    segments.push_back({integer(entry, "rows"), toStore(offsets), integer(offsets, "offset"), toStore(values),
                        integer(values, "offset"), integer(values, "items")});
    const DType dtype = segments.back().offsets.dtype;
    if (!(dtype == DType("i32") || dtype == DType("i64")))
      throw std::invalid_argument("Offsets are i32 or i64");
  }
  return wrap(call.env, listRows(itemElements, std::move(segments)));
}

Reference joinTables(const Call& call, std::vector<Reference> references) {
  std::vector<RowTableRef> tables;
  for (const auto& reference : references) tables.push_back(unwrap<RowTable>(reference));
  return wrap(call.env, joinedRows(tables));
}

Reference packLists(const Call& call, Reference ioThreads, Reference table, Napi::Object rows,
                    Napi::Object format, Bytes separator) {
  const auto region = std::make_shared<Region>(separator.size(), "the separator");
  std::copy(separator.begin(), separator.end(), region->writable(0, separator.size()));
  const Packing packing{
      integer(format, "width"), integer(format, "stride"), {region, dtypeOf(format), false}};
  return wrap(call.env,
              packedRows(unwrap<RowTable>(table), toSelection(rows), packing, *unwrap<IoThreads>(ioThreads)));
}

double tableLength(const Call&, Reference table) { return unwrap<RowTable>(table)->length(); }

}  // namespace

void exportTables(Napi::Object exports) {
  GPU_EXPORT(createRowTable);
  GPU_EXPORT(createListTable);
  GPU_EXPORT(joinTables);
  GPU_EXPORT(packLists);
  GPU_EXPORT(tableLength);
}

}  // namespace gpu::gather
