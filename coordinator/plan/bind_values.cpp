#include "coordinator/plan/bind_values.h"

#include <fmt/core.h>

#include <algorithm>

#include "common/formats/format_phrase.h"
#include "common/pg/ledger.h"
#include "common/pg/quote.h"
#include "coordinator/catalog/names.h"
#include "coordinator/sql/casts.h"

namespace convoy::plan {
namespace {

using sql::Node;

constexpr uint32_t integer_oid = 23;
constexpr uint32_t text_oid = 25;
constexpr uint32_t date_oid = 1082;
constexpr uint32_t timestamp_oid = 1114;
constexpr uint32_t timestamptz_oid = 1184;
constexpr uint32_t numeric_oid = 1700;

// A part of a server expression that a worker computes.
struct Part {
  WorkerValue value;
  std::string field;
  bool in_arithmetic = false;
  bool in_case = false;
};

std::string first_field(sql::Span value) {
  const auto fields = fields_in(value);
  return fields.empty() ? "" : fields[0]->text;
}

bool is_arithmetic(sql::Span nodes, size_t i) {
  return i < nodes.size() && nodes[i].kind == Node::Kind::Symbol &&
         is_one_of(nodes[i].text, {"+", "-", "*", "/", "%", "^"});
}

// Puts a Field node, named by the part's number, in place of each largest part that has fields.
sql::Nodes cut_out_parts(sql::Span nodes, const Fields& fields, std::vector<Part>& parts,
                         int open_cases = 0) {
  sql::Nodes out;
  for (size_t i = 0; i < nodes.size(); ++i) {
    open_cases += (nodes[i].is("CASE") ? 1 : 0) - (nodes[i].is("END") ? 1 : 0);
    const bool is_call =
        nodes[i].kind == Node::Kind::Word && i + 1 < nodes.size() && nodes[i + 1].is_parentheses();
    const auto candidate = nodes.subspan(i, is_call ? 2 : 1);
    // Parentheses may be a call's own, so only what is inside them is looked at.
    auto value = nodes[i].kind != Node::Kind::Group && sql::has_fields(candidate)
                     ? worker_value(candidate, &fields)
                     : std::nullopt;
    if (value) {
      parts.push_back({std::move(*value), first_field(candidate),
                       is_arithmetic(nodes, i - 1) || is_arithmetic(nodes, i + candidate.size()),
                       open_cases > 0});
      out.push_back({Node::Kind::Field, std::to_string(parts.size() - 1), nodes[i].byte_offset});
      i += candidate.size() - 1;
    } else {
      out.push_back(nodes[i]);
      out.back().children = cut_out_parts(nodes[i].children, fields, parts, open_cases);
    }
  }
  return out;
}

sql::Nodes put_in(sql::Nodes nodes, const std::vector<std::string>& spellings) {
  for (auto& node : nodes) {
    // As a symbol, the spelling is printed as it is and passed over by name lookup.
    if (node.kind == Node::Kind::Field) {
      node = {Node::Kind::Symbol, spellings.at(parse_integer(node.text).value_or(0)),
              node.byte_offset};
    }
    node.children = put_in(std::move(node.children), spellings);
  }
  return nodes;
}

void collect_words(sql::Span nodes, std::vector<std::string>& words) {
  for (const auto& node : nodes) {
    if (node.is_name()) words.push_back(lower(node.text));
    collect_words(node.children, words);
  }
}

// The server's guess at a field's type may bend its value: an integer beside the constant 0, a
// float inside ABS, a date or a zoned time on its way to a timestamp. Returns a type that would
// not, or 0.
uint32_t truer_type(TypeKind guessed, TypeKind result, TypeKind column) {
  if (is_number(guessed) && guessed != TypeKind::Numeric) return numeric_oid;
  if (!is_temporal(guessed) || guessed != result || guessed == column) return 0;
  switch (column) {
    case TypeKind::Date: return date_oid;
    case TypeKind::Timestamp: return timestamp_oid;
    case TypeKind::TimestampTz: return timestamptz_oid;
    default: return 0;
  }
}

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

// Finds the type that each place in an expression needs, by asking the server.
class TypeFinder {
 public:
  TypeFinder(pg::Connection& session, std::string query, const std::vector<Part>& parts)
      : session_(&session), query_(std::move(query)), parts_(&parts) {}

  pg::Description run(TypeKind column) {
    // What the fields are taken for, in arithmetic and elsewhere; 0 leaves it to the server.
    std::vector<std::pair<uint32_t, uint32_t>> guesses{
        {numeric_oid, 0}, {0, 0}, {numeric_oid, numeric_oid}};
    guesses.emplace(is_temporal(column) ? guesses.begin() + 1 : guesses.end(), integer_oid, 0);
    std::optional<pg::Description> found;
    for (const auto& [in_arithmetic, elsewhere] : guesses) {
      std::vector<uint32_t> types;
      for (const auto& part : *parts_) {
        types.push_back(part.value.type ? 0 : part.in_arithmetic ? in_arithmetic : elsewhere);
      }
      if (!found) found = attempt(types);
    }
    if (!found) throw pg::Error(first_error_.value());
    const auto kind_of = [&](uint32_t oid) { return catalog::describe_type(*session_, oid).kind; };
    const auto result = kind_of(found->columns.at(0));
    for (size_t i = 0; i < parts_->size(); ++i) {
      auto types = found->parameters;
      types[i] = (*parts_)[i].value.type ? 0 : truer_type(kind_of(types[i]), result, column);
      if (auto truer = types[i] == 0 ? std::nullopt : attempt(types)) found = truer;
    }
    return *found;
  }

 private:
  std::optional<pg::Description> attempt(std::vector<uint32_t> types) {
    try {
      return session_->describe(query_, types);
    } catch (const pg::Error& error) {
      if (error.fault_kind() != FaultKind::Fatal) throw;
      // A place that takes any type, as before IS NULL, gets text. The message has its number.
      const auto rest =
          std::string_view(error.fields.message).substr(error.fields.message.find('$') + 1);
      const auto number = static_cast<size_t>(
          parse_integer(rest.substr(0, rest.find_first_not_of("0123456789"))).value_or(0));
      if (error.fields.sqlstate == "42P18" && number >= 1 && number <= types.size() &&
          types[number - 1] == 0) {
        types[number - 1] = text_oid;
        return attempt(std::move(types));
      }
      if (!first_error_) first_error_ = error;
      return std::nullopt;
    }
  }

  pg::Connection* session_;
  std::string query_;
  const std::vector<Part>* parts_;
  std::optional<pg::Error> first_error_;
};

sql::Nodes resolved(pg::Connection& session, sql::Span value) {
  auto query = sql::compose("SELECT ($1)", {value}, value[0].byte_offset);
  catalog::resolve_names(session, query);
  return {std::move(query[1])};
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

}  // namespace

void ValueBinder::bind(const catalog::Column& column, sql::Span value) {
  TargetColumn bound{.name = column.name, .type = column.type, .field = first_field(value)};
  try {
    auto expression = by_worker(column, value);
    if (!expression && !sql::has_fields(value)) expression = as_constant(column, value);
    if (expression) {
      bound.sql = add_slot(
          {bound.field.empty() ? column.name : bound.field, std::move(*expression), column.type});
    } else {
      bound.sql = by_server(column, value);
      plan_->target.computed = true;
    }
  } catch (const pg::Error& error) {
    if (error.fault_kind() != FaultKind::Fatal) throw;
    throw sql::Error(value[0].byte_offset,
                     fmt::format("the value for column {}: {}", column.name, error.what()),
                     error.hint);
  }
  plan_->target.columns.push_back(std::move(bound));
}

std::string ValueBinder::add_slot(Slot slot) {
  plan_->slots.push_back(std::move(slot));
  return pg::slot_column(plan_->slots.size() - 1);
}

std::optional<Expression> ValueBinder::by_worker(const catalog::Column& column,
                                                 sql::Span value) const {
  auto found = worker_value(
      value, fields_, column.type.kind == TypeKind::Text ? Numbers::AreText : Numbers::NeedServer);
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
  if (format.empty() || !is_alike || !value.format.empty()) return read_as(std::move(value), type);
  value.text = wrap(Operation::ColumnFormat, std::move(value.text), format, column.type);
  return read_as(std::move(value), type);
}

// Evaluated once for the step, unless a function in it may give another value each time.
std::optional<Expression> ValueBinder::as_constant(const catalog::Column& column, sql::Span value) {
  std::vector<std::string> words;
  collect_words(value, words);
  if (!words.empty() &&
      !session_
           ->run("SELECT FROM pg_proc WHERE provolatile = 'v' AND lower(proname) = ANY ($1)",
                 {pg::array_of(words)})
           .empty()) {
    return std::nullopt;
  }
  auto text = sql::print(resolved(*session_, sql::lower_casts(value)));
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

std::string ValueBinder::by_server(const catalog::Column& column, sql::Span value) {
  std::vector<Part> parts;
  const auto skeleton = sql::lower_casts(cut_out_parts(column.type.kind == TypeKind::Text
                                                           ? with_text_results(value)
                                                           : sql::Nodes(value.begin(), value.end()),
                                                       *fields_, parts));
  std::vector<std::string> spellings;
  for (const auto& part : parts) {
    const auto parameter = fmt::format("${}", spellings.size() + 1);
    spellings.push_back(part.value.type
                            ? fmt::format("CAST({} AS {})", parameter, part.value.type->name)
                            : parameter);
  }
  const auto with_parameters = resolved(*session_, put_in(skeleton, spellings));
  const auto types =
      TypeFinder(*session_, "SELECT " + sql::print(with_parameters), parts).run(column.type.kind);
  const auto result_type = catalog::describe_type(*session_, types.columns.at(0));
  session_->describe(fmt::format("INSERT INTO {} ({}) OVERRIDING SYSTEM VALUE SELECT {}",
                                 plan_->target.table, pg::quote_name(column.name),
                                 sql::print(assignable(with_parameters, result_type, column.type,
                                                       format_of(column)))),
                     types.parameters);

  for (size_t i = 0; i < parts.size(); ++i) {
    const auto type =
        parts[i].value.type.value_or(catalog::describe_type(*session_, types.parameters[i]));
    const auto& part = parts[i];
    const auto format =
        part.value.format.empty() && !part.in_arithmetic && type.kind == column.type.kind
            ? format_of(column)
            : part.value.format;
    // A CASE is often there to keep some text from being converted, so the server does that, if and
    // when it gets there. Only a worker can apply a number's FORMAT, though.
    if (part.in_case && (is_temporal(type.kind) ||
                         (is_number(type.kind) && format.empty() && format_of(column).empty()))) {
      const auto text =
          sql::compose(add_slot({part.field, part.value.text, {TypeKind::Text, -1, "text"}}), {},
                       value[0].byte_offset);
      const bool is_strict = !part.value.format.empty() && !part.value.also_reads_plain;
      spellings[i] = sql::print(
          is_strict ? sql::lower_casts(sql::Nodes{
                          {Node::Kind::Cast, format, value[0].byte_offset, true, text, type}})
                    : sql::read_text_as(text, type, format));
      continue;
    }
    // A factor or a term need not be written as the column's values are.
    auto expression =
        part.in_arithmetic ? read_as(part.value, type) : read_for(column, part.value, type);
    spellings[i] = add_slot({part.field, std::move(expression).value(), type});
  }
  return sql::print(assignable(resolved(*session_, put_in(skeleton, spellings)), result_type,
                               column.type, format_of(column)));
}

}  // namespace convoy::plan
