// Types, and the attributes that may go with them.
#include <fmt/core.h>

#include "coordinator/sql/parse/parser.h"

namespace convoy::sql {
namespace {

using Kind = Type::Kind;

constexpr int32_t most_digits = 38;
constexpr int32_t most_postgres_digits = 1000;
constexpr int32_t longest_text = 10'485'760;

bool is_type_word(const Token& token) {
  return token.is_any({"BYTEINT",    "SMALLINT", "INTEGER",   "INT",      "BIGINT",    "DECIMAL",
                       "DEC",        "NUMERIC",  "NUMBER",    "FLOAT",    "REAL",      "DOUBLE",
                       "CLOB",       "LONG",     "VARCHAR",   "CHAR",     "CHARACTER", "GRAPHIC",
                       "VARGRAPHIC", "BYTE",     "VARBYTE",   "BLOB",     "JSON",      "XML",
                       "DATE",       "TIME",     "TIMESTAMP", "INTERVAL", "PERIOD"});
}

}  // namespace

// The numbers in the parentheses that come next, if any do. A star is `Type::any`.
std::vector<int32_t> Parser::sizes() {
  const auto& content = in_.peek().children;
  if (!in_.peek().is_parentheses() || content.empty() ||
      (content[0].kind != Token::Kind::Number && !content[0].is("*"))) {
    return {};
  }
  return inside([&] {
    return list([&] {
      if (in_.accept({"*"})) return Type::any;
      const auto size = parse_integer(in_.peek().text).value_or(-1);
      if (size < 0 || size > INT32_MAX) throw in_.expected("a size");
      in_.take();
      in_.accept_any({"K", "M", "G"});
      return static_cast<int32_t>(size);
    });
  });
}

// PostgreSQL keeps the fields and the precision of seconds, and has no limit on the first field.
Type Parser::interval_fields() {
  std::string text = "interval";
  for (bool is_first = true;
       in_.peek().is_any({"YEAR", "MONTH", "DAY", "HOUR", "MINUTE", "SECOND"}); is_first = false) {
    const auto field = lower(in_.take()[0].text);
    text += ' ' + field;
    const auto digits = sizes();
    if (field == "second" && digits.size() == (is_first ? 2 : 1)) {
      text += fmt::format("({})", digits.back());
    }
    if (!is_first || !in_.accept({"TO"})) break;
    text += " to";
  }
  return Type::other(text, Kind::Interval);
}

std::optional<Type> Parser::number_type() {
  const size_t start = at();
  if (in_.accept({"BYTEINT"})) return Type::integer(3);
  if (in_.accept({"SMALLINT"})) return Type::integer(5);
  if (in_.accept_any({"INTEGER", "INT"})) return Type::integer(10);
  if (in_.accept({"BIGINT"})) return Type::integer(19);
  if (in_.accept_any({"FLOAT", "REAL"}) || in_.accept({"DOUBLE", "PRECISION"})) {
    sizes();
    return Type::floating();
  }
  const bool is_number = in_.peek().is("NUMBER");
  if (!in_.accept_any({"DECIMAL", "DEC", "NUMERIC", "NUMBER"})) return std::nullopt;
  auto digits = sizes();
  // The binder gives a DECIMAL with no size its five digits, since PostgreSQL's has any number.
  auto found = Type::decimal();
  if (!digits.empty() && (digits.size() > 1 || digits[0] != Type::any)) {
    digits.resize(2);
    found = Type::decimal(digits[0] == Type::any ? most_digits : digits[0], digits[1]);
    if (found.length < 1 || found.length > most_postgres_digits || found.scale < 0 ||
        found.scale > found.length) {
      throw Error(start, "a decimal needs 1 to 1000 digits, and no more than that after its point");
    }
  }
  found.has_floating_point = is_number;
  return found;
}

Type Parser::time_type(bool has_date) {
  const auto digits = sizes();
  const int32_t scale = digits.empty() ? Type::any : std::min(digits[0], 6);
  const bool has_zone = in_.accept({"WITH", "TIME", "ZONE"});
  accept_postgres({"WITHOUT", "TIME", "ZONE"});
  if (has_date) return {has_zone ? Kind::TimestampTz : Kind::Timestamp, Type::any, scale};
  if (!has_zone) return {Kind::Time, Type::any, scale};
  return Type::other(
      fmt::format("time{} with time zone", scale < 0 ? "" : fmt::format("({})", scale)));
}

// The catalog is asked what it is.
Type Parser::postgres_type() {
  const auto words = in_.dotted_name("a type");
  note_postgres(words[0]);
  auto text = print(words);
  if (in_.accept({"VARYING"})) text += " varying";
  std::vector<std::string> modifiers;
  for (const int32_t size : sizes()) modifiers.push_back(std::to_string(size));
  return Type::other(modifiers.empty() ? text : fmt::format("{}({})", text, join(modifiers)));
}

std::optional<Type> Parser::type() {
  const auto& word = in_.peek();
  if (in_.peek(1).is(".") || in_.peek(1).is("SET")) return std::nullopt;
  has_teradata_name_ |= word.is_any({"BYTEINT", "NUMBER", "CLOB", "GRAPHIC", "VARGRAPHIC", "BYTE",
                                     "VARBYTE", "BLOB", "XMLTYPE", "PERIOD"});
  if (auto number = number_type()) return number;
  const auto unsized = [&](Type found) {
    sizes();
    return found;
  };
  if (in_.accept({"CLOB"}) || in_.accept({"CHARACTER", "LARGE", "OBJECT"}) ||
      in_.accept({"LONG", "VARCHAR"}) || in_.accept({"LONG", "VARGRAPHIC"}) ||
      accept_postgres({"TEXT"})) {
    return unsized(Type::varchar());
  }
  if (in_.accept_any({"VARCHAR", "VARGRAPHIC", "CHAR", "CHARACTER", "GRAPHIC"})) {
    const bool varies = starts_with_word(word.text, "VAR") || in_.accept({"VARYING"});
    const auto length = sizes();
    if (length.empty() && varies) note_postgres(word);
    Type text{varies ? Kind::Varchar : Kind::Char, !length.empty() ? length[0]
                                                   : varies        ? Type::any
                                                                   : 1};
    if (text.length == 0 || text.length > longest_text) {
      throw Error(word.byte_offset, fmt::format("text can have 1 to {} characters", longest_text));
    }
    if (word.is_any({"GRAPHIC", "VARGRAPHIC"})) text.equality = Equality::IgnoresBlanks;
    return text;
  }
  if (in_.accept_any({"BYTE", "VARBYTE", "BLOB"}) || in_.accept({"BINARY", "LARGE", "OBJECT"})) {
    return unsized(Type::other("bytea"));
  }
  if (in_.accept({"JSON"})) return unsized(Type::other("json"));
  if (in_.accept_any({"XML", "XMLTYPE"})) return unsized(Type::other("xml"));
  if (in_.accept({"DATE"})) return Type{Kind::Date};
  if (in_.accept_any({"TIME", "TIMESTAMP"})) return time_type(word.is("TIMESTAMP"));
  if (in_.accept({"INTERVAL"})) {
    auto interval = interval_fields();
    if (interval.name == "interval") note_postgres(word);
    return interval;
  }
  if (!in_.accept({"PERIOD"})) return std::nullopt;
  const Descent descent(*this);
  switch (inside([&] { return type(); }).value_or(Type()).kind) {
    case Kind::Date: return Type::other("daterange", Kind::Period);
    case Kind::Timestamp: return Type::other("tsrange", Kind::Period);
    case Kind::TimestampTz: return Type::other("tstzrange", Kind::Period);
    default:
      throw unsupported(word.byte_offset, "PERIOD(TIME) has no PostgreSQL type",
                        "use two TIME columns");
  }
}

bool Parser::type_attribute(TypeSpec& spec) {
  if (const auto text = in_.peek(1).string_value();
      text && in_.peek().is_any({"FORMAT", "TITLE"})) {
    if (in_.take(2)[0].is("FORMAT")) {
      spec.format = *text;
    } else {
      spec.title = text;
    }
  } else if (in_.accept({"CHARACTER", "SET"}) || in_.accept({"CHAR", "SET"})) {
    if (name("a character set").is("GRAPHIC")) spec.is_case_specific = true;
  } else if (in_.peek(1).is_name() && in_.accept({"NAMED"})) {
    spec.named = in_.take()[0].text;
  } else if (in_.accept_any({"CASESPECIFIC", "CS"})) {
    spec.is_case_specific = true;
  } else if (in_.accept({"NOT", "CASESPECIFIC"}) || in_.accept({"NOT", "CS"})) {
    spec.is_case_specific = false;
  } else if (in_.accept_any({"UPPERCASE", "UC"})) {
    spec.is_uppercase = true;
  } else {
    return in_.accept({"NOT", "UPPERCASE"});
  }
  return true;
}

// In any order, and perhaps between commas.
TypeSpec Parser::type_spec() {
  TypeSpec spec;
  do {
    if (type_attribute(spec)) continue;
    if (spec.type) throw in_.expected("an attribute, such as FORMAT");
    spec.type = type();
    if (!spec.type) spec.type = postgres_type();
    for (; in_.peek().text == "["; note_postgres(in_.take()[0])) {
      spec.type = Type::other(spec.type->sql() + "[]");
    }
  } while (in_.accept({","}) || !in_.done());
  return spec;
}

// As opposed to a call's arguments, which may start with DATE '...' or CHAR(x).
bool Parser::is_type_spec(const Token& group) {
  const Cursor content(group.children);
  const auto& first = content.peek();
  if (!group.is_parentheses() ||
      (!is_type_word(first) && !first.is_any({"FORMAT", "TITLE", "NAMED", "CASESPECIFIC", "CS",
                                              "NOT", "UPPERCASE", "UC"}))) {
    return false;
  }
  try {
    Parser trial(group.children);
    trial.type_spec();
    return trial.postgres_form() == nullptr;
  } catch (const Error& error) {
    return !error.is_syntax;
  }
}

}  // namespace convoy::sql
