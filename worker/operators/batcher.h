#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "common/charset.h"
#include "worker/expr/projection.h"
#include "worker/formats/record_reader.h"
#include "worker/formats/record_writer.h"
#include "worker/operators/row_encoder.h"

namespace convoy {

// Finds the line and the original bytes of each row of a batch, should the server refuse it.
class RowOrigins {
 public:
  RowOrigins() = default;
  RowOrigins(const Split& split, std::shared_ptr<const Buffer> bytes)
      : bytes_(std::move(bytes)), charset_(split.charset), first_line_(split.first_line) {}

  void add(const RecordReader::Record& record) {
    spans_.push_back({static_cast<uint32_t>(record.text.data() - bytes_->view().data()),
                      static_cast<uint32_t>(record.text.size()),
                      static_cast<uint32_t>(record.line - first_line_)});
  }
  std::vector<Origin> find(const std::vector<uint64_t>& rows) const;

 private:
  struct Span {
    uint32_t byte_offset;
    uint32_t size;
    uint32_t lines_before;
  };

  std::shared_ptr<const Buffer> bytes_;
  std::string charset_;
  uint64_t first_line_ = 1;
  std::vector<Span> spans_;
};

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
  std::string_view original(std::string_view text);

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
  std::optional<Charset> charset_;
  std::string original_;
  CopyFormat format_;
  RecordReader::Record record_;
  bool has_record_ = false;
  std::optional<Cause> refusal_;
};

}  // namespace convoy
