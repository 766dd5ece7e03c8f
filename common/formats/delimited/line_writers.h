#pragma once

// Writers of the formats that part their fields with a delimiter. The plan must outlive them.

#include <array>

#include "common/formats/delimited/tokenizer.h"
#include "common/formats/fields/codec.h"
#include "common/formats/record_writer.h"

namespace convoy {

// For each byte, what it tells of a value that holds it.
using ByteClasses = std::array<uint8_t, 256>;

// Writes only what reads back as the same values under the same dialect. The exception is a file
// for a spreadsheet, in which text that starts like a formula gets a ' before it.
class DelimitedWriter final : public FormatWriter {
 public:
  explicit DelimitedWriter(const WriterPlan& plan);

  void look_ahead(std::string_view split) override;
  bool write_fast(ColumnViews columns, RowNumber row, Buffer& out) override;
  std::optional<Cause> write(std::span<const Value> values, Buffer& out) override;

 private:
  bool copy_plain_values(ColumnViews columns, RowNumber row, Buffer& out) const;
  std::optional<Cause> write_utf8(std::span<const Value> values, Buffer& out);
  std::optional<Cause> write_with_care(std::string_view text, size_t index, Buffer& out);
  // Valid until the next call.
  std::string_view as_written(std::string_view text, size_t index);
  bool needs_quotes(std::string_view text, size_t index) const;
  void append_quoted(std::string_view text, Buffer& out) const;
  std::optional<Cause> read_back(std::string_view record, std::span<const Value> values);
  Cause ambiguous(size_t index, std::string_view text, std::string_view problem) const;

  const WriterPlan* plan_;
  const Dialect* dialect_;
  ByteClasses classes_;
  std::vector<uint64_t> plain_bytes_;  // Of each field: a longer value needs a closer look.
  bool marks_may_blend_;               // With a value's own ends, so records must be read back.
  bool is_ebcdic_;
  Tokenizer tokenizer_;
  FieldCodec codec_;
  std::string_view split_;
  std::vector<uint64_t> marks_;  // Of `split_`.
  Buffer utf8_;
  std::string unescaped_;
  std::string escaped_formula_;
};

// The names of the fields as a delimited record. Throws Failure if they cannot be written.
std::string header_of(WriterPlan plan);

class CopyTextWriter final : public FormatWriter {
 public:
  CopyTextWriter();

  std::optional<Cause> write(std::span<const Value> values, Buffer& out) override;

 private:
  ByteClasses classes_;
};

}  // namespace convoy
