#pragma once

#include <optional>
#include <span>
#include <vector>

#include "common/buffer.h"
#include "common/convert/converter.h"
#include "common/convert/fast_path.h"
#include "common/convert/row_hasher.h"
#include "common/expr/evaluator.h"
#include "common/pg/work_table.h"

namespace convoy {

// Makes the COPY rows of a batch: a value for each slot of the plan, which must outlive it.
class RowEncoder {
 public:
  enum class Outcome : uint8_t { Encoded, Rejected, NeedsText, NeedsStaging };

  struct Input {
    RowNumber row = 0;
    // On the staged path these two lead the row.
    int64_t place = 0;
    std::string_view record;
  };

  // The names of the fields, and the character set that they were read from, are for messages.
  RowEncoder(const TargetPlan& plan, RowNumber capacity, std::vector<std::string> names = {},
             std::string charset = {});

  // Binary, unless some type has no native encoder, or the work table has arrays.
  CopyFormat first_format() const { return first_format_; }
  // Computes the slots of these rows. `branches` is by row. All must last until the next call.
  void start(ColumnViews fields, Selection rows, std::span<const int32_t> branches,
             bool is_storable);
  // Appends to `out` only if the outcome is Encoded.
  Outcome encode(const Input& input, CopyFormat format, Buffer& out);
  // After the outcome Encoded. Null unless the target wants its rows hashed.
  const RowHasher* hasher() const { return hasher_ ? &*hasher_ : nullptr; }
  // After the outcome Encoded: how many of the row's values LossyConversions has changed.
  int cut_values() const { return cut_values_; }
  // After the outcome Rejected.
  Cause take_cause() { return *std::exchange(refusal_, std::nullopt); }

 private:
  struct Column {
    const Slot* slot;
    Converter converter;
    Evaluator evaluator;
    std::vector<int64_t> used_fields;
    std::vector<Datum> of_branch;  // If the slot has one: its values, and NULL in the other rows.
    std::string constant;          // In binary form, once it has been encoded.
  };

  // What the inner loop needs of a column, kept close together.
  struct FastColumn {
    ColumnView values;
    fast_path::Encoder encoder;
    bool takes_null = false;
  };

  bool is_in_branch(size_t column, RowNumber row) const {
    const int32_t branch = columns_[column].slot->branch;
    return branch < 0 || branch == branches_[row];
  }
  ColumnView evaluate_in_branch(Column& column, Selection rows);
  void start_binary_row(const Input& input, Buffer& out) const;
  size_t encode_fast(RowNumber row, size_t first, Buffer& out) const;
  Outcome encode_binary(RowNumber row, Buffer& out);
  template <CopyFormat Format>
  Outcome encode_value(size_t index, RowNumber row, Buffer& out);
  void count_cuts(RowNumber row);
  Outcome reject(const Column& column, Cause cause);
  bool refuse_unstorable(const Column& column, RowNumber row);

  const TargetPlan* plan_;
  std::vector<Column> columns_;
  std::vector<FastColumn> fast_columns_;
  ColumnViews fields_;
  std::span<const int32_t> branches_;
  std::vector<RowNumber> branch_rows_;
  bool is_storable_ = true;
  Buffer printed_;
  std::vector<std::string> names_;
  std::string charset_;
  CopyFormat first_format_ = CopyFormat::Binary;
  int cut_values_ = 0;
  std::optional<Cause> refusal_;
  std::optional<RowHasher> hasher_;
  std::optional<pg::WorkLayout> wide_layout_;  // Only if it has arrays.
};

}  // namespace convoy
