#include "common/convert/typed_encoder.h"

#include <utility>

#include "common/convert/numbers.h"
#include "common/hot.h"

namespace convoy::fast_path {
namespace {

using typed::Tag;

// The years 1 to 9999, as days since 1970. The general path knows the limits of each type.
constexpr int64_t first_day = -719'162;
constexpr int64_t end_day = 2'932'897;

constexpr auto powers_of_ten = [] {
  std::array<uint64_t, typed::Decimal::most_digits + 1> powers{1};
  for (size_t i = 1; i < powers.size(); ++i) powers[i] = powers[i - 1] * 10;
  return powers;
}();

template <class Integer>
[[gnu::always_inline]] inline bool put(int64_t value, char*& out) {
  if (!std::in_range<Integer>(value)) return false;
  put_big_endian(out, int32_t{sizeof(Integer)});
  put_big_endian(out, static_cast<Integer>(value));
  return true;
}

bool put_bytes(std::string_view bytes, char*& out) {
  put_big_endian(out, static_cast<int32_t>(bytes.size()));
  std::memcpy(out, bytes.data(), bytes.size());
  out += bytes.size();
  return true;
}

bool put_timestamp(typed::Moment moment, char*& out) {
  constexpr int64_t day = typed::microseconds_a_day;
  return moment.nanoseconds == 0 && moment.microseconds >= first_day * day &&
         moment.microseconds < end_day * day &&
         put<int64_t>(moment.microseconds - typed::days_to_2000 * day, out);
}

}  // namespace

TypedEncoder::TypedEncoder(const ValueType& type, bool takes_null, uint64_t most_characters)
    : kind_(type.kind), takes_null_(takes_null), most_bytes_(most_characters) {
  if (kind_ == TypeKind::Text && type.blank_is_null) kind_ = TypeKind::Other;
  if (type.modifier < 0) return;
  if (kind_ == TypeKind::Text) most_bytes_ = std::min<uint64_t>(most_bytes_, type.modifier - 4);
  if (kind_ != TypeKind::Numeric) return;
  const DeclaredDigits digits(type.modifier);
  most_whole_digits_ = std::min(most_whole_digits_, digits.whole_digits);
  most_scale_ = digits.whole_digits < 0 ? -1 : digits.scale;
}

// As the server has it: a count, a weight, a sign and a scale, then digits in base 10000.
[[gnu::always_inline]] inline bool TypedEncoder::encode_decimal(int64_t unscaled, int scale,
                                                                char*& out) const {
  const uint64_t all = unscaled < 0 ? 0 - static_cast<uint64_t>(unscaled) : unscaled;
  const int most_digits = std::min(most_whole_digits_ + scale, typed::Decimal::most_digits - 2);
  if (scale > most_scale_ || all >= powers_of_ten[most_digits]) return false;
  const uint64_t scaled = all * powers_of_ten[-scale & 3];
  if (scaled >= powers_of_ten[16]) return false;
  const auto pair_of = [](uint64_t eight_digits) {
    const auto digits = static_cast<uint32_t>(eight_digits);
    return uint64_t{digits / 10'000} << 16 | digits % 10'000;
  };
  const uint64_t groups = pair_of(scaled / 100'000'000) << 32 | pair_of(scaled % 100'000'000);
  // The server pays for each group, so zeros at either end are left out.
  const int leading = std::countl_zero(groups | 1) / 16;
  const int count = groups == 0 ? 0 : 4 - leading - std::countr_zero(groups) / 16;
  const auto weight = static_cast<uint16_t>(groups == 0 ? 0 : 3 - leading - (scale + 3) / 4);
  put_big_endian(out, 8 + count * 2);
  put_big_endian(out, count << 16 | weight);
  put_big_endian(out, (unscaled < 0 ? 1 << 30 : 0) | scale);
  put_big_endian(out, groups << leading * 16);
  out -= 8 - count * 2;
  return true;
}

[[gnu::always_inline]] inline bool TypedEncoder::encode(std::string_view& values,
                                                        char*& out) const {
  const auto value = typed::take(values);
  switch (value.tag) {
    case Tag::Null: put_big_endian(out, int32_t{-1}); return takes_null_;
    case Tag::Bool: return kind_ == TypeKind::Bool && put_bytes(value.data, out);
    case Tag::Integer: {
      const auto number = value.as<int64_t>();
      if (kind_ == TypeKind::Int8) return put<int64_t>(number, out);
      if (kind_ == TypeKind::Int4) return put<int32_t>(number, out);
      if (kind_ == TypeKind::Int2) return put<int16_t>(number, out);
      return kind_ == TypeKind::Numeric && encode_decimal(number, 0, out);
    }
    case Tag::Real: return kind_ == TypeKind::Float4 && put<int32_t>(value.as<int32_t>(), out);
    case Tag::Double: return kind_ == TypeKind::Float8 && put<int64_t>(value.as<int64_t>(), out);
    case Tag::Decimal: {
      const auto decimal = value.as<typed::Decimal>();
      return kind_ == TypeKind::Numeric && encode_decimal(decimal.unscaled, decimal.scale, out);
    }
    case Tag::Date: {
      const int64_t days = value.as<int32_t>();
      return kind_ == TypeKind::Date && days >= first_day && days < end_day &&
             put<int32_t>(days - typed::days_to_2000, out);
    }
    case Tag::Time: {
      const auto time = value.as<typed::Moment>();
      return kind_ == TypeKind::Time && time.nanoseconds == 0 && time.microseconds >= 0 &&
             time.microseconds < typed::microseconds_a_day && put<int64_t>(time.microseconds, out);
    }
    case Tag::Timestamp:
      return kind_ == TypeKind::Timestamp && put_timestamp(value.as<typed::Moment>(), out);
    case Tag::TimestampTz:
      return kind_ == TypeKind::TimestampTz && put_timestamp(value.as<typed::Moment>(), out);
    case Tag::Uuid: return kind_ == TypeKind::Uuid && put_bytes(value.data, out);
    case Tag::Text:
      return kind_ == TypeKind::Text && value.data.size() <= most_bytes_ &&
             put_bytes(value.data, out);
    case Tag::Bytes: return kind_ == TypeKind::Bytea && put_bytes(value.data, out);
    default: return false;
  }
}

CONVOY_HOT size_t TypedEncoder::encode_all(std::span<const TypedEncoder> encoders,
                                           std::string_view values, Buffer& out) {
  constexpr size_t most_growth = 16;  // Of a value.
  char* const start = out.room(values.size() + encoders.size() * most_growth);
  char* to = start;
  for (const auto& encoder : encoders) {
    if (!encoder.encode(values, to)) return 0;
  }
  return to - start;
}

}  // namespace convoy::fast_path
