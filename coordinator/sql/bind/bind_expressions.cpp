// The kinds of expression, and those that need no file of their own.
#include <fmt/core.h>

#include "coordinator/sql/bind/binder.h"
#include "coordinator/sql/emit/postgres.h"
#include "coordinator/sql/parse/procedure.h"

namespace convoy::sql {
namespace {

using Kind = Expression::Kind;

// Aliases can nest values far deeper than the parser lets any one of them be.
constexpr int deepest = 300;
constexpr int32_t most_digits = 38;

Bound number(const std::string& text) {
  if (text.find_first_of("eE") != std::string::npos) return literal(text, Type::floating());
  if (const auto whole = parse_integer(text)) {
    const auto fits = [&](int64_t most) { return *whole <= most && *whole >= -most - 1; };
    auto type = Type::integer(fits(INT8_MAX) ? 3 : fits(INT16_MAX) ? 5 : fits(INT32_MAX) ? 10 : 19);
    type.bytes = std::max(type.bytes, 4);
    return literal(std::to_string(*whole), type);
  }
  const size_t point = std::min(text.find('.'), text.size() - 1);
  const auto scale = static_cast<int32_t>(text.size() - point - 1);
  const auto digits = std::max(static_cast<int32_t>(std::ranges::count_if(text, is_digit)), 1);
  return literal(text, digits > most_digits ? Type::decimal() : Type::decimal(digits, scale));
}

// What the server is asked about in a value's place. A constant stands for itself, since an
// untyped string may be of whatever type its place needs.
Bound stand_in(const Bound& value) {
  if (value.is_constant() || !value.type.is_known()) return value;
  return text_node(fmt::format("CAST(NULL AS {})", value.type.sql()));
}

}  // namespace

BindError bind_error(size_t at, std::string sqlstate, std::string message, std::string hint) {
  return {at, {std::move(sqlstate), std::move(message), std::move(hint)}};
}

Bound with_operation(Operation operation, Bound value, std::string sign) {
  value.sign = std::move(sign);
  value.operation = operation;
  return value;
}

Bound condition_of(std::string text, Bounds operands) {
  return pattern(std::move(text), {Type::Kind::Boolean}, std::move(operands));
}

Bound all_of(Bounds conditions) {
  if (conditions.empty()) return literal("true", {Type::Kind::Boolean});
  if (conditions.size() == 1) return std::move(conditions[0]);
  auto all = joined(std::move(conditions), " AND ", "(", ")");
  all.type = {Type::Kind::Boolean};
  return with_operation(Operation::And, std::move(all));
}

std::vector<Bound*> pointers_to(Bounds& values) {
  std::vector<Bound*> pointers;
  for (auto& value : values) pointers.push_back(&value);
  return pointers;
}

Bound Binder::value(const Expression& written) {
  if (++depth_ > deepest) {
    throw Error(written.at, fmt::format("the SQL is nested more than {} deep", deepest));
  }
  auto bound = any_value(written);
  --depth_;
  bound.at = written.at;
  return bound;
}

Bound Binder::condition(const Expression& written) {
  auto bound = value(written);
  if (bound.type.is_text() && (bound.has_fields || bound.is_constant())) {
    return convert(std::move(bound), {Type::Kind::Boolean});
  }
  if (bound.type.is_known() && !bound.type.is(Type::Kind::Boolean)) {
    throw bind_error(written.at, "42804", "expected a condition, such as a comparison");
  }
  return bound;
}

Bounds Binder::values(const std::vector<Expression>& written) {
  Bounds bound;
  bound.reserve(written.size());
  for (const auto& each : written) bound.push_back(value(each));
  return bound;
}

Bound Binder::string(std::string text) const {
  auto type = text_type();
  type.length = std::max(static_cast<int32_t>(count_characters(text)), 1);
  return literal(std::move(text), std::move(type));
}

Bound Binder::field(const std::string& name, size_t at) const {
  if (context_->variables != nullptr) {
    if (auto variable = context_->variables->find(variable_path(name))) return std::move(*variable);
    throw Error(at, fmt::format("there is no variable {} here", printable(name)));
  }
  const auto& fields = context_->fields;
  auto found = std::ranges::find(fields, name, &Field::name);
  if (found == fields.end()) {
    found =
        std::ranges::find_if(fields, [&](const Field& each) { return same_word(each.name, name); });
  }
  if (found == fields.end() && !context_->has_any_field) {
    std::vector<std::string> names;
    for (const auto& each : fields) names.push_back(each.name);
    if (names.empty()) throw Error(at, fmt::format("there is no input here, so no field {}", name));
    throw Error(at, fmt::format("the input has no field {}", name),
                suggest(name, names, "its fields are " + convoy::join(names)));
  }
  Bound made{Bound::Kind::Field, found == fields.end() ? text_type() : found->type, name};
  made.index = found - fields.begin();
  made.at = at;
  made.has_fields = true;
  return made;
}

Bound Binder::choice(const Expression& written) {
  const bool is_simple = written.kind == Kind::SimpleCase;
  const size_t first = is_simple ? 1 : 0;
  Bounds operands;
  for (size_t i = 0; i < written.operands.size(); ++i) {
    const bool is_condition = !is_simple && i % 2 == 0 && i + 1 < written.operands.size();
    operands.push_back(is_condition ? condition(written.operands[i]) : value(written.operands[i]));
  }
  std::vector<Bound*> compared{operands.data()};
  std::vector<Bound*> results{&operands.back()};
  std::string text = is_simple ? "CASE $1" : "CASE";
  for (size_t i = first; i + 1 < operands.size(); i += 2) {
    compared.push_back(&operands[i]);
    results.insert(results.end() - 1, &operands[i + 1]);
    text += fmt::format(" WHEN ${} THEN ${}", i + 1, i + 2);
  }
  if (is_simple) {
    const auto equality =
        std::max(align(compared, true), is_teradata() ? Equality::IgnoresBlanks : Equality::Exact);
    for (auto* each : compared) *each = key_of(std::move(*each), equality);
  }
  auto type = unite(results);
  text += fmt::format(" ELSE ${} END", operands.size());
  return with_operation(Operation::Case,
                        pattern(text, std::move(type), std::move(operands), Bound::Kind::Choice),
                        is_simple ? "=" : "");
}

// The server gives the type. If it has no use for text in some place, it is asked what that place
// takes, and the text is converted. `after` completes the expression for that question alone.
Bound Binder::opaque(const std::string& text, Bounds operands, size_t at,
                     const std::string& after) {
  if (std::ranges::any_of(operands,
                          [](const Bound& each) { return each.type.is(Type::Kind::Unknown); })) {
    return pattern(text, {}, std::move(operands));
  }
  std::vector<size_t> texts;
  Bounds asked;
  for (const auto& operand : operands) {
    if (operand.type.is_text() && !operand.is_constant() && (is_teradata() || operand.has_fields)) {
      texts.push_back(asked.size());
    }
    asked.push_back(stand_in(operand));
  }
  std::optional<BindError> refusal;
  for (const auto* guess :
       {"", "{}", "CAST({} AS numeric)", "CAST({} AS integer)", "CAST({} AS timestamp)"}) {
    for (size_t i = 0; *guess != 0 && i < texts.size(); ++i) {
      asked[texts[i]] = text_node(fmt::format(fmt::runtime(guess), fmt::format("${}", i + 1)));
    }
    try {
      auto [result, parameters] = catalog_->describe(to_postgres(phrase(text + after, asked)));
      // The server prefers a float, which would bend a decimal.
      if (guess == std::string_view("{}") &&
          std::ranges::count(parameters, Type::Kind::Float, &Type::kind) > 0) {
        continue;
      }
      for (size_t i = 0; i < std::min(parameters.size(), texts.size()); ++i) {
        auto& operand = operands[texts[i]];
        if (!parameters[i].is_text()) operand = convert(std::move(operand), parameters[i]);
      }
      result.equality = text_type().equality;
      return pattern(text, std::move(result), std::move(operands));
    } catch (const pg::Error& error) {
      if (error.fault_kind() != FaultKind::Fatal) throw;
      if (!refusal) refusal.emplace(at, error.fields);
      if (texts.empty()) break;
    }
  }
  throw BindError(refusal.value());
}

Bound Binder::any_value(const Expression& written) {
  const auto& operands = written.operands;
  switch (written.kind) {
    case Kind::Null: return {};
    case Kind::Number: return number(written.text);
    case Kind::String: return string(written.text);
    case Kind::Literal: {
      const auto& type = written.spec->type.value();
      return type.is_temporal() ? convert(string(written.text), type) : literal(written.text, type);
    }
    case Kind::Name: return name(written);
    case Kind::Field: return field(written.text, written.at);
    case Kind::Arithmetic: return arithmetic(written);
    case Kind::Concat: return concatenate(values(operands), written.at);
    case Kind::Difference: return difference(written);
    case Kind::Compare: return comparison(written);
    case Kind::Between: return between(written);
    case Kind::Is:
      if (written.text.ends_with("UNTIL_CHANGED")) {
        return condition_of(written.text.starts_with("NOT")
                                ? "(CAST($1 AS date) <> DATE '9999-12-31')"
                                : "(CAST($1 AS date) = DATE '9999-12-31')",
                            values(operands));
      }
      return with_operation(
          is_one_of(written.text, {"NULL", "NOT NULL"}) ? Operation::IsNull : Operation::Null,
          condition_of(fmt::format("($1 IS {})", written.text), values(operands)),
          written.text.starts_with("NOT") ? "NOT" : "");
    case Kind::And:
    case Kind::Or: {
      Bounds conditions;
      for (const auto& each : operands) conditions.push_back(condition(each));
      if (written.kind == Kind::And) return all_of(std::move(conditions));
      auto either = joined(std::move(conditions), " OR ", "(", ")");
      either.type = {Type::Kind::Boolean};
      return with_operation(Operation::Or, std::move(either));
    }
    case Kind::Not:
      return with_operation(Operation::Not,
                            condition_of("(NOT $1)", list_of(condition(operands[0]))));
    case Kind::Case:
    case Kind::SimpleCase: return choice(written);
    case Kind::Cast: return cast(written);
    case Kind::Call: return call(written);
    case Kind::Row: return joined(values(operands), ", ", "ROW(", ")");
    case Kind::Subquery: {
      auto rows = query(*written.query);
      if (rows.columns.size() > 1) {
        throw bind_error(written.at, "42601", "this query must have one column");
      }
      auto type = rows.columns.empty() ? Type() : rows.columns[0].type;
      type.equality = std::max(type.equality, Equality::IgnoresBlanks);
      return pattern("($1)", std::move(type), list_of(std::move(rows.tree)));
    }
    case Kind::Exists: return condition_of("EXISTS ($1)", list_of(query(*written.query).tree));
    case Kind::Postgres: return opaque(written.text, values(operands), written.at);
    default: throw syntax_error(written.at, "SQL syntax: expected a value");
  }
}

Bound bind_value(const Expression& value, const Context& context) {
  return Binder(context).value(value);
}

}  // namespace convoy::sql
