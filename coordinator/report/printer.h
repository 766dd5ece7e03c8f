#pragma once

#include <span>

#include "common/convert/value.h"
#include "coordinator/report/field.h"
#include "coordinator/report/pages.h"

namespace convoy::report {

// Lays out the titles, rows and totals of a report. All that it is given must outlive it.
class Printer {
 public:
  // `fields` has one entry for each value of a row. The first `columns` are the query's own, and
  // the rest those of its totals.
  Printer(const Style& style, const std::vector<Field>& fields, size_t columns, Lines& lines);

  void print_row(std::span<const Value> values);
  // `first` is the index of the line's first total among the values.
  void print_totals(std::span<const Value> values, size_t first, const sql::SummaryLine& summary);
  void finish() { pages_.finish(); }

 private:
  // A column that is printed.
  struct Cell {
    size_t index = 0;
    size_t width = 0;
    bool ends_line = false;
    bool is_suppressed = false;
  };

  template <class Print>
  void each_cell(std::span<const Cell> cells, bool shows_separator, Print print);
  void print_titles();
  bool mark_changes(std::span<const Value> values);
  void add_value(size_t index, Value value, size_t width);
  void print_loose_total(size_t index, Value value);

  const Style* style_;
  const std::vector<Field>* fields_;
  Lines* lines_;
  Pages pages_;
  std::vector<Cell> cells_;
  size_t separator_width_;
  size_t side_title_width_ = 0;
  size_t lines_per_row_ = 0;
  std::vector<size_t> watched_;  // Columns whose change of value matters, printed or not.
  std::vector<std::optional<std::string>> previous_;
  std::vector<bool> has_changed_;
  bool is_first_row_ = true;
  std::string scratch_;
  std::string blanked_;
};

}  // namespace convoy::report
