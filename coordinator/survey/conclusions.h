#pragma once

// From a column's evidence to its type and its spelling.

#include <optional>

#include "common/messages/layout.h"
#include "coordinator/survey/evidence.h"

namespace convoy::survey {

Evidence::Interest interest_in(const ValueType& type);
// One that holds every value exactly. The evidence must have been gathered with Interest::Type.
ValueType type_for(const Evidence& seen);

struct Circumstances {
  std::string column;
  ValueType type;
  std::optional<Spelling> declared;
  bool has_own_format = false;  // The table says how the column is written.
  // The file has semicolons or decimal commas, so that 1.234 need not be what it seems.
  bool may_have_thousands_points = false;
  bool is_alone = true;  // No other column has a spelling that an answer would bear on.
};

// Throws OpenQuestion.
Spelling spelling_for(const Evidence& evidence, const Circumstances& circumstances);

}  // namespace convoy::survey
