#pragma once

// The settings that shape a report, with BTEQ's defaults. docs/reports.md describes them.

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>

namespace convoy::report {

// A setting that is on or off for each column. Columns count from 1, in the select list's order.
class ColumnSwitch {
 public:
  explicit ColumnSwitch(bool is_on = false) : is_on_(is_on) {}

  void set(size_t column, bool is_on) { exceptions_[column] = is_on; }
  bool is_on(size_t column) const {
    const auto found = exceptions_.find(column);
    return found == exceptions_.end() ? is_on_ : found->second;
  }

 private:
  bool is_on_;
  std::map<size_t, bool> exceptions_;
};

struct Style {
  size_t width = 75;
  std::string separator = "  ";
  std::string null_text = "?";
  bool has_title_dashes = true;
  bool has_side_titles = false;
  bool blanks_control_characters = true;

  ColumnSwitch folds;       // The line ends after the column.
  ColumnSwitch omits;       // The column is not printed.
  ColumnSwitch suppresses;  // A value that repeats the one above it is not printed.
  ColumnSwitch underlines;  // These four act when the column's value changes.
  ColumnSwitch skips_line;
  ColumnSwitch skips_double;
  ColumnSwitch breaks_page;

  bool has_pages = false;  // FORMAT ON.
  size_t page_length = 55;
  bool feeds_forms = false;  // A form feed starts each page.
  std::string heading;
  bool heading_has_date_and_page = false;  // It was given as RTITLE.
  std::string footing;

  std::optional<uint64_t> most_rows;  // These two are RETLIMIT.
  std::optional<size_t> most_columns;
};

}  // namespace convoy::report
