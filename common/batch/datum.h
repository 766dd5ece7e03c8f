#pragma once

#include <bit>
#include <cstdint>
#include <limits>
#include <string_view>

namespace convoy {

struct Cause;

// One value of a batch, in two registers. It owns nothing. Any value can be written as the text
// from which PostgreSQL reads it, so code needs cases only for the kinds that it wants to be quick
// for.
class Datum {
 public:
  enum class Kind : uint8_t {
    Null,
    Refused,  // It could not be computed. Whatever uses it is refused too, which costs the row.
    Text,     // Of any type: a delimited field stays text until something reads it.
    Boolean,
    Exact,      // `number` divided by ten to the power of `scale`.
    LongExact,  // One that has too many digits for that, as text.
    Real,
    Double,
    // These four are as PostgreSQL stores them, and within its ranges: days or microseconds, from
    // 2000-01-01.
    Date,
    Time,
    Timestamp,
    TimestampTz,
    Uuid,
    Bytes
  };
  // So many bytes after the end of any text can be read, which lets code take many at once.
  static constexpr size_t slack = 64;
  static constexpr int most_scale = 18;

  Datum() = default;
  Datum(Kind kind, std::string_view text)
      : Datum(kind, std::bit_cast<int64_t>(text.data()), static_cast<uint32_t>(text.size())) {}
  Datum(Kind kind, int64_t number) : Datum(kind, number, 0) {}

  static Datum of_text(std::string_view text) { return {Kind::Text, text}; }
  static Datum boolean(bool holds) { return {Kind::Boolean, holds ? 1 : 0}; }
  static Datum exact(int64_t digits, int scale = 0) {
    return {Kind::Exact, digits, static_cast<uint32_t>(scale)};
  }
  static Datum of_float(double value, Kind kind = Kind::Double) {
    return {kind, std::bit_cast<int64_t>(value)};
  }
  static Datum refused(const Cause& cause) {
    return {Kind::Refused, std::bit_cast<int64_t>(&cause)};
  }

  Kind kind() const { return static_cast<Kind>(size_and_kind_ >> 32); }
  bool is(Kind wanted) const { return kind() == wanted; }
  bool is_value() const { return kind() > Kind::Refused; }
  bool is_true() const { return is(Kind::Boolean) && word_ != 0; }
  bool is_infinite() const {
    return is(Kind::Date) ? is_extreme<int32_t>()
                          : (is(Kind::Timestamp) || is(Kind::TimestampTz)) && is_extreme<int64_t>();
  }

  std::string_view text() const {
    return {std::bit_cast<const char*>(word_), static_cast<uint32_t>(size_and_kind_)};
  }
  int64_t number() const { return word_; }
  int scale() const { return static_cast<int32_t>(size_and_kind_); }
  double floating() const { return std::bit_cast<double>(word_); }
  const Cause& cause() const { return *std::bit_cast<const Cause*>(word_); }

 private:
  Datum(Kind kind, int64_t word, uint32_t size)
      : word_(word), size_and_kind_(uint64_t{static_cast<uint8_t>(kind)} << 32 | size) {}

  template <class Integer>
  bool is_extreme() const {
    return word_ == std::numeric_limits<Integer>::min() ||
           word_ == std::numeric_limits<Integer>::max();
  }

  int64_t word_ = 0;
  uint64_t size_and_kind_ = 0;
};

}  // namespace convoy
