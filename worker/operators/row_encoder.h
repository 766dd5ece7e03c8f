#pragma once

#include <optional>
#include <span>
#include <vector>

#include "common/buffer.h"
#include "common/convert/fast_path.h"
#include "common/convert/row_hasher.h"
#include "common/convert/typed_encoder.h"
#include "common/expr/evaluator.h"
#include "common/pg/work_table.h"

namespace convoy {

// Makes the COPY row for a record: a value for each slot of the plan, which must outlive it.
class RowEncoder {
 public:
  enum class Outcome : uint8_t { Encoded, Rejected, NeedsText, NeedsStaging };

  struct Input {
    std::span<const Value> fields;
    bool storable = true;  // Known of every field.
    // On the staged path these two lead the row.
    int64_t place = 0;
    std::string_view record;
    int32_t branch = 0;
    std::string_view split;  // Fields that lie in it can be read faster.
  };

  // The names of the fields, and the character set that they were read from, are for messages.
  explicit RowEncoder(const TargetPlan& plan, std::vector<std::string> names = {},
                      std::string charset = {});

  // Binary, unless some type has no native encoder, or the work table has arrays.
  CopyFormat usual_format() const { return usual_format_; }
  // Appends to `out` only if the outcome is Encoded.
  Outcome encode(const Input& input, CopyFormat format, Buffer& out);
  // Returns whether `encode_typed` can be of use for rows with these fields.
  bool expect_typed(const std::vector<SchemaField>& fields);
  // The fast path for a typed row, in binary form. `input` needs no fields. If it returns false it
  // has appended nothing, and the row is left to `encode`.
  bool encode_typed(std::string_view row, const Input& input, Buffer& out);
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
    int64_t field;  // If the value is a field as it stands, else -1.
    int32_t branch;
    std::vector<int64_t> used_fields;
    std::string constant;  // In binary form, once it has been encoded.
  };

  // What the inner loop needs of a column, kept close together.
  struct FastColumn {
    fast_path::Encoder encoder;
    int64_t field = -1;  // Negative unless every branch takes this field as it stands.
    bool takes_null = false;
  };

  void start_binary_row(const Input& input, Buffer& out) const;
  size_t encode_fast(const Input& input, size_t first, Buffer& out) const;
  Outcome encode_binary(const Input& input, Buffer& out);
  template <CopyFormat Format>
  Outcome encode_column(Column& column, const Input& input, Buffer& out);
  template <CopyFormat Format>
  Outcome encode_value(Column& column, const Input& input, Buffer& out);
  Outcome reject(const Column& column, Cause cause);
  bool refuse_unstorable(const Column& column, std::span<const Value> fields);

  const TargetPlan* plan_;
  std::vector<Column> columns_;
  std::vector<FastColumn> fast_columns_;  // One more, to end the loop.
  std::vector<fast_path::TypedEncoder> typed_encoders_;
  std::vector<std::string_view> typed_values_;  // Empty if the columns take all fields, in order.
  Buffer ordered_values_;
  std::vector<std::string> names_;
  std::string charset_;
  CopyFormat usual_format_ = CopyFormat::Binary;
  int cut_values_ = 0;
  std::optional<Cause> refusal_;
  std::optional<RowHasher> hasher_;
  std::optional<pg::WorkLayout> wide_layout_;  // Only if it has arrays.
};

}  // namespace convoy
