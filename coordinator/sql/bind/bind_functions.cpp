// Calls of functions that work on one row.
#include <fmt/core.h>

#include "common/pg/quote.h"
#include "common/split_text.h"
#include "coordinator/sql/bind/binder.h"
#include "coordinator/sql/functions.h"

namespace convoy::sql {
namespace {

using Kind = Type::Kind;

Bound zero() { return literal("0", {Kind::Integer, 3, 0, 4}); }

Bound call_of(const std::string& name, Bounds arguments, Type type,
              Bound::Kind kind = Bound::Kind::Pattern) {
  auto made = joined(std::move(arguments), ", ", name + '(', ")");
  made.type = std::move(type);
  made.kind = kind;
  return made;
}

bool is_count(const Bound& value) {
  return value.is(Bound::Kind::Literal) && value.type.is(Kind::Integer) && value.text[0] != '-' &&
         value.text.size() < 10;
}

// A word's edge is \b in Teradata's patterns. PostgreSQL's take that for a backspace.
void translate_word_edges(std::string& expression) {
  for (size_t i = 0; i + 1 < expression.size(); ++i) {
    if (expression[i] != '\\') continue;
    auto& escaped = expression[++i];
    escaped = escaped == 'b' ? 'y' : escaped == 'B' ? 'Y' : escaped;
  }
}

}  // namespace

Bound Binder::make_volatile(Bound value) const {
  value.is_volatile = true;
  if (scope_ != nullptr && !scope_->ranges.empty() && !scope_->ranges[0].columns.empty() &&
      scope_->ranges[0].columns[0].value.is(Bound::Kind::Column)) {
    value.anchor = scope_->ranges[0].columns[0].value.text;
  }
  return value;
}

std::optional<Bound> Binder::listed_call(const std::string& name, Bounds& arguments) {
  const auto* function = find_function(name, arguments.size());
  if (function == nullptr || (function->is_shared && !is_teradata())) return std::nullopt;
  const auto& kinds = function->arguments;
  const auto defaults = split_text(function->defaults, '|');
  while (arguments.size() < kinds.size()) {
    const auto& text = defaults.at(defaults.size() - (kinds.size() - arguments.size()));
    arguments.push_back(kinds[arguments.size()] == 'i' ? literal(text, Type::integer())
                                                       : string(text));
  }
  const auto own_text = text_type_of(arguments);
  for (size_t i = 0; i < kinds.size(); ++i) {
    auto& argument = arguments[i];
    switch (kinds[i]) {
      case 't':
      case 'u': argument = as_text(std::move(argument), kinds[i] == 't'); break;
      case 'i': argument = convert(std::move(argument), Type::integer()); break;
      case 'x': argument = convert(std::move(argument), Type::decimal()); break;
      case 'f': argument = convert(std::move(argument), Type::floating()); break;
      case 'd': argument = as_moment(std::move(argument)); break;
      case 'D': argument = convert(as_moment(std::move(argument)), {Kind::Date}); break;
      default: break;
    }
  }
  const auto first = arguments[0].type.plain();
  const auto as = [&](Type type) {
    return with_operation(function->operation,
                          pattern(function->pattern, std::move(type), std::move(arguments)), name);
  };
  switch (function->result) {
    case 'i': return name == "RANDOM" ? make_volatile(as(Type::integer())) : as(Type::integer());
    case 'x': return as(Type::decimal());
    case 'f': return as(Type::floating());
    case 'D': return as({Kind::Date});
    case 't': return as(own_text);
    case 's': return as(text_type());
    case 'b': return as({Kind::Boolean});
    case 'e':
      return as({!first.is(Kind::Period)     ? Kind::Unknown
                 : first.name == "daterange" ? Kind::Date
                 : first.name == "tsrange"   ? Kind::Timestamp
                                             : Kind::TimestampTz});
    // PostgreSQL makes a timestamp of a date and an interval.
    default: return first.is(Kind::Date) ? convert(as({Kind::Timestamp}), first) : as(first);
  }
}

// Functions that give one of their arguments.
std::optional<Bound> Binder::choosing_call(const std::string& name, Bounds& arguments) {
  const size_t count = arguments.size();
  if (count == 1 && is_one_of(name, {"ZEROIFNULL", "NULLIFZERO"})) {
    arguments = list_of(as_number(std::move(arguments[0])), zero());
    return choosing_call(name == "ZEROIFNULL" ? "COALESCE" : "NULLIF", arguments);
  }
  if (count > 0 && (name == "COALESCE" || (name == "NVL" && count == 2))) {
    // NVL has the type of its first argument.
    if (name == "NVL" && arguments[0].type.is_number()) {
      arguments[1] = as_number(std::move(arguments[1]));
    }
    auto type = unite(pointers_to(arguments));
    return with_operation(Operation::Coalesce, call_of("COALESCE", std::move(arguments),
                                                       std::move(type), Bound::Kind::Choice));
  }
  if (name == "NVL2" && count == 3) {
    auto type = unite({&arguments[1], &arguments[2]});
    return pattern("CASE WHEN $1 IS NOT NULL THEN $2 ELSE $3 END", std::move(type),
                   std::move(arguments), Bound::Kind::Choice);
  }
  if (name == "NULLIF" && count == 2) {
    auto type = arguments[0].type.plain();
    type.format = arguments[0].type.format;
    auto sides = aligned(arguments[0], std::move(arguments[1]), "<>");
    if (sides.equality == Equality::Exact && sides.left.is_same(arguments[0]) &&
        sides.left.type.kind == sides.right.type.kind) {
      if (type.is(Kind::Integer)) type.bytes = sides.left.type.bytes;
      return with_operation(Operation::Case,
                            pattern("NULLIF($1, $2)", std::move(type),
                                    list_of(std::move(sides.left), std::move(sides.right))),
                            "NULLIF");
    }
    // Text with no letters is equal in either case, which is quicker to compare.
    const auto& other = sides.right;
    if (sides.equality == Equality::IgnoresCase && other.is(Bound::Kind::Literal) &&
        std::ranges::none_of(other.text, [](char c) { return is_letter(c) || !is_ascii(c); })) {
      sides.equality = Equality::IgnoresBlanks;
    }
    auto is_equal = with_operation(
        Operation::Compare,
        condition_of("($1 = $2)", list_of(key_of(std::move(sides.left), sides.equality),
                                          key_of(std::move(sides.right), sides.equality))),
        "=");
    Bound none{Bound::Kind::Null, type};
    return with_operation(
        Operation::Case,
        pattern("CASE WHEN $1 THEN $2 ELSE $3 END", std::move(type),
                list_of(std::move(is_equal), std::move(none), std::move(arguments[0])),
                Bound::Kind::Choice));
  }
  if (name == "DECODE" && count > 2) {
    if (count % 2 == 1) arguments.emplace_back();
    std::vector<Bound*> compared{arguments.data()};
    std::vector<Bound*> results{&arguments.back()};
    // Unlike CASE, it finds NULL equal to NULL, and so do arrays.
    std::string text = "CASE ARRAY[$1]";
    for (size_t i = 1; i + 1 < arguments.size(); i += 2) {
      compared.push_back(&arguments[i]);
      results.insert(results.end() - 1, &arguments[i + 1]);
      text += fmt::format(" WHEN ARRAY[${}] THEN ${}", i + 1, i + 2);
    }
    const auto equality = align(compared, false);
    auto common = unite(compared).unbounded();
    if (common.is(Kind::Integer)) common = Type::integer(19);
    for (auto* each : compared) {
      *each = common.is_text()
                  ? key_of(as_text(std::move(*each)), std::max(equality, Equality::IgnoresBlanks))
                  : pattern("CAST($1 AS $2)", common,
                            list_of(std::move(*each), text_node(common.sql())));
    }
    auto type = unite(results);
    text += fmt::format(" ELSE ${} END", arguments.size());
    return pattern(text, std::move(type), std::move(arguments), Bound::Kind::Choice);
  }
  if (!is_one_of(name, {"GREATEST", "LEAST"}) || count == 0 || !is_teradata()) return std::nullopt;
  align(pointers_to(arguments), false);
  auto type = unite(pointers_to(arguments));
  const auto list = joined(Bounds(count)).text;
  auto chosen = fmt::format("{}({})", name, list);
  if (type.is_text()) {
    std::vector<std::string> pairs;
    for (size_t i = 0; i < count; ++i) {
      arguments.push_back(key_of(arguments[i], type.equality));
      pairs.push_back(
          fmt::format(R"(ARRAY[${}, CAST(${} AS text) COLLATE "C"])", count + i + 1, i + 1));
    }
    chosen = fmt::format(R"((({}({}))[2] COLLATE "default"))", name, convoy::join(pairs));
  }
  return pattern(fmt::format("CASE WHEN num_nulls({}) = 0 THEN {} END", list, chosen),
                 std::move(type), std::move(arguments));
}

std::optional<Bound> Binder::text_call(const std::string& name, Bounds& arguments) {
  const size_t count = arguments.size();
  if (count == 0 || arguments[0].type.is(Kind::Other) || arguments[0].type.is(Kind::Period)) {
    return std::nullopt;
  }
  auto type = text_type_of({arguments[0]});
  const auto all_as_text = [&] {
    for (auto& each : arguments) each = as_text(std::move(each));
  };
  if (is_one_of(name, {"UPPER", "LOWER"}) && count == 1) {
    return in_case(lower(name), std::move(arguments[0]));
  }
  if (is_one_of(name, {"LTRIM", "RTRIM", "BTRIM"}) && count <= 2) {
    const bool trims_blanks =
        count == 1 || (arguments[1].is(Bound::Kind::Literal) && arguments[1].text == " ");
    auto text = std::move(arguments[0]);
    // Blanks that are about to be trimmed need not be made first.
    if (!trims_blanks || name == "LTRIM" || !text.type.is(Kind::Char)) {
      text = as_text(std::move(text), !trims_blanks || name == "RTRIM");
    }
    const auto characters = count == 1 ? string(" ") : as_text(std::move(arguments[1]));
    for (const auto& [side, operation] :
         {std::pair{"rtrim", Operation::TrimTrailing}, {"ltrim", Operation::TrimLeading}}) {
      if (name != "BTRIM" && !same_word(name, side)) continue;
      text = with_operation(characters.is(Bound::Kind::Literal) ? operation : Operation::Null,
                            call_of(side, list_of(std::move(text), characters), type));
    }
    return text;
  }
  if (is_one_of(name, {"SUBSTR", "SUBSTRING"}) && (count == 2 || count == 3) &&
      !(arguments[1].type.is_text() && arguments[1].is_constant() && !is_teradata())) {
    const bool is_fixed = std::all_of(arguments.begin() + 1, arguments.end(), is_count);
    if (is_fixed && count == 3) {
      type.length = std::max(static_cast<int32_t>(parse_integer(arguments[2].text).value_or(1)), 1);
    }
    arguments[0] = as_text(std::move(arguments[0]));
    for (size_t i = 1; i < count; ++i) {
      arguments[i] = convert(std::move(arguments[i]), Type::integer());
    }
    return with_operation(is_fixed ? Operation::Substring : Operation::Null,
                          call_of("substr", std::move(arguments), std::move(type)));
  }
  if ((name == "OREPLACE" && (count == 2 || count == 3)) || (name == "REPLACE" && count == 3)) {
    arguments.resize(3, string(""));
    all_as_text();
    for (size_t i = 1; i < 3 && name == "OREPLACE"; ++i) {
      if (arguments[i].is(Bound::Kind::Literal)) continue;
      arguments[i] = with_operation(
          Operation::Coalesce,
          call_of("COALESCE", list_of(std::move(arguments[i]), string("")), text_type()));
    }
    return with_operation(Operation::Replace,
                          call_of("replace", std::move(arguments), text_type()));
  }
  if ((name == "INDEX" || (name == "STRPOS" && is_teradata())) && count == 2) {
    all_as_text();
    // Only the simple Latin letters lose their case here, so no position moves.
    const bool is_blind =
        is_teradata() &&
        std::min(arguments[0].type.equality, arguments[1].type.equality) == Equality::IgnoresCase;
    return pattern(
        is_blind ? R"(strpos(upper($1 COLLATE "C"), upper($2 COLLATE "C")))" : "strpos($1, $2)",
        Type::integer(), std::move(arguments));
  }
  if (!is_teradata()) return std::nullopt;
  if (name == "CONCAT" && count > 1) {
    for (auto& each : arguments) each = as_text(std::move(each), false);
    return concatenate(std::move(arguments), 0);
  }
  if (name == "LENGTH" && count == 1) {
    return with_operation(
        Operation::Length,
        call_of("length", list_of(as_text(std::move(arguments[0]), false)), Type::integer()));
  }
  // A literal is in Teradata's UNICODE, which has four digits to a character.
  if (name == "CHAR2HEXINT" && count == 1 && arguments[0].is(Bound::Kind::Literal)) {
    return pattern(R"(regexp_replace($1, '(..)', '00\1', 'g'))", text_type(),
                   list_of(listed_call(name, arguments).value()));
  }
  if (name == "REGEXP_REPLACE" && count == 4 && arguments[3].type.is(Kind::Integer)) {
    arguments.push_back(zero());
  }
  // From the start, and every match or the first: version 14 has no form that takes numbers.
  if (name == "REGEXP_REPLACE" && arguments.size() >= 5 && arguments[3].text == "1" &&
      is_one_of(arguments[4].text, {"0", "1"})) {
    arguments.resize(6, string("c"));
    const auto text =
        fmt::format("regexp_replace($1, $2, $3, '{}' || $6)", arguments[4].text == "0" ? "g" : "");
    all_as_text();
    return pattern(text, text_type(), std::move(arguments));
  }
  if (is_one_of(name, {"REGEXP_REPLACE", "REGEXP_INSTR"})) {
    arguments[0] = as_text(std::move(arguments[0]));
  }
  return std::nullopt;
}

std::optional<Bound> Binder::number_call(const std::string& name, Bounds& arguments) {
  const size_t count = arguments.size();
  if (name == "MOD" && count == 2 && is_teradata()) {
    return calculate(std::move(arguments[0]), "%", std::move(arguments[1]), 0);
  }
  const bool takes_digits = is_one_of(name, {"ROUND", "TRUNC"});
  if (count == 0 || count > (takes_digits ? 2 : 1) || !is_teradata() ||
      (!takes_digits && !is_one_of(name, {"ABS", "FLOOR", "CEIL", "CEILING"}))) {
    return std::nullopt;
  }
  if (!arguments[0].type.is_number() && !arguments[0].type.is_text()) return std::nullopt;
  arguments[0] = as_number(std::move(arguments[0]));
  const auto type = arguments[0].type.plain();
  if (name == "ABS") {
    return with_operation(Operation::Abs, call_of("abs", std::move(arguments), type));
  }
  // The result has the argument's type, and may need one digit more.
  auto result = type;
  if (result.is(Kind::Decimal) && result.length >= 0) ++result.length;
  if (!type.is(Kind::Decimal)) arguments[0] = convert(std::move(arguments[0]), Type::decimal());
  if (count == 2) arguments[1] = convert(std::move(arguments[1]), Type::integer());
  auto how = conversion(Cause::Operand);
  how.rounds_to_even = false;
  return convert_by(
      with_operation(Operation::Round, call_of(lower(name), std::move(arguments), Type::decimal()),
                     name),
      result, how);
}

Bound Binder::server_call(const Expression& written) {
  std::vector<std::string> parts;
  for (const auto& part : written.path) {
    parts.push_back(written.is_quoted && &part == &written.path.back() ? pg::quote_name(part)
                                                                       : lower(part));
  }
  const auto function = replace_all(convoy::join(parts, "."), "$", "$$");
  const auto& own_name = words_read_.emplace_back(lower(written.path.back()));
  const auto traits = catalog_->find_function(own_name);
  const CallOptions none;
  const auto& options = written.options ? *written.options : none;
  const bool has_star = !written.operands.empty() &&
                        written.operands[0].kind == Expression::Kind::Star &&
                        written.operands[0].path.empty();
  Bounds arguments;
  std::vector<std::string> places;
  for (size_t i = 0; !has_star && i < written.operands.size(); ++i) {
    const auto& operand = written.operands[i];
    if (operand.kind == Expression::Kind::Star) {
      // A whole row, as in row_to_json(t.*).
      auto& row =
          arguments.emplace_back(text_node(pg::quote_name(lower(operand.path.back())) + ".*"));
      row.type = {};
      row.scopes = 1;
      places.push_back(fmt::format("${}", i + 1));
      continue;
    }
    // An argument that is given by name is no value until it stands in the call.
    const bool is_named =
        operand.kind == Expression::Kind::Postgres && operand.text.ends_with("=> $1");
    arguments.push_back(value(is_named ? operand.operands[0] : operand));
    places.push_back(fmt::format(
        "{}${}", is_named ? operand.text.substr(0, operand.text.size() - 2) : "", i + 1));
  }
  std::vector<std::string> keys;
  for (const auto& key : options.order) {
    auto bound = sort_key(value(key.value), key);
    arguments.push_back(options.is_within_group ? value(key.value) : std::move(bound.operands[0]));
    keys.push_back(replace_all(bound.text, "$1", fmt::format("${}", arguments.size())));
  }
  const auto order = keys.empty() ? "" : " ORDER BY " + convoy::join(keys);
  const auto text =
      fmt::format("{}({}{}{}", function, options.is_distinct ? "DISTINCT " : "",
                  has_star ? "*" : convoy::join(places),
                  options.is_within_group ? ") WITHIN GROUP (" + order + ')' : order + ')');
  auto made = opaque(text, std::move(arguments), written.at, options.window ? " OVER ()" : "");
  if (traits.is_aggregate || (options.filter && !options.window)) {
    return aggregate(std::move(made), options);
  }
  if (options.window) return over(std::move(made), frame_of(*options.window, ""));
  return traits.is_volatile ? make_volatile(std::move(made)) : std::move(made);
}

Bound Binder::call(const Expression& written) {
  if (written.spec) {
    auto column = written;
    column.kind = Expression::Kind::Name;
    auto found = find_column(column);
    if (found && found->type.is_known() && find_function(written.path.back(), 1) == nullptr &&
        !is_one_of(written.path.back(), {"MAX", "MIN", "COUNT"})) {
      return cast(std::move(*found), *written.spec, Expression::CastForm::Postfix, written.at);
    }
  }
  if (auto own = session_value(written, true)) return std::move(*own);
  if (written.path.size() > 1 || written.is_quoted) return server_call(written);
  const auto name = upper(written.path[0]);
  if (auto found = window_call(name, written)) return std::move(*found);
  if (auto found = aggregate_call(name, written)) return std::move(*found);
  const auto is_plain = [](const Expression& each) {
    return each.kind != Expression::Kind::Star &&
           !(each.kind == Expression::Kind::Postgres && each.text.ends_with("=> $1"));
  };
  if (!std::ranges::all_of(written.operands, is_plain) ||
      (written.options && (written.options->window || written.options->filter ||
                           written.options->is_distinct || !written.options->order.empty()))) {
    return server_call(written);
  }
  auto arguments = values(written.operands);
  if (name.starts_with("REGEXP_") && arguments.size() > 1 &&
      arguments[1].is(Bound::Kind::Literal) && is_teradata()) {
    translate_word_edges(arguments[1].text);
  }
  if (auto found = choosing_call(name, arguments)) return std::move(*found);
  if (auto found = date_call(name, arguments, written.at)) return std::move(*found);
  if (auto found = period_call(name, arguments, written.at)) return std::move(*found);
  if (auto found = text_call(name, arguments)) return std::move(*found);
  if (auto found = number_call(name, arguments)) return std::move(*found);
  if (auto found = listed_call(name, arguments)) return std::move(*found);
  const auto traits = catalog_->find_function(words_read_.emplace_back(lower(name)));
  const auto text =
      joined(Bounds(arguments.size()), ", ", replace_all(lower(name), "$", "$$") + '(', ")").text;
  auto made = opaque(text, std::move(arguments), written.at);
  if (traits.is_aggregate) return aggregate(std::move(made), {});
  return traits.is_volatile ? make_volatile(std::move(made)) : std::move(made);
}

}  // namespace convoy::sql
