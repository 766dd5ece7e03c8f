#pragma once

// One column of a report.

#include <string>
#include <vector>

#include "coordinator/sql/bind/catalog.h"

namespace convoy::report {

struct Field {
  // What is left to do to the server's text. These are fast paths for the default FORMATs, whose
  // casts in sql/emit/number_text.cpp take several times as long as the rest of a report.
  enum class Rewrite : uint8_t { None, Decimal, Number, Float };

  // With `is_plain`, the value keeps PostgreSQL's text. Throws Failure for a FORMAT that cannot be
  // printed.
  Field(const sql::Column& column, const std::string& column_sql, bool is_plain,
        bool rounds_to_even);

  // The result lies in `value` or in `scratch`.
  std::string_view text(std::string_view value, std::string& scratch) const;
  // Makes room for a value.
  void widen(std::string_view value, std::string& scratch);

  std::string sql;                 // Empty if the query's own value will do.
  std::vector<std::string> title;  // Its lines. None for TITLE ''.
  size_t value_width = 0;
  bool has_set_width = false;
  bool is_right_aligned = false;
  Rewrite rewrite = Rewrite::None;
};

// The parts of a title or a heading that `mark` separates.
std::vector<std::string> split_at(std::string_view text, std::string_view mark);

}  // namespace convoy::report
