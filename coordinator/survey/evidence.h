#pragma once

#include <array>
#include <string>
#include <vector>

#include "common/messages/value_type.h"

namespace convoy::survey {

// What the values of one column show of their type and their spelling.
class Evidence {
 public:
  // What is worth finding out.
  enum class Interest : uint8_t { None, Numbers, Dates, Type };

  enum class Sign : uint8_t {
    Value,   // Any that is not blank.
    Misfit,  // Under no spelling is it what the interest asks for, or what those before it are.

    Number,
    PointOnly,    // 7.25 and 1,234.5
    CommaOnly,    // 7,25 and 1.234,5
    OpenPoint,    // 1.234
    OpenComma,    // 1,234
    FancyNumber,  // PostgreSQL would not read it.
    Fraction,     // Or anything else that a bigint does not hold as it is.
    SureExponent,
    BareExponent,  // 12E3 may be a code.
    Code,          // A number would lose something of it, such as a leading zero.
    PlainNumber,

    Date,
    DayFirstOnly,
    MonthFirstOnly,
    OpenOrder,  // 03/04/2024
    ShortYear,
    Serial,
    FancyDate,
    TimeOfDay,
    Zone,

    Boolean,
    Letter,  // t or f, as PostgreSQL writes them.
    LetterT,
    Time,
    Uuid,

    JsonKey,  // Also if its value is null.
    JsonString,
    JsonArray,
    JsonObject,
    End
  };

  struct Place {
    std::string_view path;
    uint64_t line = 0;
  };
  struct Example {
    std::string place;  // "file:line".
    std::string value;  // As a message shows it.
  };

  explicit Evidence(Interest interest = Interest::None) : interest_(interest) {}

  // A JSON number is never open to doubt.
  void add(std::string_view text, const Place& place, bool is_json_number = false);
  void note(Sign sign, std::string_view text, const Place& place) {
    if (counts_[static_cast<size_t>(sign)]++ == 0) {
      [[unlikely]] keep(sign, text, place);
    }
  }
  // Of later values.
  Evidence& operator+=(const Evidence& later);
  // The same, of another file.
  void add_file(const Evidence& later);

  Interest interest() const { return interest_; }
  int64_t operator[](Sign sign) const { return counts_[static_cast<size_t>(sign)]; }
  bool are_all(Sign sign) const {
    return (*this)[sign] > 0 && (*this)[sign] == (*this)[Sign::Value];
  }
  // The first, of a sign that has been seen.
  const Example& example(Sign sign) const;
  // One file shows one spelling, and another the opposite.
  bool files_disagree() const { return files_disagree_; }

 private:
  void keep(Sign sign, std::string_view text, const Place& place);
  bool add_number(std::string_view text, const Place& place, bool is_json);
  bool add_plain_number(std::string_view text, const Place& place, bool is_json);
  bool add_date(std::string_view text, const Place& place);
  bool add_moment(std::string_view iso, const Place& place);
  void add_any(std::string_view text, const Place& place, bool is_json_number);
  bool encodes(TypeKind kind, std::string_view text);

  Interest interest_;
  std::array<int64_t, static_cast<size_t>(Sign::End)> counts_{};
  std::vector<std::pair<Sign, Example>> examples_;
  bool files_disagree_ = false;
  std::string first_;  // These two are room for working.
  std::string second_;
};

}  // namespace convoy::survey
