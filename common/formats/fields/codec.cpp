#include "common/formats/fields/codec.h"

#include <fmt/core.h>

#include <array>
#include <cmath>

#include "common/batch/exact.h"
#include "common/calendar.h"
#include "common/convert/number_text.h"
#include "common/formats/fields/intervals.h"
#include "common/formats/fields/moments.h"
#include "common/formats/fields/numbers.h"
#include "common/pg/error.h"

namespace convoy {
namespace {

struct Coders {
  FieldDecoder* decode = nullptr;  // None for text that is its own value.
  FieldEncoder* encode = nullptr;
};

Coders coders_of(FieldKind kind) {
  using enum FieldKind;
  switch (kind) {
    case VarByte:
    case Byte:
    case Blob: return {decode_bytes, encode_bytes};
    case Integer: return {decode_decimal, encode_whole};
    case Decimal: return {decode_decimal, encode_decimal};
    case Number: return {decode_number, encode_number};
    case Float: return {decode_double, encode_double};
    case IntDate: return {decode_intdate, encode_intdate};
    case AnsiDate:
    case Time:
    case Timestamp: return {decode_moment, encode_moment};
    case Interval: return {decode_interval, encode_interval};
    case PeriodDate:
    case PeriodTime:
    case PeriodTimestamp: return {decode_period, encode_period};
    default: return {};
  }
}

bool is_stored_as_text(FieldKind kind) {
  return is_character(kind) || is_padded(kind) || is_by_name(kind);
}

std::string_view without_padding(std::string_view text) {
  return text.substr(0, text.find_last_not_of(' ') + 1);
}

Cause unfit(const SchemaField& field, Verdict verdict, const std::string& shown) {
  const bool temporal = field.layout.kind >= FieldKind::IntDate;
  const auto& type = field.layout.name;
  if (verdict == Verdict::Invalid) {
    return refusal(field, temporal ? "22007" : "22P02",
                   fmt::format("{} is not a valid {}", shown, type));
  }
  return refusal(field, temporal ? "22008" : "22003",
                 verdict == Verdict::OutOfRange
                     ? fmt::format("{} is out of range for {}", shown, type)
                     : fmt::format("{} does not fit {} exactly", shown, type));
}

}  // namespace

bool decode_bytes(std::string_view bytes, const FieldLayout& /*layout*/, Buffer& out) {
  out.append("\\x");
  out.append_hex(bytes);
  return true;
}

Verdict encode_bytes(std::string_view text, const FieldLayout& layout, Buffer& out) {
  char* const start = out.room(text.size() + encoder_slack);
  char* end = start;
  const auto verdict = encoder_for(TypeKind::Bytea, false)(text, -1, end);
  const auto size = static_cast<size_t>(end - start);
  out.grow(size);
  // Padding would come back as data.
  const bool is_short = layout.kind == FieldKind::Byte && size < layout.bytes;
  return verdict == Verdict::Ok && is_short ? Verdict::WouldCut : verdict;
}

Datum binary_value(const FieldLayout& layout, std::string_view bytes) {
  if (bytes.empty() || bytes.size() > 8) return {};
  const size_t spare_bits = 64 - bytes.size() * 8;
  const int64_t number = static_cast<int64_t>(read_unsigned(bytes) << spare_bits) >> spare_bits;
  switch (layout.kind) {
    case FieldKind::Integer: return Datum::exact(number);
    case FieldKind::Decimal: {
      const auto value = Datum::exact(number, layout.scale);
      return exact::has_whole_digits(value, layout.precision - layout.scale) ? value : Datum();
    }
    case FieldKind::Float:
      // A batch spells larger ones otherwise than the decoder does.
      return std::abs(std::bit_cast<double>(number)) < 1e16 ? Datum(Datum::Kind::Double, number)
                                                            : Datum();
    case FieldKind::IntDate: {
      const int64_t digits = number + 19'000'000;
      int64_t days = 0;
      const bool is_date =
          digits >= 1'0000 && digits < 1'0000'0000 &&
          calendar::count_days(digits / 1'0000, static_cast<int>(digits / 100 % 100),
                               static_cast<int>(digits % 100), days);
      return is_date ? Datum(Datum::Kind::Date, days) : Datum();
    }
    default: return {};
  }
}

Cause refusal(const SchemaField& field, std::string sqlstate, std::string message) {
  const auto code = pg::error_code(sqlstate);
  return {field.name, std::move(sqlstate), code, std::move(message)};
}

FieldCodec::FieldCodec(const std::string& charset, Conversions conversions)
    : charset_name_(charset),
      blank_(in_charset(" ", charset)),
      rounds_to_even_(conversions.rounds_to_even) {
  if (!charset.empty()) charset_.emplace(ordered_charset(charset));
}

std::optional<Cause> FieldCodec::decode(const SchemaField& field, std::string_view bytes,
                                        Buffer& scratch, Value& value) {
  const auto kind = field.layout.kind;
  auto* const decoder = coders_of(kind).decode;
  scratch.truncate(0);
  if (charset_ && is_stored_as_text(kind)) {
    auto& text = decoder != nullptr ? plain_ : scratch;
    text.truncate(0);
    charset_->decode(bytes, true, text);
    bytes = text.view();
  }
  if (is_padded(kind)) bytes = without_padding(bytes);
  if (decoder == nullptr) {
    // Where text stands for another type, there is no empty value.
    value = bytes.empty() && field.type.kind != TypeKind::Text ? Value() : Value(bytes);
  } else if (decoder(bytes, field.layout, scratch)) {
    value = scratch.size() == 0 ? Value() : Value(scratch.view());
  } else {
    scratch.truncate(0);
    decode_bytes(bytes, field.layout, scratch);
    return unfit(field, Verdict::Invalid, show_value(is_padded(kind) ? bytes : scratch.view()));
  }
  return std::nullopt;
}

bool FieldCodec::append_text(std::string_view text, Buffer& out) {
  if (!is_storable(text)) return false;
  if (!charset_) {
    out.append(text);
    return true;
  }
  const auto bytes = charset_->encode(text);
  out.append(bytes);
  // iconv drops some characters and puts others in the place of like ones.
  return blank_.size() > 1 || charset_->decode(bytes) == text;
}

Cause FieldCodec::bad_text(const SchemaField& field, std::string_view text) const {
  if (!is_storable(text)) {
    return refusal(field, "22021", show_value(text) + " has bytes that are not valid text");
  }
  return refusal(field, "22P05",
                 fmt::format("{} has a character that {} lacks", show_value(text), charset_name_));
}

std::optional<Cause> FieldCodec::append_data(const SchemaField& field, std::string_view text,
                                             Buffer& out) {
  const auto kind = field.layout.kind;
  if (auto* const encoder = coders_of(kind).encode) {
    plain_.truncate(0);
    const auto value = rounds_to_even_ && kind == FieldKind::Decimal
                           ? round_excess(text, field.layout.scale, Rounding::HalfToEven, rounded_)
                           : text;
    const auto verdict = encoder(value, field.layout, is_padded(kind) ? plain_ : out);
    if (verdict != Verdict::Ok) return unfit(field, verdict, show_value(text));
    if (!is_padded(kind)) return std::nullopt;
    text = plain_.view();
  }
  if (append_text(kind == FieldKind::Char ? without_padding(text) : text, out)) return std::nullopt;
  return bad_text(field, text);
}

std::optional<Cause> FieldCodec::encode(const SchemaField& field, Value& value, Buffer& out) {
  const auto& layout = field.layout;
  value = without_blanks(value, !is_character(layout.kind) && !is_bytes(layout.kind));
  const size_t count = count_bytes(layout.kind);
  append_integer(out, uint64_t{0}, count);
  const size_t start = out.size();
  if (value) {
    if (auto cause = append_data(field, *value, out)) return cause;
  }
  const uint64_t size = out.size() - start;
  if (const uint64_t most = std::min(layout.bytes, count == 2 ? 0xFFFF : unlimited); size > most) {
    return refusal(field, "22001",
                   fmt::format("{} takes {} bytes and {} holds {}", show_value(*value), size,
                               layout.name, most));
  }
  if (count > 0) {
    std::memcpy(out.data() + start - count, &size, count);
    return std::nullopt;
  }
  const size_t padding = layout.bytes - size;
  char* const to = out.room(padding);
  const auto filler = is_padded(layout.kind) ? std::string_view(blank_) : std::string_view("\0", 1);
  std::memset(to, filler[0], padding);
  for (size_t i = 0; filler.size() > 1 && i < padding; ++i) to[i] = filler[i % filler.size()];
  out.grow(padding);
  return std::nullopt;
}

}  // namespace convoy
