#pragma once

// Rows as columns of values. A batch is small enough to stay in the processor's cache from the
// reader, through the expressions, to every target's encoder.

#include <span>
#include <vector>

#include "common/batch/arena.h"
#include "common/convert/value.h"

namespace convoy {

using RowNumber = uint32_t;  // In its batch.
// The rows that are still to be worked on, in order. A column has nothing of use for the others.
using Selection = std::span<const RowNumber>;

class ColumnView {
 public:
  ColumnView() = default;
  explicit ColumnView(const Datum* values) : values_(values) {}
  // The same value in every row.
  static ColumnView constant(const Datum& value) {
    ColumnView view(&value);
    view.mask_ = 0;
    return view;
  }

  Datum operator[](RowNumber row) const { return values_[row & mask_]; }

 private:
  const Datum* values_ = nullptr;
  RowNumber mask_ = ~RowNumber{0};
};
using ColumnViews = std::span<const ColumnView>;

class ColumnBatch {
 public:
  ColumnBatch(size_t columns, RowNumber capacity);
  ColumnBatch(const ColumnBatch&) = delete;

  // How many rows of so many values make a batch.
  static RowNumber capacity_for(size_t columns);

  // Empties it. Text that lies in `split` is not copied, so that must outlive the values.
  void reset(std::string_view split);
  void set_row(RowNumber row, std::span<const Value> fields);
  void set(RowNumber row, size_t column, Datum value) { values_[column * capacity_ + row] = value; }
  // The same text, in a place that lasts and has slack.
  std::string_view keep(std::string_view text) {
    const auto end = reinterpret_cast<uintptr_t>(text.data()) + text.size();
    return end - split_start_ < readable_ ? text : arena_.copy(text);
  }

  ColumnViews columns() const { return views_; }
  RowNumber capacity() const { return capacity_; }
  size_t copied_bytes() const { return arena_.bytes(); }

  // Whether PostgreSQL is known to be able to store all of its text.
  bool is_storable = true;

 private:
  RowNumber capacity_;
  std::vector<Datum> values_;
  std::vector<ColumnView> views_;
  uintptr_t split_start_ = 0;
  size_t readable_ = 0;
  Arena arena_;
};

}  // namespace convoy
