#pragma once

// A piece of PostgreSQL's SQL, with what decides whether it may be written twice.

#include <string>
#include <vector>

#include "coordinator/sql/bind/bound.h"

namespace convoy::sql {

struct Fragment {
  Fragment(std::string sql) : text(std::move(sql)) {}

  std::string text;
  bool is_volatile = false;
  bool is_tied_to_query =
      false;  // An aggregate or a window function would mean more in a subquery.
  std::string anchor;
  size_t at = 0;

  // Whether a formula may as well use it several times.
  bool is_cheap() const { return !is_volatile && text.size() < 200; }
};

// Puts the operands in the places of a pattern. One that is volatile or large is still evaluated
// once, however many places it has. Throws Error.
Fragment fill(std::string_view pattern, const std::vector<Fragment>& operands);

// These throw Error, or Failure for a FORMAT that cannot be used.
Fragment converted(const Fragment& value, const Type& from, const Type& to, const Conversion& how);
// Rounds a numeric value.
Fragment rounded(const Fragment& value, int32_t decimals, bool to_even);
Fragment number_from_text(const Fragment& text, const Type& to, const Conversion& how);
Fragment moment_from_text(const Fragment& text, const Type& to, const Conversion& how);
Fragment number_as_text(const Fragment& number, const Type& from, const Conversion& how);
Fragment moment_as_text(const Fragment& moment, const Type& from, const Conversion& how);

// 0 for a FORMAT that cannot be printed.
size_t number_format_width(const std::string& format, const Type& type);

}  // namespace convoy::sql
