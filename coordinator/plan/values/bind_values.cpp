#include "coordinator/plan/values/bind_values.h"

#include <fmt/core.h>

#include <algorithm>

#include "common/pg/work_table.h"
#include "coordinator/sql/emit/postgres.h"

namespace convoy::plan {
namespace {

using Kind = sql::Bound::Kind;

bool is_padded(const ValueType& type) {
  return type.name.starts_with("character(") || type.name == "bpchar";
}

bool is_same(const Expression& a, const Expression& b) {
  return std::tie(a.operation, a.text, a.index, a.length, a.type.kind, a.type.name) ==
             std::tie(b.operation, b.text, b.index, b.length, b.type.kind, b.type.name) &&
         std::equal(a.operands.begin(), a.operands.end(), b.operands.begin(), b.operands.end(),
                    is_same);
}

// Whether it may fail for fields that are good in themselves, as a division does. A worker computes
// each slot of each row, where the server would have left out what a condition guards.
bool may_fail_to_compute(const Expression& code) {
  using enum Operation;
  constexpr std::array failing{Round,     Divide,     AddDays, SubtractDates,
                               AddMonths, AddSeconds, Extract};
  return std::ranges::count(failing, code.operation) > 0 ||
         (code.operation == Calculate &&
          (code.text == "%" || code.type.kind == TypeKind::Float8)) ||
         std::ranges::any_of(code.operands, may_fail_to_compute);
}

// Only a worker can read a number by its FORMAT.
bool reads_formatted_number(const sql::Bound& node) {
  return node.is(Kind::Convert) && node.type.is_number() && node.operands[0].type.is_text() &&
         !node.conversion.format.empty();
}

}  // namespace

std::optional<sql::WorkerValue> ValueBinder::to_worker(const sql::Bound& value) {
  auto found = sql::to_worker(value);
  // A Load's INSERT needs every whole value. A change may find no row, or be the half of an upsert
  // that is not taken.
  if (found && use_ != Use::Load && may_fail_to_compute(found->text)) return std::nullopt;
  return found && letters_->provide_for(found->text) ? std::move(found) : std::nullopt;
}

std::optional<std::string> ValueBinder::by_worker(const catalog::Column& column,
                                                  const sql::Bound& value) {
  auto found = to_worker(value);
  if (!found) return std::nullopt;
  const bool has_own_type =
      value.type.is_text()
          ? found->type.modifier >= 0
          : value.is(Kind::Convert) && value.conversion.cause != sql::Conversion::Cause::Assignment;
  if (has_own_type && found->type.name != column.type.name) {
    found->text = sql::wrap(Operation::Cast, std::move(found->text), "", found->type);
  }
  const auto field = sql::first_field(value);
  return add_slot({field.empty() ? column.name : field, std::move(found->text), column.type});
}

std::string ValueBinder::by_server(sql::Bound tree) {
  cut_out_slots(tree, false);
  return sql::to_postgres(tree);
}

// A CASE is often there to keep some text from being converted. So under one, the server converts,
// if and when it gets there.
void ValueBinder::cut_out_slots(sql::Bound& tree, bool is_in_choice) {
  const bool needs_worker = tree.is(Kind::Field) || reads_formatted_number(tree);
  auto found = needs_worker || tree.has_fields ? to_worker(tree) : std::nullopt;
  if (found && !may_fail_to_compute(found->text) &&
      (needs_worker || !is_in_choice || !found->can_fail())) {
    if (tree.type.is(Type::Kind::Char) && tree.type.length > 0 && found->type.modifier < 0) {
      found->text = sql::padded(std::move(found->text), tree.type.length);
    }
    return replace_with(tree,
                        add_slot({sql::first_field(tree), std::move(found->text), found->type}));
  }
  for (auto& operand : tree.operands) cut_out_slots(operand, is_in_choice || tree.is(Kind::Choice));
}

std::string ValueBinder::add_slot(Slot slot) {
  auto& slots = *slots_;
  if (use_ == Use::Load) {
    slots.push_back(std::move(slot));
    return pg::slot_column(slots.size() - 1);
  }
  slot.branch = branch_;
  // The first slot is the row's branch.
  const auto alike = std::find_if(slots.begin() + 1, slots.end(), [&](const Slot& other) {
    return other.branch == slot.branch && other.type.name == slot.type.name &&
           is_same(other.value, slot.value);
  });
  const auto index = static_cast<size_t>(alike - slots.begin());
  if (index == slots.size()) slots.push_back(std::move(slot));
  return use_ == Use::Whole ? fmt::format("(SELECT convoy_v{} FROM convoy_row)", index + 1)
                            : slot_in_change(index);
}

void replace_with(sql::Bound& node, std::string sql) {
  node = {.kind = Kind::Text, .type = node.type, .text = std::move(sql), .at = node.at};
}

bool is_default(const sql::Bound& value) { return value.is(Kind::Text) && value.text == "DEFAULT"; }

ValueType unbounded(ValueType type) {
  switch (type.modifier < 0 ? TypeKind::Other : type.kind) {
    case TypeKind::Text: type.name = is_padded(type) ? "bpchar" : "text"; break;
    case TypeKind::Numeric: type.name = "numeric"; break;
    case TypeKind::Time: type.name = "time"; break;
    case TypeKind::Timestamp: type.name = "timestamp"; break;
    case TypeKind::TimestampTz: type.name = "timestamptz"; break;
    default: return type;
  }
  type.modifier = -1;
  return type;
}

std::string as_stored(const std::string& sql, const ValueType& type) {
  // An explicit cast would cut text, bits and arrays of them to their size.
  if (type.kind == TypeKind::Other && type.modifier >= 0) return sql;
  if (type.kind != TypeKind::Text || type.modifier < 0) {
    return fmt::format("CAST({} AS {})", sql, type.name);
  }
  return fmt::format("pg_catalog.{0}(CAST({1} AS {0}), {2}, false)",
                     is_padded(type) ? "bpchar" : "varchar", sql, type.modifier);
}

}  // namespace convoy::plan
