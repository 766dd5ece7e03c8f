// How values are compared, grouped and sorted. `align` is the one place that decides it.
#include <fmt/core.h>

#include "coordinator/sql/bind/binder.h"

namespace convoy::sql {
namespace {

using Kind = Type::Kind;
using Quantifier = Expression::Quantifier;

// Up to so many values of an IN are each looked up in an index that counts trailing blanks.
constexpr size_t most_lookups = 64;
constexpr int32_t most_trailing_blanks = 1000;

bool is_exact_column(const Bound& value) {
  return value.is(Bound::Kind::Column) && value.type.is_text() &&
         value.type.equality == Equality::Exact;
}

// Whether `value` is the same for all rows of the column's table, so that an index could find them.
bool is_fixed_for(const Bound& value, const Bound& column) {
  return column.is(Bound::Kind::Column) && value.scopes < column.scopes && !value.is_volatile;
}

Bound compared(Bound left, const std::string& sign, Bound right, Equality equality) {
  return with_operation(
      sign.starts_with("IS") ? Operation::Null : Operation::Compare,
      condition_of(fmt::format("($1 {} $2)", sign),
                   list_of(key_of(std::move(left), equality), key_of(std::move(right), equality))),
      sign);
}

Bound any_or_all(Bounds conditions, bool is_all) {
  if (is_all || conditions.size() == 1) return all_of(std::move(conditions));
  auto either = joined(std::move(conditions), " OR ", "(", ")");
  either.type = {Kind::Boolean};
  return with_operation(Operation::Or, std::move(either));
}

// A pattern that holds `$1 test` for any or all of the later operands, which `test` calls {}.
Bound quantified(Bounds operands, const std::string& test, bool is_all) {
  std::vector<std::string> tests;
  for (size_t i = 2; i <= operands.size(); ++i) {
    tests.push_back("$1 " + replace_all(test, "{}", fmt::format("${}", i)));
  }
  return condition_of('(' + join(tests, is_all ? " AND " : " OR ") + ')', std::move(operands));
}

}  // namespace

// Converts the values to types that compare, and returns the rule for text among them.
Equality Binder::align(const std::vector<Bound*>& values, bool is_equality) {
  const auto any = [&](auto test) {
    return std::ranges::any_of(values, [&](const Bound* value) { return test(*value); });
  };
  if (any([](const Bound& value) { return value.type.is(Kind::Unknown); })) return Equality::Exact;
  const Bound* model = nullptr;
  for (const auto* value : values) {
    if (!value->type.is_known() || value->type.is_text()) continue;
    if (model == nullptr || (value->is(Bound::Kind::Column) && !model->is(Bound::Kind::Column))) {
      model = value;
    }
  }
  // PostgreSQL compares no text column with a number, so there a typed field gives way.
  const bool has_text_column =
      any([](const Bound& value) { return value.is(Bound::Kind::Column) && value.type.is_text(); });
  if (model != nullptr && model->has_fields && has_text_column && !is_teradata()) {
    for (auto* value : values) {
      *value = value->has_fields ? as_text(std::move(*value)) : std::move(*value);
    }
    model = nullptr;
  }
  if (model == nullptr) {
    auto equality = Equality::IgnoresCase;
    for (const auto* value : values) {
      // A field finds a key that a script has made by that key's own rule, in either dialect.
      const bool is_neutral =
          !value->type.is_text() || (!is_teradata() && value->has_fields && has_text_column);
      if (!is_neutral) {
        equality = std::min(equality, is_teradata() || value->is(Bound::Kind::Column)
                                          ? value->type.equality
                                          : Equality::Exact);
      }
    }
    return is_teradata() || any([](const Bound& value) { return value.has_fields; })
               ? equality
               : Equality::Exact;
  }
  auto type = model->type.unbounded();
  const bool is_key = is_equality && model->is(Bound::Kind::Column);
  const bool has_number = any([](const Bound& value) { return value.type.is_number(); });
  const bool has_date = any([](const Bound& value) { return value.type.is(Kind::Date); });
  for (auto* value : values) {
    const auto& own = value->type;
    if (own.is_text()) {
      if (value->is(Bound::Kind::Literal) && type.is(Kind::Integer) &&
          parse_integer(trim(value->text))) {
        *value = literal(std::to_string(parse_integer(trim(value->text)).value_or(0)),
                         Type::integer(19));
      } else if (is_teradata() || value->has_fields) {
        // As the column's own type, a field can be looked up in its index.
        const bool is_wider = type.is(Kind::Integer) && !(is_key && value->has_fields);
        if (!type.is(Kind::Other) || !value->is_constant()) {
          *value = convert(std::move(*value), is_wider ? Type::decimal() : type);
        }
      }
    } else if (is_key && value->is(Bound::Kind::Field) && own.is_number() && type.is_number()) {
      *value = convert(std::move(*value), type);
    }
    if (!is_teradata()) continue;
    if (has_number && (value->type.is(Kind::Date) || value->type.is(Kind::Time))) {
      *value = as_number(std::move(*value));
    }
    if (has_number && value->type.is(Kind::Interval)) {
      *value = convert(std::move(*value), Type::decimal());
    }
    if (has_date && value->type.is_timestamp()) *value = convert(std::move(*value), {Kind::Date});
  }
  return Equality::Exact;
}

Binder::Comparison Binder::aligned(Bound left, Bound right, const std::string& sign) {
  Comparison sides{std::move(left), std::move(right)};
  sides.equality = align({&sides.left, &sides.right}, sign == "=");
  if (!sides.left.type.is_text() || !sides.right.type.is_text() ||
      sides.equality != Equality::Exact) {
    return sides;
  }
  // A plain unique index tells 'a' from 'a ', and an upsert must find the row that it would meet.
  const bool is_lookup =
      sign == "=" && (sides.left.has_fields || sides.right.has_fields ||
                      (is_exact_column(sides.left) && is_exact_column(sides.right)));
  if (is_teradata() && !is_lookup) sides.equality = Equality::IgnoresBlanks;
  if (sides.equality != Equality::Exact) return sides;
  for (auto [value, other] : {std::pair{&sides.left, &sides.right}, {&sides.right, &sides.left}}) {
    if (!value->has_fields) continue;
    *value = other->type.is(Kind::Char) ? convert(std::move(*value), other->type.unbounded())
                                        : without_padding(std::move(*value));
  }
  return sides;
}

bool Binder::has_hash_key(const Bound& value, Equality equality) const {
  return equality == Equality::IgnoresCase && value.is(Bound::Kind::Column) &&
         value.type.is(Kind::Varchar) && catalog_->case_mapping() != CaseMapping::Other;
}

// It compares as the column's key does, in half the time, but no index has it. A bpchar ignores its
// trailing blanks with no rtrim, and ASCII text needs no conversion to wide characters.
Bound Binder::hash_key(Bound column) const {
  return pattern(
      catalog_->case_mapping() == CaseMapping::Ascii
          ? R"((CAST(upper($1 COLLATE "default") AS bpchar) COLLATE "C"))"
          : R"((CAST(CASE WHEN octet_length($1) = length($1) THEN upper($1 COLLATE "C") )"
            R"(ELSE upper($1 COLLATE "default") COLLATE "C" END AS bpchar) COLLATE "C"))",
      Type::varchar(), list_of(std::move(column)));
}

Bound Binder::compare(Comparison sides, const std::string& sign) {
  if (sign == "=" && sides.left.lacks_index && sides.right.lacks_index &&
      has_hash_key(sides.left, sides.equality) && has_hash_key(sides.right, sides.equality)) {
    return condition_of("($1 = $2)",
                        list_of(hash_key(std::move(sides.left)), hash_key(std::move(sides.right))));
  }
  Bounds conditions;
  for (const auto& [column, value] :
       {std::pair{&sides.left, &sides.right}, {&sides.right, &sides.left}}) {
    if (sign != "=" || !column->type.is_text() || !value->type.is_text() ||
        !is_fixed_for(*value, *column) || column->type.equality == sides.equality ||
        !is_teradata()) {
      continue;
    }
    // These add nothing to the comparison itself, but let the column's own index be used.
    if (column->type.equality > sides.equality) {
      conditions.push_back(compared(*column, "=", *value, column->type.equality));
    } else if (column->type.is(Kind::Char)) {
      conditions.push_back(condition_of("($1 = CAST($2 AS bpchar))", list_of(*column, *value)));
    } else if (column->type.length >= 0 || value->is_constant()) {
      conditions.push_back(condition_of(
          fmt::format("($1 BETWEEN rtrim($2) AND rtrim($2) || repeat(' ', {}))",
                      column->type.length < 0 ? most_trailing_blanks : column->type.length),
          list_of(*column, *value)));
    }
  }
  conditions.push_back(
      compared(std::move(sides.left), sign, std::move(sides.right), sides.equality));
  return all_of(std::move(conditions));
}

Bound Binder::compare_with_list(const Expression& written) {
  const auto& operands = written.operands;
  const bool is_all = written.quantifier == Quantifier::All;
  Bounds conditions;
  if (operands[0].kind == Expression::Kind::Row) {
    for (size_t item = 1; item < operands.size(); ++item) {
      auto left = values(operands[0].operands);
      auto right = values(operands[item].operands);
      if (operands[item].kind != Expression::Kind::Row || left.size() != right.size()) {
        throw bind_error(operands[item].at, "42601",
                         fmt::format("expected {} values in parentheses", left.size()));
      }
      for (size_t i = 0; i < left.size(); ++i) {
        auto sides = aligned(std::move(left[i]), std::move(right[i]), written.text);
        left[i] = key_of(std::move(sides.left), sides.equality);
        right[i] = key_of(std::move(sides.right), sides.equality);
      }
      conditions.push_back(
          condition_of(fmt::format("(($1) {} ($2))", written.text),
                       list_of(joined(std::move(left)), joined(std::move(right)))));
    }
    return any_or_all(std::move(conditions), is_all);
  }
  auto bound = values(operands);
  if (written.quantifier > Quantifier::In && bound.size() == 2 &&
      (bound[1].type.name.ends_with("[]") || !is_teradata())) {
    return opaque(fmt::format("($1 {} {} ($2))", written.text, is_all ? "ALL" : "ANY"),
                  std::move(bound), written.at);
  }
  if (bound.size() == 2) {
    return compare(aligned(std::move(bound[0]), std::move(bound[1]), written.text), written.text);
  }
  if (is_exact_column(bound[0]) && bound.size() <= most_lookups) {
    for (size_t i = 1; i < bound.size(); ++i) {
      conditions.push_back(
          compare(aligned(bound[0], std::move(bound[i]), written.text), written.text));
    }
    return any_or_all(std::move(conditions), is_all);
  }
  const auto equality = std::max(align(pointers_to(bound), written.text == "="),
                                 is_teradata() ? Equality::IgnoresBlanks : Equality::Exact);
  for (auto& each : bound) each = key_of(std::move(each), equality);
  if (written.text != "=" || is_all) {
    return quantified(std::move(bound), written.text + " {}", is_all);
  }
  auto left = std::move(bound[0]);
  bound.erase(bound.begin());
  return with_operation(
      Operation::Compare,
      condition_of("($1 IN ($2))", list_of(std::move(left), joined(std::move(bound)))), "IN");
}

Bound Binder::compare_with_query(const Expression& written) {
  const auto& first = written.operands[0];
  auto left = first.kind == Expression::Kind::Row ? values(first.operands) : list_of(value(first));
  auto rows = query(written.query ? *written.query : *written.operands[1].query);
  if (!rows.columns.empty() && rows.columns.size() != left.size()) {
    throw bind_error(written.at, "42601",
                     fmt::format("the query has {} columns, and is compared with {}",
                                 rows.columns.size(), left.size()));
  }
  const bool is_like = written.text.ends_with("LIKE");
  rows = project(std::move(rows), [&](Bounds& columns) {
    for (size_t i = 0; i < columns.size(); ++i) {
      if (columns[i].type.is(Kind::Null)) {
        columns[i] = convert(std::move(columns[i]), left[i].type.unbounded());
      }
      auto sides = aligned(std::move(left[i]), std::move(columns[i]), written.text);
      const auto form = [&](Bound side) {
        if (!is_like) return key_of(std::move(side), sides.equality);
        return sides.equality == Equality::IgnoresCase ? in_case("upper", std::move(side))
                                                       : as_text(std::move(side));
      };
      left[i] = form(std::move(sides.left));
      columns[i] = form(std::move(sides.right));
      if (is_like && is_teradata()) {
        columns[i] = pattern("like_escape($1, $2)", text_type(),
                             list_of(std::move(columns[i]),
                                     text_node(written.escape.empty() ? "''" : written.escape)));
      }
    }
  });
  const auto* quantifier = !written.query                          ? ""
                           : written.quantifier == Quantifier::All ? "ALL "
                                                                   : "ANY ";
  return condition_of(fmt::format("(($1) {} {}($2))", written.text, quantifier),
                      list_of(joined(std::move(left)), std::move(rows.tree)));
}

// Trailing blanks count here, and a backslash is a character like any other.
Bound Binder::like(const Expression& written) {
  auto bound = values(written.operands);
  auto equality = Equality::IgnoresCase;
  for (auto& each : bound) {
    if (is_teradata() || each.has_fields) each = as_text(std::move(each));
    equality = std::min(equality, each.type.is_text() ? each.type.equality : Equality::Exact);
  }
  const bool is_blind = is_teradata() && equality == Equality::IgnoresCase;
  for (size_t i = 0; is_blind && i < bound.size(); ++i) {
    bound[i] = in_case("upper", std::move(bound[i]));
  }
  auto escape = replace_all(is_blind ? upper(written.escape) : written.escape, "$", "$$");
  if (escape.empty() && is_teradata()) escape = "''";
  auto test = quantified(std::move(bound),
                         written.text + " {}" + (escape.empty() ? "" : " ESCAPE " + escape),
                         written.quantifier == Quantifier::All);
  if (written.text != "LIKE" || test.operands.size() != 2) return test;
  if (escape.empty()) return with_operation(Operation::Like, std::move(test), "\\");
  const bool is_plain = escape.size() <= 3 && escape.starts_with('\'');
  return with_operation(is_plain ? Operation::Like : Operation::Null, std::move(test),
                        escape.substr(1, escape.size() - 2));
}

Bound Binder::comparison(const Expression& written) {
  const bool has_query = written.query || (written.operands[0].kind == Expression::Kind::Row &&
                                           written.operands[1].kind == Expression::Kind::Subquery);
  if (has_query) return compare_with_query(written);
  return written.text.ends_with("LIKE") ? like(written) : compare_with_list(written);
}

Bound Binder::between(const Expression& written) {
  auto bound = values(written.operands);
  const auto equality = std::max(align(pointers_to(bound), false),
                                 is_teradata() ? Equality::IgnoresBlanks : Equality::Exact);
  for (auto& each : bound) each = key_of(std::move(each), equality);
  return with_operation(Operation::Compare,
                        condition_of("($1 >= $2 AND $1 <= $3)", std::move(bound)), "BETWEEN");
}

Bound Binder::group_key(Bound value) const {
  const auto equality = is_teradata() ? value.type.equality : Equality::Exact;
  if (has_hash_key(value, equality)) return hash_key(std::move(value));
  return key_of(std::move(value), equality);
}

// Text sorts by code point, and NULL is the lowest value.
Bound Binder::sort_key(Bound value, const SortKey& written) const {
  const bool is_descending = written.is_descending.value_or(false);
  std::string text = is_descending ? "$1 DESC" : "$1";
  if (written.nulls_first || is_teradata()) {
    text += written.nulls_first.value_or(!is_descending) ? " NULLS FIRST" : " NULLS LAST";
  }
  const auto equality = is_teradata() ? value.type.plain().equality : Equality::Exact;
  return phrase(text, list_of(key_of(std::move(value), equality)));
}

}  // namespace convoy::sql
