#include "coordinator/plan/bind/binary_query.h"

#include <algorithm>

#include "common/expr/evaluator.h"
#include "common/formats/query_rows/copy_binary.h"
#include "common/formats/typed/typed_writer.h"

namespace convoy::plan {
namespace {

// Whether every value is stored as the type that it has, or else is spelt as the server would.
bool takes_binary(std::span<const TypeKind> types, const TargetPlan& target, Path path) {
  const auto is_plain = [&](const Expression& value) {
    std::vector<int64_t> fields;
    collect_fields(value, fields);
    return std::ranges::all_of(fields, [&](int64_t i) { return prints_as_on_server(types[i]); });
  };
  if (!is_plain(target.branch)) return false;
  if (!traits_of(target.kind).is_database) {
    return target.writer.format == RecordFormat::Typed &&
           std::ranges::equal(types, target.writer.fields,
                              [](TypeKind own, const SchemaField& field) {
                                return prints_as_on_server(own) || own == written_type(field).kind;
                              });
  }
  // A staged row carries its record, which would have to be printed.
  return path == Path::Direct && std::ranges::all_of(target.slots, [&](const Slot& slot) {
           return slot.type.kind != TypeKind::Other &&
                  (is_plain(slot.value) || (slot.value.operation == Operation::Field &&
                                            slot.type.kind == types[slot.value.index]));
         });
}

}  // namespace

bool can_read_binary(std::span<const TypeKind> types, const SourcePlan& source,
                     const std::vector<TargetPlan>& targets, Path path) {
  const bool is_as_it_comes = source.condition.operation == Operation::Null &&
                              source.columns.empty() && source.filter.library.empty();
  return is_as_it_comes && types.size() == source.reader.fields.size() &&
         std::ranges::count(types, TypeKind::Other) == 0 &&
         std::ranges::all_of(
             targets, [&](const TargetPlan& target) { return takes_binary(types, target, path); });
}

}  // namespace convoy::plan
