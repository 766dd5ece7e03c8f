#pragma once

#include <map>

#include "common/messages/value_type.h"
#include "coordinator/sniff/votes.h"

namespace convoy::sniff {

// A number of JSON or of a workbook's cell is never open to doubt. A cell's also says nothing of
// how the texts beside it are spelt.
enum class Written : uint8_t { AsText, AsJson, AsCell };

// What the values of one column show of their type and their spelling.
class Evidence {
 public:
  // What is worth finding out.
  enum class Interest : uint8_t { None, Numbers, Dates, Arrays, Type };

  enum class Sign : uint8_t {
    Value,     // Any that is not blank.
    Misfit,    // Under no spelling is it what the interest asks for, or what those before it are.
    Conflict,  // Its spelling is at odds with that of others, so a new column must be text.

    Number,
    FancyNumber,  // PostgreSQL would not read it.
    Hundreds,     // A whole number from 1 to 999.
    Thousands,    // A larger one, with no mark.
    OpenComma,    // 1,234
    Millions,     // A whole number with two thousands marks.
    Fraction,     // Or anything else that a bigint does not hold as it is.
    OverSmallint,
    OverInteger,
    SureExponent,
    BareExponent,  // 12E3 may be a code.
    Code,          // A number would lose something of it, such as a leading zero.
    PlainNumber,
    CommaAndDigit,  // 1,2
    CommaRising,    // 3,7
    CommaAndZero,   // 4,10

    Date,
    FancyDate,
    NamedMonth,  // With a year of two digits.
    // Such a year, in that order, puts the date in the future.
    FutureDayFirst,
    FutureMonthFirst,
    FutureYearFirst,
    // Numbers that may be dates.
    Serial,
    EpochSeconds,
    EpochMilliseconds,
    CompactTime,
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

  explicit Evidence(Interest interest = Interest::None) : interest_(interest) {}

  void add(std::string_view text, const Place& place, Written written = Written::AsText);
  // The same, but quicker, for text after whose end Datum::slack bytes can be read.
  void add_with_slack(std::string_view text, const Place& place);
  void note(Sign sign, std::string_view text, const Place& place) {
    signs_.add(static_cast<size_t>(sign), text, place);
  }
  void note(Sign sign, const Example& example) { signs_.add(static_cast<size_t>(sign), example); }
  // Of later values.
  Evidence& operator+=(const Evidence& later);

  // The types that files state for the column, each with the first such file. None for text.
  std::map<std::string, std::string> stated_types;

  Interest interest() const { return interest_; }
  int64_t operator[](Sign sign) const { return signs_[static_cast<size_t>(sign)]; }
  bool are_all(Sign sign) const {
    return (*this)[sign] > 0 && (*this)[sign] == (*this)[Sign::Value];
  }
  // The first, of a sign that has been seen.
  const Example& example(Sign sign) const;

  // Each of these counts only the values that not all readings take alike.
  const Votes& marks() const { return marks_; }
  const Votes& orders() const { return orders_; }
  const Votes& short_orders() const { return short_orders_; }  // Of years of two digits.
  // Currency signs and %, with the numbers that have each.
  const std::map<std::string, Tally<1>, std::less<>>& units() const { return units_; }

 private:
  bool add_number(std::string_view text, const Place& place, Written written);
  void add_plain_number(std::string_view text, size_t point, const Place& place, Written written);
  bool add_usual(std::string_view text, const Place& place);
  bool add_fancy_number(std::string_view number, std::string_view text, const Place& place,
                        Written written);
  void add_digits(std::string_view plain, std::string_view text, const Place& place);
  bool add_count(std::string_view text, size_t digits, const Place& place);
  bool add_date(std::string_view text, const Place& place);
  bool add_short_date(std::string_view text, const Place& place);
  bool add_moment(std::string_view iso, const Place& place);
  void add_any(std::string_view text, const Place& place, Written written);

  Interest interest_;
  Tally<static_cast<size_t>(Sign::End)> signs_;
  Votes marks_;
  Votes orders_;
  Votes short_orders_;
  std::map<std::string, Tally<1>, std::less<>> units_;
  std::string first_;  // These two are room for working.
  std::string second_;
};

// As YYYY-MM-DD.
const std::string& today();

}  // namespace convoy::sniff
