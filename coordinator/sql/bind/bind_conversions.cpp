// Which conversions Teradata makes, and where.
#include <fmt/core.h>

#include <regex>

#include "common/convert/format_phrase.h"
#include "coordinator/sql/bind/binder.h"

namespace convoy::sql {
namespace {

using Kind = Type::Kind;
using CastForm = Expression::CastForm;

bool prints_text(const std::string& format) {
  return !format.empty() && to_lower(format[0]) == 'x';
}

// PostgreSQL would read 01/02/03 month first.
bool has_open_order(std::string_view text) {
  static const std::regex shape(
      R"((\d\d?[-/. ]\d\d?[-/. ]\d{1,4}|\d\d?[-/. ]?[A-Za-z]{3,9}[-/. ]?\d\d?)([ T].*)?)");
  // Matching recurses for each character.
  return std::regex_match(std::string(text.substr(0, 64)), shape);
}

bool is_iso(std::string_view text, Kind kind) {
  std::string shape(text.substr(0, 19));
  std::ranges::replace_if(shape, is_digit, '9');
  if (kind == Kind::Time) {
    return shape.starts_with("99:99:99") &&
           text.find_first_not_of("0123456789:.") == std::string::npos;
  }
  return shape == "9999-99-99" ||
         (kind != Kind::Date && shape == "9999-99-99 99:99:99" &&
          (kind == Kind::TimestampTz ||
           text.find_first_not_of("0123456789.", 19) == std::string::npos));
}

// A constant is read now, so that a mistake has its place, and the planner sees a plain value.
std::optional<Bound> read_constant(const Bound& value, const Type& to, const Conversion& how) {
  const auto text = trim(value.text);
  if (!to.is_temporal() || how.gives_null) return std::nullopt;
  if (text.empty()) return Bound{Bound::Kind::Null, to};
  std::string plain;
  try {
    if (!how.format.empty() && InputFormat(how.format, to.value_type().kind).rewrite(text, plain)) {
      return literal(plain, to);
    }
  } catch (const Failure& failure) {
    throw Error(value.at, failure);
  }
  if (!how.takes_plain && !how.format.empty()) return std::nullopt;
  if (to.has_date() && has_open_order(text)) {
    throw Error(value.at,
                fmt::format("the order of day, month and year in '{}' is not known", value.text),
                "write the date as YYYY-MM-DD, or cast it with a FORMAT");
  }
  return is_iso(text, to.kind) || !how.is_teradata ? std::optional(literal(std::string(text), to))
                                                   : std::nullopt;
}

// Whether the first `length` characters of the ISO text of a date or time end with a whole part.
bool ends_with_part(const Type& type, int32_t length) {
  if (type.is(Kind::Time)) return length == 2 || length == 5 || length >= 8;
  return length == 4 || length == 7 || length == 10 || length == 11 || length == 13 ||
         length == 16 || length >= (type.is(Kind::Date) ? 10 : 19);
}

bool is_usable(const std::string& format, const Type& type) {
  try {
    const InputFormat checked(format, type.value_type().kind);
    return true;
  } catch (const Failure&) {
    return false;
  }
}

Type wider_number(Type one, const Type& other) {
  if (one.is(Kind::Float) || other.is(Kind::Float)) return Type::floating();
  if (one.is(Kind::Integer) && other.is(Kind::Integer)) {
    one.length = std::max(one.length, other.length);
    one.bytes = std::max(one.bytes, other.bytes);
    return one;
  }
  if (!one.has_fixed_point() || !other.has_fixed_point()) return Type::decimal();
  const int32_t scale = std::max(one.scale, other.scale);
  return Type::decimal(std::max(one.length - one.scale, other.length - other.scale) + scale, scale);
}

Type common_type(Type one, const Type& other) {
  if (one.is_number() && other.is_number()) {
    auto type = wider_number(one, other);
    type.format = one.format;
    return type;
  }
  if (one.is_text() && other.is_text()) {
    if (one.sql() != other.sql()) one.kind = Kind::Varchar;
    one.length =
        one.length < 0 || other.length < 0 ? Type::any : std::max(one.length, other.length);
    one.equality = std::min(one.equality, other.equality);
    return one;
  }
  if (one.is_temporal() && other.is_temporal()) {
    if (one.kind != other.kind) one.format.clear();
    const auto scale_of = [](const Type& type) {
      return type.is(Kind::Date) ? 0 : type.scale < 0 ? 6 : type.scale;
    };
    const int32_t scale = std::max(scale_of(one), scale_of(other));
    one.kind = std::max(one.kind, other.kind);
    if (!one.is(Kind::Date)) one.scale = scale;
    return one;
  }
  if (one.is(Kind::Interval) && one.name != other.name) {
    return Type::other("interval", Kind::Interval);
  }
  // Text gives way to anything but a number, and a number to a date.
  const auto rank = [](const Type& type) { return type.is_number() ? 0 : type.is_text() ? 1 : 2; };
  auto type = rank(other) > rank(one) ? other : one;
  if (type.is_text()) type = {.kind = Kind::Varchar, .equality = type.equality};
  return type;
}

bool reads_field(const Bound& value) {
  return value.is(Bound::Kind::Convert) && value.has_fields && value.operands[0].type.is_text();
}

// A column's implied decimal point also holds for its field in ZEROIFNULL(:a) or :a (DECIMAL(6,2)).
void read_fields_by(const std::string& format, Bound& value) {
  if (!value.type.is_number()) return;
  if (reads_field(value)) {
    if (value.conversion.format.empty()) value.conversion.format = format;
  } else if (value.is(Bound::Kind::Choice) || value.text == "NULLIF($1, $2)") {
    for (auto& operand : value.operands) read_fields_by(format, operand);
  }
}

// Whether a fraction in the value can only be that of a text field, as in n + ZEROIFNULL(:n).
bool is_whole_but_for_fields(const Bound& value) {
  if (!value.type.is(Kind::Decimal)) return !value.type.is(Kind::Float);
  if (value.is(Bound::Kind::Convert)) {
    const auto& source = value.operands[0];
    if (value.conversion.cause != Conversion::Cause::Operand) return false;
    return source.type.is_text() ? source.has_fields : is_whole_but_for_fields(source);
  }
  const bool chooses_or_adds = value.is(Bound::Kind::Null) || value.is(Bound::Kind::Choice) ||
                               is_one_of(value.text, {"($1 + $2)", "($1 - $2)", "NULLIF($1, $2)"});
  return chooses_or_adds && std::ranges::all_of(value.operands, is_whole_but_for_fields);
}

}  // namespace

Conversion Binder::conversion(Cause cause) const {
  const auto rules = settings().conversions();
  return {cause, rules.is_teradata, rules.rounds_to_even, rules.is_lossy};
}

Type Binder::text_type() const {
  auto type = Type::varchar();
  type.equality = !is_teradata()                ? Equality::Exact
                  : settings().is_case_specific ? Equality::IgnoresBlanks
                                                : Equality::IgnoresCase;
  return type;
}

// One operand that is case-specific makes the result so. A constant has no say beside a column.
Type Binder::text_type_of(const Bounds& operands) const {
  auto type = text_type();
  bool is_first = true;
  for (const auto& operand : operands) {
    if (!operand.type.is_text() || (operand.is_constant() && operands.size() > 1)) continue;
    const auto own = operand.type.plain().equality;
    type.equality = std::exchange(is_first, false) ? own : std::min(type.equality, own);
  }
  return type;
}

Type Binder::resolve(const TypeSpec& spec, size_t at) {
  auto type = spec.type.value();
  if (type.is(Kind::Other) && !is_one_of(type.name, {"bytea", "json", "xml"})) {
    words_read_.push_back(lower(replace_all(type.name.substr(type.name.rfind('.') + 1), "\"", "")));
    try {
      const auto found = catalog_->describe(fmt::format("CAST(NULL AS {})", type.name)).result;
      // A domain is described as the type beneath it, and must keep its name and so its checks.
      if (found.is_known() &&
          is_one_of(type.name, {"bool", "boolean", "int2", "int4", "int8", "float4", "float8",
                                "timestamptz", "uuid", "daterange", "tsrange", "tstzrange"})) {
        type = found;
      }
    } catch (const pg::Error& error) {
      if (error.fault_kind() != FaultKind::Fatal) throw;
      throw BindError(at, error.fields);
    }
  }
  if (type.is(Kind::Decimal) && type.length < 0 && !type.has_floating_point && is_teradata()) {
    type = Type::decimal(5, 0);
  }
  if (type.is(Kind::Integer) && !is_teradata()) type.length = std::max(type.length, 5);
  type.format = spec.format;
  type.is_uppercase = spec.is_uppercase && type.is_text();
  type.equality = std::min(type.equality, text_type().equality);
  if (spec.is_case_specific && is_teradata()) {
    type.equality = *spec.is_case_specific ? Equality::IgnoresBlanks : Equality::IgnoresCase;
  }
  return type;
}

Bound Binder::convert(Bound value, const Type& to, Cause cause, bool keeps_blanks) {
  auto how = conversion(cause);
  how.keeps_blanks = keeps_blanks;
  const bool takes_format = !to.is(Kind::Date) || context_->uses_date_formats || !value.has_fields;
  if (value.type.is_text() && !to.is_text() && takes_format && is_usable(to.format, to)) {
    how.format = to.format;
  }
  return convert_by(std::move(value), to, std::move(how));
}

Bound Binder::convert_by(Bound value, const Type& to, Conversion how) {
  // A field's fraction is refused here too, and not only where the field stands alone.
  if (to.is(Kind::Integer) && how.cause != Cause::Operand && !how.is_lossy && !how.gives_null &&
      value.has_fields && value.type.is(Kind::Decimal) && is_whole_but_for_fields(value)) {
    value = with_operation(Operation::Cast, pattern("CAST(CAST(trim_scale($1) AS text) AS bigint)",
                                                    Type::integer(19), list_of(std::move(value))));
  }
  const auto from = value.type;
  const size_t at = value.at;
  if (to.is(Kind::Unknown) || (from.is(Kind::Unknown) && how.cause != Cause::Cast)) return value;
  if (value.is(Bound::Kind::Null) || from.is(Kind::Null)) {
    return {.kind = Bound::Kind::Null, .type = to, .at = at};
  }
  if (from.is_text() && !to.is_text() && !from.format.empty() && !prints_text(from.format) &&
      how.takes_plain) {
    how.format = from.format;
    how.takes_plain = false;
  }
  if (to.is_text() && (from.is_number() || from.is_temporal()) && how.format.empty()) {
    how.format = from.format;
  }
  if (prints_text(how.format) || (from.is_text() && to.is_text()) ||
      (!from.is_text() && !to.is_text())) {
    how.format.clear();
  }
  if (from.is_text() && value.is(Bound::Kind::Literal)) {
    if (auto constant = read_constant(value, to, how)) return std::move(*constant);
  }
  const bool fits = from.is(Kind::Varchar) && to.is(Kind::Varchar) &&
                    (to.length < 0 || (value.is(Bound::Kind::Literal) && from.length <= to.length));
  if (fits || (from.is_known() && from.sql() == to.sql() &&
               (!to.is(Kind::Integer) || from.length <= to.length))) {
    const bool has_default_collation = from.has_default_collation;
    value.type = to;
    value.type.has_default_collation = has_default_collation;
    // A conversion cuts or checks by its own length.
    if (fits && value.is(Bound::Kind::Convert)) value.type.length = from.length;
    return value;
  }
  if (how.cause == Cause::Cast && how.is_teradata && from.is_temporal() && to.is_text() &&
      to.length >= 0 && how.format.empty() && !ends_with_part(from, to.length)) {
    throw Error(
        at,
        fmt::format("{} characters would cut this date or time in the middle of a part", to.length),
        "give its FORMAT here, as in CAST(CAST(d AS FORMAT 'YYYYMMDD') AS CHAR(8))");
  }
  Bound made{Bound::Kind::Convert, to, "", list_of(std::move(value))};
  made.type.has_default_collation = false;
  made.conversion = std::move(how);
  made.summarize();
  return made;
}

Bound Binder::as_text(Bound value, bool keeps_blanks) {
  auto type = value.type.is_text() ? value.type.plain() : text_type();
  type.kind = Kind::Varchar;
  if (value.type.is(Kind::Varchar) || value.is(Bound::Kind::Null)) {
    value.type = value.type.is(Kind::Varchar) ? value.type : type;
    return value;
  }
  if (!is_teradata() && value.type.is(Kind::Char)) return without_padding(std::move(value));
  type.length = Type::any;
  return convert(std::move(value), type, Cause::Operand, keeps_blanks);
}

Bound Binder::without_padding(Bound value) {
  if (!value.type.is(Kind::Char)) return value;
  auto type = value.type.plain();
  type.kind = Kind::Varchar;
  type.length = Type::any;
  return with_operation(Operation::TrimTrailing,
                        pattern("rtrim($1, $2)", type, list_of(std::move(value), string(" "))));
}

// Teradata makes a float of text. An exact number has the same value, and none of a float's noise.
Bound Binder::as_number(Bound value) {
  if (value.type.is(Kind::Date) || value.type.is(Kind::Time) || value.type.is(Kind::Null)) {
    return convert(std::move(value), Type::integer());
  }
  return value.type.is_text() ? convert(std::move(value), Type::decimal()) : std::move(value);
}

Bound Binder::as_moment(Bound value) {
  if (value.type.is_temporal()) return value;
  const bool has_time = value.is(Bound::Kind::Literal) && value.text.find(':') != std::string::npos;
  return convert(std::move(value), {has_time ? Kind::Timestamp : Kind::Date});
}

// A CASESPECIFIC column's collation knows only the letters of ASCII.
Bound Binder::in_case(std::string_view function, Bound value) {
  value = as_text(std::move(value));
  auto type = value.type.plain();
  const bool is_usual = value.scopes == 0 || value.type.has_default_collation || !is_teradata();
  return with_operation(
      function == "upper" ? Operation::Upper : Operation::Lower,
      pattern(fmt::format(R"({}($1{}))", function, is_usual ? "" : R"( COLLATE "default")"),
              std::move(type), list_of(std::move(value))));
}

Bound Binder::assign(Bound value, const Column& column) {
  const auto& type = column.type;
  // A key that tells 'a' from 'a ' would not find again the rows that other programs have stored.
  if (type.is(Kind::Varchar) && (type.equality == Equality::Exact || !is_teradata())) {
    value = without_padding(std::move(value));
  }
  if (type.is_uppercase) value = in_case("upper", as_text(std::move(value), false));
  // In COALESCE(:day, CURRENT_DATE), the field is read as the column's type, and by its FORMAT.
  if (value.is(Bound::Kind::Choice) && value.type.is_temporal() && type.is_temporal() &&
      std::ranges::any_of(value.operands, reads_field)) {
    for (auto& result : value.operands) {
      if (result.type.kind != value.type.kind) continue;
      const bool is_implied = reads_field(result) && result.conversion.cause == Cause::Operand;
      result =
          convert(std::move(is_implied ? result.operands[0] : result), type, Cause::Assignment);
    }
    value.type = type;
    value.summarize();
  }
  if (type.is_number() && type.format.find_first_of("Vv") != std::string::npos) {
    read_fields_by(type.format, value);
  }
  return convert(std::move(value), type, Cause::Assignment);
}

Bound Binder::cast(const Expression& written) {
  return cast(value(written.operands[0]), *written.spec, written.form, written.at);
}

Bound Binder::cast(Bound value, const TypeSpec& spec, CastForm form, size_t at) {
  value.is_stored &= !spec.is_case_specific;
  auto to = spec.type ? resolve(spec, at) : value.type;
  if (!spec.is_case_specific && value.type.is_text() && to.equality == text_type().equality) {
    to.equality = spec.type ? value.type.plain().equality : value.type.equality;
  }
  if (spec.is_uppercase && (to.is_text() || !spec.type)) value = in_case("upper", std::move(value));
  to.is_uppercase = false;
  if (spec.type) {
    // In PostgreSQL's SQL, the cast of a field is how it is read, and cuts nothing.
    const bool reads =
        form == CastForm::Argument || (!is_teradata() && value.has_fields && to.is_text());
    auto how = conversion(reads ? Cause::Assignment : Cause::Cast);
    how.keeps_blanks = form == CastForm::Postfix;
    how.gives_null = form == CastForm::Try;
    how.format = spec.format;
    how.takes_plain = spec.format.empty() || form == CastForm::Argument;
    value = convert_by(std::move(value), to, std::move(how));
    if (to.is_text()) {
      value.type.format = prints_text(spec.format) || value.has_fields ? spec.format : "";
    }
    return value;
  }
  // In :d (DATE) (FORMAT 'YYYYMMDD'), the FORMAT may be for reading the text, or only for show.
  if (value.is(Bound::Kind::Convert) && value.has_fields && value.operands[0].type.is_text() &&
      value.conversion.format.empty() && is_usable(spec.format, to)) {
    value.conversion.format = spec.format;
  }
  if (!spec.format.empty()) value.type.format = spec.format;
  if (spec.is_case_specific && is_teradata()) {
    value.type.equality = *spec.is_case_specific ? Equality::IgnoresBlanks : Equality::IgnoresCase;
  }
  return value;
}

// For the results of a CASE, or a column of a set operation.
Type Binder::unite(std::vector<Bound*> values) {
  std::optional<Type> common;
  for (const auto* value : values) {
    if (value->type.is(Kind::Unknown)) return {};
    if (value->type.is(Kind::Null)) continue;
    auto own = value->type.plain();
    own.format = value->type.format;
    common = common ? common_type(*common, own) : own;
  }
  if (!common) return {Kind::Null};
  // In PostgreSQL's SQL, text beside a number is read as one.
  const bool has_number =
      std::ranges::any_of(values, [](const Bound* value) { return value->type.is_number(); });
  if (!is_teradata() && has_number && common->is_text() &&
      std::ranges::none_of(
          values, [](const Bound* value) { return value->type.is_text() && value->has_fields; })) {
    common = Type::decimal();
  }
  for (auto* value : values) {
    if (common->is(Kind::Varchar)) {
      *value = as_text(std::move(*value), false);
    } else if (value->type.is(Kind::Null) || value->type.kind != common->kind) {
      *value =
          convert(std::move(*value),
                  common->is(Kind::Decimal) || common->is_text() ? *common : common->unbounded());
    } else if (common->is(Kind::Decimal) && common->scale >= 0 &&
               value->type.scale != common->scale) {
      *value = convert(std::move(*value), *common);
    }
  }
  return *common;
}

}  // namespace convoy::sql
