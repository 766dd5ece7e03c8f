#pragma once

// The first rows of a delimited file, and which of them could be a title or the header.

#include "coordinator/sniff/row_role.h"
#include "coordinator/sniff/trial.h"

namespace convoy::sniff {

// The rows and the declarations must outlive it.
class TopRows {
 public:
  // Of the rows from `first` on. `columns` are the table's, if the fields are to go by position.
  TopRows(const SampleRows& rows, size_t first, const Declared& declared,
          const std::vector<Expected::Column>& columns);

  const SampleRow& operator[](size_t index) const { return (*rows_)[index]; }
  // The first row that is not blank, and the end of those that may be titles.
  size_t top() const { return top_; }
  size_t end() const { return end_; }
  // The usual width, and the same less the columns at the end that are always empty.
  size_t width() const { return width_; }
  size_t used() const { return used_; }
  const RowJudge& judge() const { return judge_; }
  bool has_misfits(size_t index) const { return judge_.count_misfits(index) > 0; }

  bool is_full(const SampleRow& row) const;
  // The row that is the header, if any is.
  size_t find_candidate() const;
  // If there is no header.
  size_t first_row_of_data() const;
  // Whether nothing above this header could be a record.
  bool has_only_titles_above(size_t header, bool is_named) const;
  // With those that seem to go on with it.
  size_t count_header_rows(size_t header) const;
  bool gives_units(size_t index) const;

 private:
  bool is_nearly_full(const SampleRow& row) const;
  bool heads_all_but_strays() const;
  bool is_above_header(size_t index) const;
  std::optional<size_t> find_below_details() const;

  const SampleRows* rows_;
  const Declared* declared_;
  size_t first_;
  size_t top_;
  size_t end_;
  size_t width_;
  size_t used_;
  RowJudge judge_;
};

inline bool has_value(const SampleRow& row) { return row.count(Cell::Value) > 0; }
bool is_underline(const SampleRow& row);

}  // namespace convoy::sniff
