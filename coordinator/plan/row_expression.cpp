#include "coordinator/plan/row_expression.h"

#include <fmt/core.h>

#include "coordinator/catalog/catalog.h"
#include "coordinator/plan/layout/schema.h"
#include "coordinator/plan/values/fields.h"
#include "coordinator/sql/bind/bind.h"
#include "coordinator/sql/emit/client.h"
#include "coordinator/sql/emit/worker.h"
#include "coordinator/sql/parse/parser.h"

namespace convoy::plan {
namespace {

using Written = script::Expression;
using Kind = sql::Expression::Kind;
using sql::list_of;

// Gives a script's expression to the SQL binder, as a syntax tree whose positions are numbers of
// the script's own.
class RowBinder {
 public:
  explicit RowBinder(const Columns& columns) : columns_(&columns) {}

  std::pair<Expression, Type> run(const Written& written, bool is_condition) {
    sql::Catalog none;
    sql::Context context{&none, {.is_case_specific = true}};
    context.fields = Fields(*columns_).typed(context.settings);
    for (size_t i = 0; i < columns_->size(); ++i) {
      const auto& declared = (*columns_)[i].type;
      if (declared.kind != TypeKind::Text) context.fields[i].type = Type::of(declared);
    }
    try {
      const auto tree = sql::bind_value(checked(written, is_condition), context);
      return {sql::to_client(tree), tree.type};
    } catch (const sql::Error& error) {
      throw script::error_at(places_.at(error.byte_offset), error, ExitCode::Usage);
    }
  }

 private:
  static bool is_test(const Written& written) {
    return written.kind == Written::Kind::Operation &&
           !is_one_of(written.text.value, {"+", "-", "*", "/", "||"});
  }

  sql::Expression checked(const Written& written, bool is_condition) {
    if (is_test(written) == is_condition) return tree_of(written);
    throw script::error_at(written.text.location(),
                           is_condition ? "expected a condition, such as a comparison"
                                        : "expected a value, not a condition");
  }

  sql::Expression tree_of(const Written& written) {
    const size_t at = places_.size();
    places_.push_back(written.text.location());
    const auto& text = written.text.value;
    const bool is_logic =
        written.kind == Written::Kind::Operation && is_one_of(text, {"AND", "OR", "NOT"});
    std::vector<sql::Expression> operands;
    for (size_t i = 0; i < written.operands.size(); ++i) {
      const bool is_when =
          written.kind == Written::Kind::Case && i % 2 == 0 && i + 1 < written.operands.size();
      operands.push_back(checked(written.operands[i], is_logic || is_when));
    }
    switch (written.kind) {
      case Written::Kind::Column:
        return sql::make(Kind::Field, at,
                         (*columns_)[find_column(written.text, *columns_)].field.name);
      case Written::Kind::Number: return sql::make(Kind::Number, at, text);
      case Written::Kind::String: return sql::make(Kind::String, at, text);
      case Written::Kind::Null: return null_of(written, at);
      case Written::Kind::Case: return sql::make(Kind::Case, at, "", std::move(operands));
      case Written::Kind::Operation: break;
    }
    if (is_logic) {
      return sql::make(text == "AND"  ? Kind::And
                       : text == "OR" ? Kind::Or
                                      : Kind::Not,
                       at, "", std::move(operands));
    }
    if (text == "||") return sql::make(Kind::Concat, at, "", std::move(operands));
    if (text.starts_with("IS")) {
      auto test = sql::make(Kind::Is, at, "NULL", std::move(operands));
      return text == "IS NULL" ? std::move(test)
                               : sql::make(Kind::Not, at, "", list_of(std::move(test)));
    }
    if (is_test(written)) return sql::make(Kind::Compare, at, text, std::move(operands));
    if (operands.size() == 1) operands.insert(operands.begin(), sql::make(Kind::Number, at, "0"));
    return folded(std::move(operands), text, at);
  }

  static sql::Expression null_of(const Written& written, size_t at) {
    auto null = sql::make(Kind::Null, at);
    if (!written.type || value_type_of(*written.type).name.empty()) return null;
    auto cast = sql::make(Kind::Cast, at, "", list_of(std::move(null)));
    cast.spec = std::make_shared<const sql::TypeSpec>(
        sql::TypeSpec{Type::of(value_type_of(*written.type))});
    return cast;
  }

  // A script's operation takes any number of operands, from left to right.
  static sql::Expression folded(std::vector<sql::Expression> operands, const std::string& sign,
                                size_t at) {
    auto result = std::move(operands[0]);
    for (size_t i = 1; i < operands.size(); ++i) {
      result =
          sql::make(Kind::Arithmetic, at, sign, list_of(std::move(result), std::move(operands[i])));
    }
    return result;
  }

  const Columns* columns_;
  std::vector<script::Location> places_;
};

// The fewest characters that the value can have, if it is not NULL.
int64_t least_length(const Expression& value) {
  switch (value.operation) {
    case Operation::Null: return INT64_MAX;
    case Operation::Literal: return static_cast<int64_t>(count_characters(value.text));
    case Operation::Pad: return value.length;
    case Operation::Case: break;
    default: return 0;
  }
  int64_t least = least_length(value.operands.back());
  for (size_t i = 1; i < value.operands.size(); i += 2) {
    least = std::min(least, least_length(value.operands[i]));
  }
  return least;
}

}  // namespace

size_t find_column(const script::Text& name, const Columns& columns) {
  std::vector<std::string> names;
  for (const auto& column : columns) names.push_back(column.field.name);
  if (const auto index = catalog::match_name(name.value, names)) return *index;
  throw script::error_at(name.location(), fmt::format("the schema has no column {}", name.value),
                         suggest(name.value, names));
}

Expression bind_condition(const script::Expression& condition, const Columns& columns) {
  return RowBinder(columns).run(condition, true).first;
}

Expression bind_value(const script::Expression& value, const Columns& columns, Column& result) {
  auto [code, own] = RowBinder(columns).run(value, false);
  if (own.is(Type::Kind::Char)) result.width = own.length < 0 ? Column::uneven : own.length;
  result.least_length = least_length(code);
  auto& type = result.type;
  if (!result.declared) {
    type = own.is_number() ? Type::decimal().value_type() : result.field.type;
    result.field.type = type;
    return std::move(code);
  }
  if (!is_number(type.kind)) return std::move(code);
  if (own.is_known() && !own.is_number()) {
    throw script::error_at(value.text.location(),
                           fmt::format("column {} is declared as {}, but this value is text",
                                       result.field.name, result.declared->name));
  }
  result.field.type = type;
  if (const auto declared = Type::of(type);
      declared.is(Type::Kind::Decimal) && declared.scale >= 0) {
    code = sql::wrap(Operation::Round, std::move(code));
    code.length = declared.scale;
    code.index = -1;
  }
  return sql::wrap(Operation::Cast, std::move(code), result.field.name, type);
}

std::string describe(const script::Expression& expression) {
  if (expression.kind == Written::Kind::Column) return lower(expression.text.value);
  auto text = fmt::format("({}:{}", static_cast<int>(expression.kind), expression.text.value);
  for (const auto& operand : expression.operands) text += " " + describe(operand);
  return text + ')';
}

}  // namespace convoy::plan
