#pragma once

// The columns of a work table, on which coordinator and workers must agree. Users keep paused work
// tables across upgrades; docs/formats.md describes them.

#include <string>
#include <vector>

#include "common/messages/plan.h"

namespace convoy::pg {

// A slot's name in SQL, and that of its column if it has one to itself.
std::string slot_column(size_t slot);

// Each slot has a column, unless that would be more than a table may have. Just enough slots then
// become elements of arrays of their own types, so that the server still checks them as they come.
class WorkLayout {
 public:
  struct Column {
    std::string name;
    std::string type;
    std::vector<size_t> slots;
    bool is_array = false;
  };

  // Throws Failure if they cannot be made to fit.
  explicit WorkLayout(const std::vector<Slot>& slots);

  bool has_arrays() const { return !columns_.empty() && columns_.back().is_array; }
  // In the order of a COPY row.
  const std::vector<Column>& columns() const { return columns_; }
  std::vector<std::string> column_names() const;
  // Such as `v7` or `a1[3]`, for reading the slot or inserting into it.
  const std::string& value(size_t slot) const { return values_[slot]; }
  // What to add to a FROM item with these columns, so that the slots in arrays have names too.
  // `prefix` stands before all these names.
  std::string unpacking(const std::string& prefix = {}) const;

 private:
  std::vector<Column> columns_;
  std::vector<std::string> values_;
};

std::string work_definition(const std::vector<Slot>& slots);

// Joins that add these entries of a select list to a FROM item. A join can have many more columns
// than one select list.
std::string joined_columns(const std::vector<std::string>& entries);

}  // namespace convoy::pg
