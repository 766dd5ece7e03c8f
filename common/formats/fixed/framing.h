#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "common/formats/field_layout.h"

namespace convoy {

// Finds the records and fields of a file that is not text. The splitter and the reader share it.
class Framing {
 public:
  // Where the bytes disagree with the schema.
  struct Mismatch {
    size_t at = 0;  // From the record's start.
    std::string problem;
    bool wants_more = false;  // The bytes end too soon.

    std::string describe(uint64_t record, uint64_t byte_offset) const;
  };

  struct Frame {
    size_t bytes = 0;  // 0 if there is a mismatch, or more data is needed.
    std::string_view body;
    std::optional<Mismatch> mismatch;  // There is no telling where the next record starts.
  };

  explicit Framing(const ReaderPlan& plan);

  // The record that starts `data`. Unless `at_end`, more may follow.
  Frame frame(std::string_view data, bool at_end);
  // Finds the fields of a whole body.
  std::optional<Mismatch> divide(std::string_view body);
  // The data of each, without its count.
  std::span<const std::string_view> parts() const { return parts_; }

 private:
  // Takes the fields from the front of `data`, which is left with the rest.
  std::optional<Mismatch> take_fields(std::string_view& data);
  Frame frame_by_length(std::string_view data);
  void take_line_end(std::string_view data, bool at_end, Frame& frame);

  RecordFormat format_;
  std::vector<SchemaField> fields_;
  size_t indicator_bytes_;
  uint64_t max_record_bytes_;
  uint64_t longest_body_;
  std::vector<std::string> line_ends_;
  std::vector<std::string_view> parts_;
};

}  // namespace convoy
