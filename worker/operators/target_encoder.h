#pragma once

#include <deque>

#include "common/formats/record_writer.h"
#include "worker/operators/row_encoder.h"
#include "worker/operators/row_origins.h"
#include "worker/operators/split_reader.h"

namespace convoy {

struct EncodedBatch {
  Batch batch;
  Buffer rows;
  RowOrigins origins;
  size_t bytes = 0;  // All that it weighs on a link.
};

// Encodes the rows of one split for one target, and accounts for every other record. What it is
// given by reference must outlive it.
class TargetEncoder {
 public:
  // A batch goes to `ready` when it has reached `batch_bytes`.
  TargetEncoder(const StepPlan& plan, uint32_t target, const Split& split,
                std::shared_ptr<const Buffer> bytes, RowNumber capacity, size_t batch_bytes,
                std::deque<EncodedBatch>& ready);

  // The reader's current records.
  void add(const SplitReader& reader);
  void end_split();

 private:
  using Record = SplitReader::Record;

  void start_batch();
  void end_batch();
  size_t weight() const { return out_.bytes + out_.rows.size() + out_.batch.error_records.size(); }
  void choose_branches(const SplitReader& reader);
  void add_row(const SplitReader& reader, RowNumber row);
  void add_to_table(const Record& record, RowNumber row);
  void add_to_file(const SplitReader& reader, RowNumber row, RecordWriter& writer);
  void add_malformed(const Record& record);
  void reject(const Record& record, Cause cause, int32_t branch = -1);
  void add_error_record(const Record& record);

  const ReaderPlan* source_;
  const TargetPlan* target_;
  uint32_t target_number_;
  const Split* split_;
  std::shared_ptr<const Buffer> bytes_;
  size_t batch_bytes_;
  std::deque<EncodedBatch>* ready_;
  Evaluator branch_;
  ColumnView chosen_;              // The result of `branch_`.
  std::vector<int32_t> branches_;  // By row. Negative if it takes none.
  std::vector<RowNumber> rows_;    // Those that take one.
  RowEncoder encoder_;
  std::optional<RecordWriter> writer_;
  OriginalForm original_;
  CopyFormat format_;
  bool is_first_ = true;
  EncodedBatch out_;
};

}  // namespace convoy
