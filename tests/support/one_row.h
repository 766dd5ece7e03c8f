#pragma once

#include "worker/operators/row_encoder.h"

namespace convoy::test {

// Encodes a batch of one row. The plan must outlive it.
class OneRow {
 public:
  // Fields that lie in `split` stay there.
  OneRow(const TargetPlan& plan, std::span<const Value> fields, std::string_view split = {})
      : encoder(plan, 1), batch_(fields.size(), 1) {
    batch_.reset(split);
    batch_.set_row(row_, fields);
    encoder.start(batch_.columns(), {&row_, 1}, {&branch_, 1}, false);
  }

  RowEncoder::Outcome encode(CopyFormat format, Buffer& out) {
    return encoder.encode({}, format, out);
  }

  RowEncoder encoder;

 private:
  ColumnBatch batch_;
  RowNumber row_ = 0;
  int32_t branch_ = 0;
};

}  // namespace convoy::test
