#include "common/formats/fields/numbers.h"

#include <fmt/format.h>

#include <array>
#include <cmath>

#include "common/convert/numbers.h"

namespace convoy {
namespace {

using Wide = __int128_t;

constexpr int most_digits = 38;
// Beyond any NUMBER, which runs from 1e-130 to 1e125.
constexpr int widest_scale = 170;

Wide read_signed(std::string_view bytes) {
  Wide value = (bytes.back() & 0x80) != 0 ? -1 : 0;
  std::memcpy(&value, bytes.data(), bytes.size());
  return value;
}

bool fits(Wide value, size_t bytes) {
  const Wide rest = value >> (bytes * 8 - 1);
  return rest == 0 || rest == -1;
}

// Returns how many digits `value` has.
int append_scaled(Buffer& out, Wide value, int scale) {
  std::array<char, 40> text{};
  const auto magnitude = value < 0 ? -static_cast<__uint128_t>(value) : value;
  const char* end = magnitude >> 64 == 0
                        ? fmt::format_to(text.data(), "{}", static_cast<uint64_t>(magnitude))
                        : fmt::format_to(text.data(), "{}", magnitude);
  const std::string_view digits(text.data(), end);
  const int whole = static_cast<int>(digits.size()) - scale;
  if (value < 0) out.append('-');
  out.append(whole > 0 ? digits.substr(0, whole) : "0");
  for (int i = scale; i < 0 && value != 0; ++i) out.append('0');
  if (scale > 0) {
    out.append('.');
    for (int i = whole; i < 0; ++i) out.append('0');
    out.append(digits.substr(std::max(whole, 0)));
  }
  return static_cast<int>(digits.size());
}

// `digits`, with no zero at either end, divided by ten to the power of `scale`.
struct Digits {
  bool negative = false;
  std::string digits;
  int64_t scale = 0;

  // Ties go away from zero, as in PostgreSQL.
  Verdict scale_to(int64_t wanted, int precision, Wide& value) const {
    const auto size = static_cast<int64_t>(digits.size());
    const int64_t kept = digits.empty() ? -1 : size - scale + wanted;
    if (kept > precision) return Verdict::OutOfRange;
    value = 0;
    for (int64_t i = 0; i < kept; ++i) value = value * 10 + (i < size ? digits[i] - '0' : 0);
    if (kept >= 0 && kept < size && digits[kept] >= '5') {
      ++value;
      if (kept == precision && digits.find_first_not_of('9') >= static_cast<size_t>(kept)) {
        return Verdict::OutOfRange;
      }
    }
    if (negative) value = -value;
    return Verdict::Ok;
  }
};

Verdict parse_digits(std::string_view text, Digits& number) {
  number.negative = text.starts_with('-');
  if (number.negative || text.starts_with('+')) text.remove_prefix(1);
  if (is_one_of(text, {"NaN", "Infinity"})) return Verdict::OutOfRange;
  bool has_point = false;
  bool has_digit = false;
  for (; !text.empty() && to_lower(text[0]) != 'e'; text.remove_prefix(1)) {
    if (text[0] == '.' && !std::exchange(has_point, true)) continue;
    if (!is_digit(text[0])) return Verdict::Invalid;
    has_digit = true;
    if (text[0] != '0' || !number.digits.empty()) number.digits += text[0];
    if (has_point) ++number.scale;
  }
  if (!has_digit) return Verdict::Invalid;
  if (!text.empty()) {
    const auto exponent = parse_integer(text.substr(text.substr(1).starts_with('+') ? 2 : 1));
    if (!exponent) return Verdict::Invalid;
    if (*exponent < -1'000'000 || *exponent > 1'000'000) return Verdict::OutOfRange;
    number.scale -= *exponent;
  }
  for (; number.digits.ends_with('0'); --number.scale) number.digits.pop_back();
  return Verdict::Ok;
}

// Through one of the encoders for COPY, so that the same texts are taken.
Verdict read_eight_bytes(Encoder encoder, std::string_view text, Buffer& scratch, int64_t& bits) {
  char* const start = scratch.room(text.size() + encoder_slack);
  char* end = start;
  const auto verdict = encoder(text, -1, end);
  if (verdict == Verdict::Ok) bits = read_big_endian({start, 8});
  return verdict == Verdict::AskServer ? Verdict::Invalid : verdict;
}

}  // namespace

bool decode_decimal(std::string_view bytes, const FieldLayout& layout, Buffer& out) {
  const int digits = append_scaled(out, read_signed(bytes), layout.scale);
  return layout.kind == FieldKind::Integer || digits <= layout.precision;
}

bool decode_number(std::string_view bytes, const FieldLayout& /*layout*/, Buffer& out) {
  if (bytes.empty()) {
    out.append('0');
    return true;
  }
  if (bytes.size() < 3) return false;
  const auto scale = static_cast<int>(read_signed(bytes.substr(0, 2)));
  if (std::abs(scale) > widest_scale) return false;
  append_scaled(out, read_signed(bytes.substr(2)), scale);
  return true;
}

bool decode_double(std::string_view bytes, const FieldLayout& /*layout*/, Buffer& out) {
  const auto value = std::bit_cast<double>(read_unsigned(bytes));
  if (std::isnan(value)) {
    out.append("NaN");
  } else if (std::isinf(value)) {
    out.append(value < 0 ? "-Infinity" : "Infinity");
  } else {
    char* const start = out.room(32);
    out.grow(fmt::format_to(start, "{}", value) - start);
  }
  return true;
}

Verdict encode_whole(std::string_view text, const FieldLayout& layout, Buffer& out) {
  int64_t value = 0;
  const auto verdict = read_eight_bytes(encode_integer<int64_t>, text, out, value);
  append_integer(out, value, layout.bytes);
  return verdict == Verdict::Ok && !fits(value, layout.bytes) ? Verdict::OutOfRange : verdict;
}

Verdict encode_double(std::string_view text, const FieldLayout& /*layout*/, Buffer& out) {
  int64_t bits = 0;
  const auto verdict = read_eight_bytes(encode_float<double>, text, out, bits);
  append_integer(out, bits);
  return verdict;
}

Verdict encode_decimal(std::string_view text, const FieldLayout& layout, Buffer& out) {
  Digits number;
  Wide value = 0;
  auto verdict = parse_digits(text, number);
  if (verdict == Verdict::Ok) verdict = number.scale_to(layout.scale, layout.precision, value);
  append_integer(out, value, layout.bytes);
  return verdict;
}

Verdict encode_number(std::string_view text, const FieldLayout& layout, Buffer& out) {
  Digits number;
  if (const auto verdict = parse_digits(text, number); verdict != Verdict::Ok) return verdict;
  if (layout.scale < 0 && number.digits.size() > most_digits) return Verdict::WouldCut;
  int64_t scale = layout.scale < 0 ? number.scale : layout.scale;
  Wide value = 0;
  const auto verdict = number.scale_to(scale, layout.precision, value);
  if (verdict != Verdict::Ok || value == 0) return verdict;
  for (; value % 10 == 0; --scale) value /= 10;
  if (std::abs(scale) > widest_scale) return Verdict::OutOfRange;
  size_t bytes = 1;
  while (!fits(value, bytes)) ++bytes;
  append_integer(out, static_cast<int16_t>(scale));
  append_integer(out, value, bytes);
  return Verdict::Ok;
}

}  // namespace convoy
