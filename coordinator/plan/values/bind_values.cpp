#include "coordinator/plan/values/bind_values.h"

#include <fmt/core.h>

#include <algorithm>

#include "common/formats/format_phrase.h"
#include "common/pg/quote.h"
#include "common/pg/work_table.h"
#include "coordinator/catalog/names.h"
#include "coordinator/plan/values/char_fields.h"
#include "coordinator/sql/casts.h"
#include "coordinator/sql/operands.h"

namespace convoy::plan {
namespace {

using sql::Node;

// A number among the results of a CASE would make numbers of the others, and 007 into 7.
sql::Nodes with_text_results(sql::Span value) {
  sql::Nodes out(value.begin(), value.end());
  if (out.size() == 1 && out[0].is_parentheses()) {
    out[0].children = with_text_results(out[0].children);
  }
  if (!out[0].is("CASE") || !out.back().is("END")) return out;
  for (size_t i = 1; i + 1 < out.size(); ++i) {
    if (out[i].kind != Node::Kind::Number || !out[i - 1].is_any({"THEN", "ELSE"}) ||
        !out[i + 1].is_any({"WHEN", "ELSE", "END"})) {
      continue;
    }
    out[i] = {Node::Kind::String, pg::quote_literal(out[i].text), out[i].byte_offset};
  }
  return out;
}

// PostgreSQL stores no text in a column of another type, and would round 9.5 into an integer.
sql::Nodes assignable(sql::Nodes value, const ValueType& from, const ValueType& to,
                      const std::string& format) {
  const bool may_have_fraction =
      is_integer(to.kind) && is_number(from.kind) && !is_integer(from.kind);
  if (may_have_fraction || (from.kind == TypeKind::Text && to.kind != TypeKind::Text)) {
    return sql::read_text_as(value, to, may_have_fraction ? "" : format);
  }
  return value;
}

bool is_padded(const ValueType& type) {
  return type.name.starts_with("character(") || type.name == "bpchar";
}

bool is_same(const Expression& a, const Expression& b) {
  return std::tie(a.operation, a.text, a.index, a.length, a.type.name) ==
             std::tie(b.operation, b.text, b.index, b.length, b.type.name) &&
         std::equal(a.operands.begin(), a.operands.end(), b.operands.begin(), b.operands.end(),
                    is_same);
}

// Runs `work`, and blames what the server finds wrong on `value`.
template <class Work>
auto blaming(sql::Span value, const std::string& what, Work work) {
  try {
    return work();
  } catch (const pg::Error& error) {
    if (error.fault_kind() != FaultKind::Fatal) throw;
    throw sql::Error(value[0].byte_offset, fmt::format("{}: {}", what, error.what()), error.hint);
  }
}

}  // namespace

const catalog::Column* Surroundings::find(sql::Span name) const {
  const bool is_own =
      name.size() == 1 || (name.size() == 3 && name[1].is(".") && same_word(name[0].text, alias));
  return !alias.empty() && is_own && name.back().is_name() ? table->find(name.back().text)
                                                           : nullptr;
}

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

bool is_volatile(pg::Connection& session, sql::Span value) {
  const auto words = words_in(value);
  return !words.empty() &&
         !session
              .run("SELECT FROM pg_proc WHERE provolatile = 'v' AND lower(proname) = ANY ($1)",
                   {pg::array_of(words)})
              .empty();
}

void ValueBinder::bind(const catalog::Column& column, sql::Span value) {
  TargetColumn bound{.name = column.name, .type = column.type, .field = first_field(value)};
  blaming(value, "the value for column " + column.name, [&] {
    auto expression = by_worker(column, value);
    if (!expression && !sql::has_fields(value)) expression = as_constant(column, value);
    if (expression) {
      bound.sql = add_slot(
          {bound.field.empty() ? column.name : bound.field, std::move(*expression), column.type});
    } else {
      bound.sql = sql::print(by_server(column, value));
      plan_->target.computed = true;
    }
  });
  plan_->target.columns.push_back(std::move(bound));
}

std::string ValueBinder::bind_value(const catalog::Column& column, sql::Span value) {
  return blaming(value, "the value for column " + column.name, [&] {
    auto expression = by_worker(column, value);
    if (!expression) return as_stored(sql::print(by_server(column, value)), column.type);
    const auto field = first_field(value);
    return add_slot({field.empty() ? column.name : field, std::move(*expression), column.type});
  });
}

sql::Nodes ValueBinder::bind_condition(sql::Span condition) {
  return blaming(condition, "the condition",
                 [&] { return by_server({}, condition, Use::Condition).at(0).children; });
}

std::string ValueBinder::bind_statement(sql::Span statement) {
  return blaming(statement, "the statement",
                 [&] { return sql::print(by_server({}, statement, Use::Statement)); });
}

std::string ValueBinder::add_slot(Slot slot) {
  auto& slots = plan_->slots;
  if (surroundings_.table == nullptr) {
    slots.push_back(std::move(slot));
    return pg::slot_column(slots.size() - 1);
  }
  slot.branch = surroundings_.branch;
  const auto index = static_cast<size_t>(std::find_if(slots.begin() + 1, slots.end(),
                                                      [&](const Slot& other) {
                                                        return other.branch == slot.branch &&
                                                               other.type.name == slot.type.name &&
                                                               is_same(other.value, slot.value);
                                                      }) -
                                         slots.begin());
  if (index == slots.size()) slots.push_back(std::move(slot));
  return slot_in_change(index);
}

std::optional<Expression> ValueBinder::by_worker(const catalog::Column& column,
                                                 sql::Span value) const {
  auto found =
      worker_value(with_char_meanings(value, *fields_), fields_,
                   column.type.kind == TypeKind::Text ? Numbers::AreText : Numbers::NeedServer);
  return found ? read_for(column, std::move(*found), column.type) : std::nullopt;
}

std::string ValueBinder::format_of(const catalog::Column& column) const {
  if (column.type.name.starts_with("interval day to")) return std::string(interval_format);
  return uses_column_formats_ || column.type.kind != TypeKind::Date ? column.format : "";
}

std::optional<Expression> ValueBinder::read_for(const catalog::Column& column, WorkerValue value,
                                                const ValueType& type) const {
  const auto format = format_of(column);
  const bool is_alike = type.name == column.type.name ||
                        (is_temporal(type.kind) && type.kind == column.type.kind) ||
                        (is_number(type.kind) && is_number(column.type.kind));
  if (format.empty() || !is_alike || !value.format.empty() || value.is_typed) {
    return read_as(std::move(value), type);
  }
  value.text = wrap(Operation::ColumnFormat, std::move(value.text), format, column.type);
  return read_as(std::move(value), type);
}

// Evaluated once for the step, unless a function in it may give another value each time.
std::optional<Expression> ValueBinder::as_constant(const catalog::Column& column, sql::Span value) {
  if (is_volatile(*session_, value)) return std::nullopt;
  auto text = sql::print(resolved(sql::lower_casts(value)));
  if (is_temporal(column.type.kind) &&
      is_temporal(
          catalog::describe_type(*session_, session_->describe("SELECT " + text, {}).columns.at(0))
              .kind)) {
    text = fmt::format("CAST({} AS {})", text, column.type.name);
  }
  const auto result = session_->run(fmt::format("SELECT {}::text", text));
  if (result.front().is_null(0)) return Expression();
  return Expression{.operation = Operation::Literal, .text = result.front().text(0)};
}

sql::Nodes ValueBinder::resolved(sql::Span value, Use use) const {
  auto query = sql::compose(use == Use::Statement ? "$1" : "SELECT ($1) $2",
                            {value, surroundings_.from}, value[0].byte_offset);
  catalog::resolve_names(*session_, query);
  return use == Use::Statement ? query : sql::Nodes{std::move(query[1])};
}

// A field that is compared with a column is read as that column's values are.
const catalog::Column* ValueBinder::compared_column(const Part& part) const {
  const auto& value = part.value;
  const bool may_retype =
      !value.type || (value.is_typed && !value.is_cast && part.comparison.is_equality);
  return may_retype && !part.in_subquery ? surroundings_.find(part.comparison.name) : nullptr;
}

sql::Nodes ValueBinder::by_server(const catalog::Column& column, sql::Span value, Use use) {
  std::vector<Part> parts;
  const auto meant = with_char_meanings(value, *fields_);
  const auto skeleton = sql::lower_casts(cut_out_parts(
      column.type.kind == TypeKind::Text ? with_text_results(meant) : meant, *fields_, parts));
  std::vector<std::string> spellings;
  std::vector<std::optional<ValueType>> known_types;
  const auto spelt = [&] {
    return without_stand_ins(resolved(with_stand_ins(skeleton, known_types, spellings), use),
                             spellings);
  };
  for (auto& part : parts) {
    // A wider type than the column's would keep its index from being used.
    part.keeps_guess = surroundings_.table != nullptr && !part.comparison.name.empty();
    const auto* compared = compared_column(part);
    const auto type = compared != nullptr ? compared->type : part.value.type;
    known_types.push_back(type);
    const auto parameter = fmt::format("${}", spellings.size() + 1);
    spellings.push_back(type ? fmt::format("CAST({} AS {})", parameter, type->name) : parameter);
  }
  const auto with_parameters = spelt();
  const auto from = sql::print(surroundings_.from);
  const auto types =
      use == Use::Statement
          ? find_types(*session_, sql::print(with_parameters), parts, std::nullopt)
          : find_types(*session_, fmt::format("SELECT {} {}", sql::print(with_parameters), from),
                       parts, column.type.kind);
  const auto for_column = [&](sql::Nodes nodes) {
    if (use != Use::Value) return nodes;
    return assignable(std::move(nodes), catalog::describe_type(*session_, types.columns.at(0)),
                      column.type, format_of(column));
  };
  const auto* table = surroundings_.table;
  if (use == Use::Value && (table == nullptr || table->kind != 'v')) {
    session_->describe(
        fmt::format("INSERT INTO {} ({}) OVERRIDING SYSTEM VALUE SELECT {} {}",
                    table != nullptr ? table->sql() : plan_->target.table,
                    pg::quote_name(column.name), sql::print(for_column(with_parameters)), from),
        types.parameters);
  }

  for (size_t i = 0; i < parts.size(); ++i) {
    const auto& part = parts[i];
    const auto* compared = compared_column(part);
    if (compared != nullptr) {
      spellings[i] =
          bind_compared(part, *compared, use == Use::Condition && part.comparison.is_equality);
      continue;
    }
    const uint32_t oid = types.parameters[i];
    const auto type = part.value.type ? *part.value.type : catalog::describe_type(*session_, oid);
    spellings[i] = bind_part(part, column, type);
    // A slot has no type that could be asked for, and || needs to know a CHAR when it meets one.
    if (oid == sql::CharOid || (use == Use::Statement && oid == sql::TextOid)) {
      known_types[i] = type;
    }
  }
  return for_column(spelt());
}

std::string ValueBinder::bind_part(const Part& part, const catalog::Column& column,
                                   const ValueType& type) {
  const auto format =
      part.value.format.empty() && !part.in_arithmetic && type.kind == column.type.kind
          ? format_of(column)
          : part.value.format;
  // A CASE is often there to keep some text from being converted, so the server does that, if and
  // when it gets there. Only a worker can apply a number's FORMAT, though.
  if (part.in_case && !part.value.is_typed &&
      (is_temporal(type.kind) ||
       (is_number(type.kind) && format.empty() && format_of(column).empty()))) {
    const auto text =
        sql::compose(add_slot({part.field, part.value.text, {TypeKind::Text, -1, "text"}}), {}, 0);
    const bool is_strict = !part.value.format.empty() && !part.value.also_reads_plain;
    return sql::print(
        is_strict ? sql::lower_casts(sql::Nodes{{Node::Kind::Cast, format, 0, true, text, type}})
                  : sql::read_text_as(text, type, format));
  }
  // A factor or a term need not be written as the column's values are.
  auto expression =
      part.in_arithmetic ? read_as(part.value, type) : read_for(column, part.value, type);
  return add_slot({part.field, std::move(expression).value(), type});
}

// A key that its column could not hold is refused. One with too many decimals matches nothing.
std::string ValueBinder::bind_compared(const Part& part, const catalog::Column& column,
                                       bool is_key) {
  const auto wide = unbounded(column.type);
  std::string slot;
  if (is_key && !part.in_case && column.type.kind == TypeKind::Numeric &&
      column.type.modifier >= 0) {
    slot = add_slot(
        {part.field,
         wrap(Operation::Check, read_for(column, part.value, wide).value(), "", column.type),
         wide});
  } else {
    slot = bind_part(part, column, is_key && wide.kind == TypeKind::Text ? column.type : wide);
  }
  return column.is_uppercase ? fmt::format("CAST(upper({}) AS {})", slot, wide.name) : slot;
}

}  // namespace convoy::plan
