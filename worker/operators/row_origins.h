#pragma once

#include <memory>
#include <optional>

#include "common/buffer.h"
#include "common/charset.h"
#include "common/formats/record_format.h"
#include "common/messages/batch.h"

namespace convoy {

// Gives the records of one split the form in which a bad one is kept: the bytes that the file has,
// or a line of text for a binary row.
class OriginalForm {
 public:
  OriginalForm(const ReaderPlan& plan, const Split& split);

  // The results live until the next call.
  std::string_view of_record(std::string_view text);
  std::string_view of_text(std::string_view text);
  Origin origin_of(uint64_t line, std::string_view text);

 private:
  std::unique_ptr<RecordPrinter> printer_;
  std::optional<Charset> charset_;
  std::string encoded_;
};

// Finds the origin of each row of a batch, should the server refuse it. The plan must outlive it.
class RowOrigins {
 public:
  RowOrigins() = default;
  RowOrigins(const ReaderPlan& plan, Split split, std::shared_ptr<const Buffer> bytes)
      : plan_(&plan), split_(std::move(split)), bytes_(std::move(bytes)) {}

  // Both as a RecordReader gives them.
  void add(std::string_view record, uint64_t line) {
    spans_.push_back({static_cast<uint32_t>(record.data() - bytes_->view().data()),
                      static_cast<uint32_t>(record.size()),
                      static_cast<uint32_t>(line - split_.first_line)});
  }
  std::vector<Origin> find(const std::vector<uint64_t>& rows) const;

 private:
  struct Span {
    uint32_t byte_offset;
    uint32_t size;
    uint32_t lines_before;
  };

  const ReaderPlan* plan_ = nullptr;
  Split split_;
  std::shared_ptr<const Buffer> bytes_;
  std::vector<Span> spans_;
};

}  // namespace convoy
