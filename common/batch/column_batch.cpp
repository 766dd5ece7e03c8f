#include "common/batch/column_batch.h"

namespace convoy {

ColumnBatch::ColumnBatch(size_t columns, RowNumber capacity)
    : capacity_(capacity), values_(columns * capacity) {
  for (size_t i = 0; i < columns; ++i) views_.emplace_back(&values_[i * capacity]);
}

// An odd number keeps the values of one row out of each other's sets in the cache.
RowNumber ColumnBatch::capacity_for(size_t columns) {
  return static_cast<RowNumber>(std::clamp<size_t>(1200 / (columns + 1), 8, 250)) | 1;
}

void ColumnBatch::reset(std::string_view split) {
  split_start_ = reinterpret_cast<uintptr_t>(split.data());
  readable_ = split.size() - std::min(split.size(), Datum::slack);
  is_storable = true;
  arena_.clear();
}

void ColumnBatch::set_row(RowNumber row, std::span<const Value> fields) {
  // In locals, since the compiler must assume that storing a value may change any member.
  const uintptr_t start = split_start_;
  const size_t readable = readable_;
  const size_t stride = capacity_;
  Datum* const values = values_.data();
  size_t place = row;
  for (const Value field : fields) {
    if (reinterpret_cast<uintptr_t>(field->data()) + field->size() - start < readable) [[likely]] {
      values[place] = Datum::of_text(*field);
    } else {
      values[place] = field ? Datum::of_text(arena_.copy(*field)) : Datum();
    }
    place += stride;
  }
}

}  // namespace convoy
