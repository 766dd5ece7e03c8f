// Numbers to text and back.
#include <fmt/core.h>

#include <algorithm>

#include "common/convert/format_phrase.h"
#include "common/failure.h"
#include "common/pg/quote.h"
#include "coordinator/sql/emit/fragment.h"

namespace convoy::sql {
namespace {

// A FORMAT taken apart. Its strings are SQL, in which $1 is the rounded value.
struct Picture {
  std::string fixed = "''";     // Signs at the left edge.
  std::string floating = "''";  // The sign just before the digits.
  std::string trailing = "''";
  std::string digits;      // For to_char.
  size_t width = 0;        // Of the floating sign and the digits.
  size_t fixed_signs = 0;  // At either edge.
  size_t whole_digits = 0;
  size_t decimals = 0;
  bool has_sign = false;
  bool has_nine = false;
  bool implies_point = false;
};

std::string sign_text(char symbol, Picture& picture) {
  if (symbol == '$') return "'$'";
  picture.has_sign = true;
  return fmt::format("CASE WHEN $1 < 0 THEN '-' ELSE '{}' END", symbol == '+' ? '+' : ' ');
}

std::optional<Picture> read_picture(std::string text) {
  Picture picture{.has_nine = text.find('9') != std::string::npos};
  const auto is_symbol = [](char c) { return c == '+' || c == '-' || c == '$'; };
  if (text.size() > 1 && (text.back() == '-' || text.back() == '+') && text.back() != text[0]) {
    picture.trailing = sign_text(text.back(), picture);
    ++picture.fixed_signs;
    text.pop_back();
  }
  while (!text.empty() && is_symbol(text[0])) {
    const char symbol = text[0];
    text.erase(0, 1);
    const size_t run = std::min(text.find_first_not_of({symbol, ','}), text.size());
    if (text.find(symbol) >= run) {
      picture.fixed += " || " + sign_text(symbol, picture);
      ++picture.fixed_signs;
      continue;
    }
    picture.floating = sign_text(symbol, picture);
    picture.width = 1;
    std::replace(text.begin(), text.begin() + static_cast<ptrdiff_t>(run), symbol, 'Z');
  }
  // The floating sign may stand in the place of a leading comma.
  for (; text.starts_with(','); text.erase(0, 1)) ++picture.width;
  bool in_fraction = false;
  for (const char c : text) {
    if (c == '9' || c == 'Z') {
      picture.digits += c == '9' || in_fraction ? '0' : '9';
      ++(in_fraction ? picture.decimals : picture.whole_digits);
    } else if ((c == '.' || c == 'D' || c == 'V') && !std::exchange(in_fraction, true)) {
      picture.implies_point = c == 'V';
      if (c == 'V') continue;
      picture.digits += '.';
    } else if (c == ',') {
      picture.digits += c;
    } else if (std::string_view("/:%-B").find(c) != std::string_view::npos) {
      picture.digits += fmt::format("\"{}\"", c == 'B' ? ' ' : c);
    } else {
      return std::nullopt;
    }
    ++picture.width;
  }
  return picture;
}

// In Z(I) and 9(F), the type's own digits before and after the point.
std::string with_own_digits(const std::string& phrase, const Type& type) {
  const int32_t decimals = std::max(type.scale, 0);
  const int32_t digits = (type.length < 0 ? 38 : type.length) - decimals;
  auto text = replace_all(phrase, "(I)", fmt::format("({})", std::max(digits, 1)));
  if (const size_t at = text.find("(F)"); at != std::string::npos && at > 0) {
    text.replace(at - 1, 4, std::string(decimals, text[at - 1]));
  }
  return text;
}

std::optional<Picture> picture_of(const std::string& format, const Type& type) {
  return read_picture(expand_repeats(with_own_digits(upper(format), type)));
}

// As wide as the FORMAT is. It fails for a value that the FORMAT has no room or no sign for, unless
// the conversion gives NULL.
Fragment printed(const Fragment& number, const Type& from, const Conversion& how) {
  const auto picture = picture_of(how.format, from);
  if (!picture) {
    throw Failure(fmt::format("printing a number by FORMAT '{}' is not supported", how.format),
                  "use 9, Z, +, -, $, V, B and separators, or to_char", ExitCode::Failed,
                  FailureKind::Unsupported);
  }
  const auto decimals = static_cast<int32_t>(picture->decimals);
  auto digits =
      fmt::format("ltrim(to_char(abs($1) * 1e{}, {}))", picture->implies_point ? decimals : 0,
                  pg::quote_literal("FM" + picture->digits));
  // With no 9, zero is all blanks.
  if (!picture->has_nine) {
    digits = fmt::format("CASE WHEN $1 = 0 THEN '' ELSE {} END", digits);
  }
  const bool may_be_half = from.scale < 0 || from.scale > decimals;
  return fill(
      fmt::format("CASE WHEN abs($1) >= 1e{} {} THEN {} ELSE {} || "
                  "lpad({} || {}, {}) || {} END",
                  picture->whole_digits, picture->has_sign ? "" : "OR $1 < 0",
                  how.gives_null ? "NULL" : "CAST($1 || $2 AS numeric)::text", picture->fixed,
                  picture->floating, digits, picture->width, picture->trailing),
      {rounded(fill("CAST($1 AS numeric)", {number}), decimals, how.rounds_to_even && may_be_half),
       pg::quote_literal(" does not fit FORMAT " + how.format)});
}

}  // namespace

size_t number_format_width(const std::string& format, const Type& type) {
  const auto picture = picture_of(format, type);
  return picture ? picture->width + picture->fixed_signs : 0;
}

Fragment number_as_text(const Fragment& number, const Type& from, const Conversion& how) {
  if (!how.format.empty()) {
    return fill(how.keeps_blanks ? "$1" : "btrim($1)", {printed(number, from, how)});
  }
  auto text = fill("CAST($1 AS text)", {number});
  if (!how.is_teradata) return text;
  if (from.is(Type::Kind::Float)) {
    text = fill(
        R"(regexp_replace(to_char($1, '9.99999999999999EEEE'), 'e([-+])0?(\d\d)$|e([-+])(\d{3})$', 'E\1\3#\2\4'))",
        {number});
    text = fill(
        R"(regexp_replace(replace(regexp_replace($1, '#(\d\d)$', '0\1'), '#', ''), 'E[+]', 'E '))",
        {text});
    return how.keeps_blanks ? text : fill("btrim($1)", {text});
  }
  if (!from.has_fixed_point()) return fill("CAST(trim_scale($1) AS text)", {number});
  // Each type has a FORMAT of its own: -(10)9 for an INTEGER, and --(I).9(F) for a DECIMAL.
  const bool has_point = from.is(Type::Kind::Decimal);
  if (has_point) {
    text =
        fill(from.scale == 0 ? "($1 || '.')" : "regexp_replace($1, '(?<![0-9])0[.]', '.')", {text});
  }
  if (!how.keeps_blanks) return text;
  const int32_t width = from.length + (has_point ? 2 : 1);
  return fill(fmt::format("NULLIF(format('%{}s', $1), '{}')", width, std::string(width, ' ')),
              {text});
}

// The result is a numeric, or a float if one is wanted. It is NULL for blank text.
Fragment number_from_text(const Fragment& text, const Type& to, const Conversion& how) {
  const auto format = upper(how.format);
  auto plain = fill("btrim($1)", {text});
  if (!format.empty() && format.find_first_of("SV/:%B") != std::string::npos) {
    throw Failure(
        fmt::format(
            "the FORMAT '{}' can be applied to a field, but not to text that the server computes",
            how.format),
        "cast the field itself, inside the expression");
  }
  if (how.is_teradata || !format.empty()) {
    // As a worker does: 1,200.00 and 15.00- and $5 lose nothing, but 1,5 is no number.
    const auto unmarked = fill(
        R"(regexp_replace(regexp_replace($1, '^([-+]?) *[$]? *([-+]?)([0-9.,]+) *([-+]?)$', '\1\2\4\3'), )"
        R"('(?<=^[-+]?[1-9]\d{0,2}(,\d{3})*),(?=\d{3}(,\d{3})*([.]\d*)?$)', '', 'g'))",
        {plain});
    plain = text.is_cheap() ? fill("CASE WHEN ltrim($1, '0123456789.') = '' THEN $1 ELSE $2 END",
                                   {plain, unmarked})
                            : unmarked;
  }
  if (how.gives_null) {
    plain = fill(
        R"(substring($1 FROM '^[-+]?(?:[0-9]+[.]?[0-9]*|[.][0-9]+)(?:[eE][-+]?[0-9]{1,2})?$'))",
        {plain});
  }
  plain = fill(how.is_lossy ? "regexp_replace($1, '^$', '0')" : "NULLIF($1, '')", {plain});
  return fill(to.is(Type::Kind::Float) ? "CAST($1 AS double precision)" : "CAST($1 AS numeric)",
              {plain});
}

}  // namespace convoy::sql
