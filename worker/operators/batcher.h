#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "common/charset.h"
#include "worker/formats/delimited_reader.h"
#include "worker/operators/row_encoder.h"

namespace convoy {

// Finds the line and the original bytes of each row of a batch, should the server refuse it.
class RowOrigins {
 public:
  RowOrigins() = default;
  RowOrigins(const Split& split, std::shared_ptr<const Buffer> bytes)
      : bytes_(std::move(bytes)), charset_(split.charset), first_line_(split.first_line) {}

  void add(const DelimitedReader::Record& record) {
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

// Turns splits into batches of bounded size. The plan must outlive it.
class Batcher {
 public:
  explicit Batcher(const TargetPlan& plan) : plan_(&plan), reader_(plan.reader), encoder_(plan) {}

  void open(Split split, Buffer bytes);
  // Call until a batch ends the split.
  EncodedBatch next();

 private:
  // False if the record needs a batch of another format.
  bool add_record(EncodedBatch& out);
  void add_error_record(Batch& batch);
  std::string_view original(std::string_view text);

  const TargetPlan* plan_;
  DelimitedReader reader_;
  RowEncoder encoder_;
  Split split_;
  std::shared_ptr<const Buffer> bytes_;
  std::optional<Charset> charset_;
  std::string original_;
  CopyFormat format_ = CopyFormat::Binary;
  DelimitedReader::Record record_;
  bool has_record_ = false;
};

}  // namespace convoy
