// Literals, names, calls and the other things that operators join.
#include <fmt/core.h>

#include "common/split_text.h"
#include "coordinator/sql/functions.h"
#include "coordinator/sql/parse/parser.h"

namespace convoy::sql {
namespace {

using Kind = Expression::Kind;
using CastForm = Expression::CastForm;

Expression typed(size_t at, std::string text, Type type) {
  auto made = make(Kind::Literal, at, std::move(text));
  made.spec = std::make_shared<const TypeSpec>(TypeSpec{std::move(type)});
  return made;
}

Expression moment_literal(size_t at, std::string_view word, const std::string& text) {
  if (same_word(word, "DATE")) return typed(at, text, {Type::Kind::Date});
  const size_t zone = text.find_first_of("+-", std::min(text.find(':'), text.size()));
  const size_t point = text.find('.');
  const auto digits = point == std::string::npos ? 0 : std::min(zone, text.size()) - point - 1;
  const auto scale = static_cast<int32_t>(std::min<size_t>(digits, 6));
  const bool has_zone = zone != std::string::npos;
  if (same_word(word, "TIME")) {
    return typed(
        at, text,
        has_zone ? Type::other("time with time zone") : Type{Type::Kind::Time, Type::any, scale});
  }
  return typed(at, text,
               {has_zone ? Type::Kind::TimestampTz : Type::Kind::Timestamp, Type::any, scale});
}

// PERIOD '(2024-01-01, 2024-02-01)' is the call with those two values.
Expression period_literal(size_t at, std::string_view text) {
  text = trim(text);
  if (!text.starts_with('(') || !text.ends_with(')')) {
    throw Error(at, "a period's bounds go in parentheses, as in '(2024-01-01, 2024-02-01)'");
  }
  const auto list = replace_all(std::string(text.substr(1, text.size() - 2)), " - ", ",");
  std::vector<Expression> bounds;
  for (const auto& part : split_text(list, ',')) {
    const std::string bound(trim(part));
    if (same_word(bound, "UNTIL_CHANGED")) {
      bounds.emplace_back(make(Kind::Name, at)).path = {bound};
    } else {
      bounds.push_back(
          moment_literal(at, bound.find(':') == std::string::npos ? "DATE" : "TIMESTAMP", bound));
    }
  }
  auto call = make(Kind::Call, at, "", std::move(bounds));
  call.path = {"PERIOD"};
  return call;
}

// Whether `name (DATE)` passes today's date to a function, and does not cast a column.
bool takes_date(const Token& name) {
  return find_function(name.text, 1) != nullptr ||
         name.is_any({"MAX", "MIN", "COUNT", "TRIM", "TRUNC", "ROUND", "PERIOD"});
}

}  // namespace

Expression Parser::hexadecimal() {
  const auto& token = in_.take()[0];
  has_teradata_name_ = true;
  const size_t quote = token.text.rfind('\'');
  auto digits = token.text.substr(1, quote - 1);
  const auto suffix = upper(token.text.substr(quote + 2));
  if (suffix.starts_with('B')) {
    return typed(token.byte_offset, "\\x" + digits + (digits.size() % 2 == 1 ? "0" : ""),
                 Type::other("bytea"));
  }
  if (suffix.starts_with('C')) {
    auto text = make(Kind::Call, token.byte_offset, "",
                     list_of(typed(token.byte_offset, "\\x" + digits, Type::other("bytea"))));
    text.path = {"CONVOY_CHARACTERS"};
    return text;
  }
  if (digits.empty() || digits.size() > 16) {
    throw Error(token.byte_offset, "a hexadecimal integer has 1 to 16 digits");
  }
  // The highest bit of its type is the sign.
  const size_t bytes = suffix.size() == 2 ? suffix[1] - '0' : digits.size() > 8 ? 8 : 4;
  const size_t unused = 64 - bytes * 8;
  const auto number = static_cast<int64_t>(std::stoull(digits, nullptr, 16) << unused) >> unused;
  return make(Kind::Number, token.byte_offset, std::to_string(number));
}

// INTERVAL -'1 02' DAY(3) TO HOUR. The sign covers every field.
Expression Parser::interval_literal() {
  const auto& word = in_.take()[0];
  bool is_negative = in_.accept({"-"});
  in_.accept({"+"});
  auto text = in_.peek().string_value();
  if (!text) throw in_.expected("the interval, in quotes");
  in_.take();
  auto fields = interval_fields();
  if (fields.name == "interval") {
    note_postgres(word);
  } else if (text->starts_with('-')) {
    text->erase(0, 1);
    is_negative = !is_negative;
  }
  auto made = typed(word.byte_offset, std::move(*text), std::move(fields));
  return is_negative ? make(Kind::Arithmetic, word.byte_offset, "-", list_of(std::move(made)))
                     : std::move(made);
}

std::optional<Expression> Parser::literal() {
  const auto& token = in_.peek();
  const size_t start = at();
  const auto after = in_.peek(1).string_value();
  if (token.kind == Token::Kind::Hexadecimal) return hexadecimal();
  if (token.kind == Token::Kind::Number) {
    if (std::ranges::count(token.text, '.') > 1) throw in_.expected("a number");
    return make(Kind::Number, start, in_.take()[0].text);
  }
  if (token.kind == Token::Kind::String) {
    in_.take();
    if (auto text = token.string_value()) return make(Kind::String, start, std::move(*text));
    note_postgres(token);
    return make(Kind::Postgres, start, replace_all(token.text, "$", "$$"));
  }
  if (in_.accept({"NULL"})) return make(Kind::Null, start);
  if (in_.accept({"DEFAULT"})) return make(Kind::Default, start);
  if (token.is_any({"TRUE", "FALSE"})) {
    return typed(start, lower(in_.take()[0].text), {Type::Kind::Boolean});
  }
  if (token.is("INTERVAL") &&
      (after || ((in_.peek(1).is("-") || in_.peek(1).is("+")) && in_.peek(2).string_value()))) {
    return interval_literal();
  }
  if (after && token.is_any({"_LATIN", "_UNICODE", "_GRAPHIC", "_KANJISJIS", "N"})) {
    has_teradata_name_ = true;
    in_.take(2);
    return make(Kind::String, start, *after);
  }
  if (!after || !token.is_any({"DATE", "TIME", "TIMESTAMP", "PERIOD"})) return std::nullopt;
  in_.take(2);
  has_teradata_name_ |= token.is("PERIOD");
  return token.is("PERIOD") ? period_literal(start, *after)
                            : moment_literal(start, token.text, *after);
}

Expression Parser::parenthesized() {
  const size_t start = at();
  if (starts_query(in_.peek().children)) {
    auto made = make(Kind::Subquery, start);
    made.query = subquery();
    return made;
  }
  auto items = inside([&] { return expressions(); });
  if (items.size() > 1) return make(Kind::Row, start, "", std::move(items));
  // A later postfix cast must not take this one for a part of its own chain.
  items[0].is_enclosed = true;
  return std::move(items[0]);
}

Expression Parser::choice() {
  const size_t start = in_.take()[0].byte_offset;
  const bool is_simple = !in_.peek().is("WHEN");
  std::vector<Expression> operands;
  if (is_simple) operands.push_back(expression());
  in_.expect("WHEN");
  do {
    operands.push_back(expression());
    in_.expect("THEN");
    operands.push_back(expression());
  } while (in_.accept({"WHEN"}));
  operands.push_back(in_.accept({"ELSE"}) ? expression() : make(Kind::Null, start));
  in_.expect("END");
  return make(is_simple ? Kind::SimpleCase : Kind::Case, start, "", std::move(operands));
}

Expression Parser::array() {
  const size_t start = at();
  auto items = inside(
      [&] {
        return in_.done() ? std::vector<Expression>()
                          : list([&] { return in_.peek().text == "[" ? array() : expression(); });
      },
      "[");
  std::vector<std::string> places;
  for (size_t i = 1; i <= items.size(); ++i) places.push_back(fmt::format("${}", i));
  return make(Kind::Postgres, start, fmt::format("ARRAY[{}]", join(places)), std::move(items));
}

Expression Parser::cast(CastForm form) {
  const size_t start = in_.take()[0].byte_offset;
  return inside([&] {
    auto made = make(Kind::Cast, start, "", list_of(expression()));
    in_.expect("AS");
    made.spec = std::make_shared<const TypeSpec>(type_spec());
    made.form = form;
    return made;
  });
}

Expression Parser::operand() {
  const auto& token = in_.peek();
  const size_t start = at();
  if (auto found = literal()) return std::move(*found);
  if (token.kind == Token::Kind::Field) return make(Kind::Field, start, in_.take()[0].text);
  if (token.is_parentheses()) return parenthesized();
  if (token.is("CASE")) return choice();
  if (in_.peek(1).text == "[" && accept_postgres({"ARRAY"})) return array();
  if (in_.peek(1).is_parentheses()) {
    has_teradata_name_ |= token.is("TRYCAST");
    if (token.is("CAST")) return cast(CastForm::Standard);
    if (token.is("TRYCAST")) return cast(CastForm::Try);
    if (token.is(argument_word)) return cast(CastForm::Argument);
    if (in_.accept({"EXISTS"})) {
      auto made = make(Kind::Exists, start);
      made.query = subquery();
      return made;
    }
  }
  const bool is_call =
      in_.peek(1).is_parentheses() && token.is_any({"LEFT", "RIGHT", "END", "SAMPLE"});
  if (!token.is_name() || (is_reserved(token) && !is_call && !in_.peek(1).is("."))) {
    throw in_.expected("a value");
  }
  return name_or_call();
}

Expression Parser::name_or_call() {
  const auto words = in_.dotted_name("a name");
  auto named = make(Kind::Name, words[0].byte_offset);
  for (size_t i = 0; i < words.size(); i += 2) named.path.push_back(words[i].text);
  named.is_quoted = words.back().kind == Token::Kind::QuotedName;
  if (in_.accept({".", "*"})) {
    named.kind = Kind::Star;
    return named;
  }
  const auto& group = in_.peek();
  if (!group.is_parentheses()) return named;
  const bool may_be_today = std::ranges::all_of(group.children, [](const Token& token) {
    return token.is(",") ||
           token.is_any({"DATE", "TIME", "TIMESTAMP", "NUMBER", "JSON", "XML", "PERIOD"});
  });
  if (is_type_spec(group) && (!may_be_today || (group.spaced && !takes_date(words.back())))) {
    return named;
  }
  if (named.path.size() == 2 && is_one_of(named.path[0], {"TD_SYSFNLIB", "SYSLIB"})) {
    named.path.erase(named.path.begin());
    has_teradata_name_ = true;
  }
  // Only the binder can tell whether ts(DATE) casts a column.
  if (is_type_spec(group)) {
    named.spec = std::make_shared<const TypeSpec>(Parser(group.children).type_spec());
  }
  return call(std::move(named));
}

// The standard's functions that have words between their arguments. Each becomes an ordinary call.
bool Parser::keyword_arguments(Expression& call) {
  auto& function = call.path[0];
  auto& operands = call.operands;
  const auto has = [&](std::string_view word) { return split(in_.rest(), word).size() > 1; };
  if (same_word(function, "EXTRACT")) {
    operands.push_back(
        make(Kind::String, at(), lower(in_.peek().string_value().value_or(in_.peek().text))));
    in_.take();
    in_.expect("FROM");
    operands.push_back(expression());
  } else if (same_word(function, "TRIM")) {
    function = in_.accept({"LEADING"}) ? "LTRIM" : in_.accept({"TRAILING"}) ? "RTRIM" : "BTRIM";
    in_.accept({"BOTH"});
    in_.accept({"FROM"});
    operands = expressions();
    if (in_.accept({"FROM"})) operands.insert(operands.begin(), expression());
  } else if (same_word(function, "POSITION")) {
    operands.push_back(value());
    in_.expect("IN");
    operands.insert(operands.begin(), value());
    function = "STRPOS";
  } else if (same_word(function, "SUBSTRING") && (has("FROM") || has("FOR"))) {
    operands.push_back(expression());
    operands.push_back(in_.accept({"FROM"}) ? expression() : make(Kind::Number, at(), "1"));
    if (in_.accept({"FOR"})) operands.push_back(expression());
  } else if (same_word(function, "OVERLAY") && has("PLACING")) {
    note_postgres(in_.peek());
    do {
      operands.push_back(expression());
    } while (in_.accept_any({"PLACING", "FROM", "FOR"}));
  } else if (is_one_of(function, {"TRANSLATE", "TRANSLATE_CHK"}) && has("USING")) {
    operands.push_back(expression());
    in_.expect("USING");
    const auto way = name("a translation, such as LATIN_TO_UNICODE");
    if (!way.is_any({"LATIN_TO_UNICODE", "UNICODE_TO_LATIN"})) {
      throw unsupported(way.byte_offset, upper(way.text) + " is not supported");
    }
    function += '_' + way.text + (in_.accept({"WITH", "ERROR"}) ? "_WITH_ERROR" : "");
  } else {
    return false;
  }
  return true;
}

void Parser::arguments(Expression& call, CallOptions& options) {
  const auto& function = call.path.back();
  if (in_.done() || (call.path.size() == 1 && keyword_arguments(call))) return;
  if (in_.rest().size() == 1 && in_.accept({"*"})) {
    return call.operands.push_back(make(Kind::Star, call.at));
  }
  options.is_distinct = in_.accept_any({"DISTINCT", "UNIQUE"});
  in_.accept({"ALL"});
  // The older window functions end in their sort keys.
  const auto values = count_values_before_keys(function);
  do {
    if (values && call.operands.size() == *values) {
      options.order.push_back(sort_key());
    } else if (in_.peek(1).is("=>")) {
      note_postgres(in_.peek(1));
      const auto parameter = replace_all(print(in_.take(2)), "$", "$$");
      call.operands.push_back(make(Kind::Postgres, at(), parameter + " $1", list_of(expression())));
    } else {
      call.operands.push_back(expression());
    }
    options.ignores_nulls |= in_.accept({"IGNORE", "NULLS"});
    in_.accept({"RESPECT", "NULLS"});
  } while (in_.accept({","}));
  if (in_.accept({"ORDER", "BY"})) options.order = sort_keys();
}

Expression Parser::call(Expression named) {
  CallOptions options;
  if (named.path.size() == 1) refuse_unsupported_function(named.path[0], named.at);
  inside([&] {
    arguments(named, options);
    return true;
  });
  options.ignores_nulls |= in_.accept({"IGNORE", "NULLS"});
  in_.accept({"RESPECT", "NULLS"});
  if (in_.accept({"WITHIN", "GROUP"})) {
    options.is_within_group = true;
    options.order = inside([&] {
      in_.expect("ORDER");
      in_.expect("BY");
      return sort_keys();
    });
  }
  if (in_.peek(1).is_parentheses() && accept_postgres({"FILTER"})) {
    options.filter = inside([&] {
      in_.expect("WHERE");
      return expression();
    });
  }
  if (in_.peek().is("OVER") &&
      is_one_of(named.path.back(), {"MEDIAN", "PERCENTILE_CONT", "PERCENTILE_DISC"})) {
    throw unsupported(at(), upper(named.path.back()) + " is not supported with OVER",
                      "join a grouped query instead");
  }
  if (in_.accept({"OVER"})) options.window = inside([&] { return window(); });
  has_teradata_name_ |=
      named.path.size() == 1 &&
      is_only_teradatas(named.path[0], named.operands.size() + options.order.size());
  auto made = make(Kind::Call, named.at, "", std::move(named.operands));
  made.path = std::move(named.path);
  made.is_quoted = named.is_quoted;
  made.spec = std::move(named.spec);
  made.options = std::make_shared<const CallOptions>(std::move(options));
  return made;
}

Window Parser::window() {
  Window found;
  if (in_.accept({"PARTITION", "BY"})) found.partition = expressions();
  if (in_.accept({"ORDER", "BY"})) found.order = sort_keys();
  if (in_.accept({"RESET", "WHEN"})) found.reset = expression();
  if (in_.peek().is_any({"RANGE", "GROUPS"})) note_postgres(in_.peek());
  if (!in_.peek().is_any({"ROWS", "RANGE", "GROUPS"})) return found;
  found.frame = upper(in_.take()[0].text);
  while (in_.peek().kind == Token::Kind::Number ||
         in_.peek().is_any(
             {"BETWEEN", "UNBOUNDED", "PRECEDING", "FOLLOWING", "CURRENT", "ROW", "AND"})) {
    found.frame += ' ' + upper(in_.take()[0].text);
  }
  return found;
}

}  // namespace convoy::sql
