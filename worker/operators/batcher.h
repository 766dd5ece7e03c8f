#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "common/expr/projection.h"
#include "common/formats/record_reader.h"
#include "common/formats/record_writer.h"
#include "common/formats/typed/typed_reader.h"
#include "worker/operators/row_encoder.h"
#include "worker/operators/row_origins.h"

namespace convoy {

struct EncodedBatch {
  Batch batch;
  Buffer rows;
  RowOrigins origins;
  size_t bytes = 0;  // All that it weighs on a link.
};

// Turns a split into batches of bounded size for one target. The plan must outlive it.
class Batcher {
 public:
  Batcher(const StepPlan& plan, uint32_t target, Split split, std::shared_ptr<const Buffer> bytes);

  // Call until a batch ends the split.
  EncodedBatch next();

 private:
  // These three return false if the record needs a batch of another format.
  bool add_record(EncodedBatch& out);
  bool add_row(std::span<const Value> row, EncodedBatch& out);
  bool add_to_table(std::span<const Value> row, int32_t branch, EncodedBatch& out);
  void add_to_file(std::span<const Value> row, RecordWriter& writer, EncodedBatch& out);
  // Rejected if there is a refusal, and otherwise filtered.
  void set_aside(EncodedBatch& out, int32_t branch = -1);
  void add_error_record(Batch& batch);
  // False if the fast path declines the row.
  bool add_typed_row(EncodedBatch& out);
  void note_place(RowEncoder::Input& input);
  void count_encoded(EncodedBatch& out);

  const ReaderPlan* source_;
  const TargetPlan* target_;
  uint32_t target_number_;
  Split split_;
  std::shared_ptr<const Buffer> bytes_;
  std::unique_ptr<RecordReader> reader_;
  Projection projection_;
  Evaluator branch_;
  RowEncoder encoder_;
  std::optional<RecordWriter> writer_;
  OriginalForm original_;
  TypedReader* typed_reader_ = nullptr;  // If rows may go to the table without becoming text.
  CopyFormat format_;
  RecordReader::Record record_;
  bool has_record_ = false;
  std::optional<Cause> refusal_;
};

}  // namespace convoy
