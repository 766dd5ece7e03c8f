#pragma once

// From a column's evidence to its type.

#include <optional>

#include "common/messages/layout.h"
#include "coordinator/sniff/evidence.h"

namespace convoy::sniff {

// What the user has said of a column's values.
struct DeclaredNotation {
  std::optional<Spelling> dates;
  bool names_column = false;  // The format of dates was given for this very column.
  std::optional<Spelling> numbers;
  std::optional<bool> is_hundredths;
  std::optional<int32_t> last_year;
};

// Where a field goes.
struct Target {
  std::string column;             // Empty if the field is left out.
  std::optional<ValueType> type;  // None if it is yet to be chosen.
  bool has_own_format = false;    // The table says how the column is written.
  DeclaredNotation declared;

  Evidence::Interest interest() const;
};

Evidence::Interest interest_in(const ValueType& type);
// One that holds every value exactly. The evidence must have been gathered with Interest::Type.
// Throws Failure if files state types that do not go together.
ValueType type_for(const Evidence& seen, const DeclaredNotation& declared);
// In place of a bigint.
ValueType narrowest_integer(const Evidence& seen);
// Whether the spelling is of dates that look like plain numbers, and so cannot be found by itself.
bool is_count_of_time(Spelling spelling);

}  // namespace convoy::sniff
