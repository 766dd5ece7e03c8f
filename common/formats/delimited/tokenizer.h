#pragma once

#include <bit>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "common/buffer.h"
#include "common/convert/value.h"
#include "common/formats/delimited/marks.h"
#include "common/messages/plan.h"

namespace convoy {

// The plan's own if it is Delimited; else one under which each line is a record.
const Dialect& dialect_of(const ReaderPlan& plan);

// Appends a value of COPY's text format, or of MySQL's, without its escapes.
void append_unescaped(std::string_view text, std::string& out);

// Finds the records and fields of delimited text. The splitter and the reader share it, which is
// why they cannot disagree about where a record ends.
class Tokenizer {
 public:
  struct Field {
    std::string_view text;  // Without its quotes.
    bool quoted = false;
    bool escaped = false;  // Needs `unescape`.
  };

  enum class Defect : uint8_t { None, TextAfterQuote, UnclosedQuote };

  struct Record {
    std::string_view text;  // Without its line end.
    std::string_view line_end;
    uint64_t lines_before = 0;  // In the data.
    uint64_t inner_lines = 0;   // Line ends inside values.
    size_t field_count = 0;
    Defect defect = Defect::None;
    size_t defect_field = 0;
  };

  // Keeps the first `kept_fields` of a record, and only counts the others.
  Tokenizer(const Dialect& dialect, size_t kept_fields);

  // `data` starts a record. Unless `at_end`, its last record may be incomplete.
  void reset(std::string_view data, bool cr_ends_record, bool at_end);
  // False when no whole record is left; `record` then describes the incomplete one, if any.
  bool next(Record& record);

  // A fast path for the usual record: one with a field for each value, and none longer in bytes
  // than its limit. False, with nothing taken, for any other. An unquoted field with no text comes
  // as `empty`. The values last until the next call.
  bool next_fast(std::string_view& record, std::span<Value> values,
                 std::span<const uint64_t> limits, Value empty);
  // Another: the size of all the whole records, if every line that starts one is sure to end one.
  std::optional<size_t> usual_bytes();

  std::span<const Field> fields(const Record& record) const {
    return {fields_.data(), std::min(record.field_count, kept_fields_)};
  }
  void unescape(const Field& field, std::string& out) const;
  // Those of all the fields that are kept, without their escapes. \N stays as it is.
  std::vector<std::string> texts(const Record& record) const;

  // Of the records returned so far.
  size_t bytes() const { return offset_; }
  uint64_t lines() const { return lines_; }

 private:
  class Ends;

  size_t next_mark(size_t from) const {
    size_t word = from / 64;
    if (const uint64_t bits = marks_[word] >> from % 64) return from + std::countr_zero(bits);
    while (marks_[++word] == 0) {
    }
    return word * 64 + std::countr_zero(marks_[word]);
  }
  bool has(size_t at, std::string_view mark) const { return data_.substr(at).starts_with(mark); }
  bool is_line_end(char c) const { return c == '\n' || (c == '\r' && cr_ends_record_); }

  bool is_backslash(size_t at) const {
    return dialect_->has_backslash_escapes && data_[at] == '\\';
  }

  size_t skip_escape(size_t at, Field& field, Record& record) const;
  size_t end_of_plain(size_t from, Field& field, Record& record) const;
  size_t skip_delimiters(size_t at) const;
  size_t skip_trimmed(size_t at) const;
  size_t escaped_mark(std::string_view text) const;
  size_t end_of_quoted(size_t from, Field& field, Record& record) const;
  void find_marks();
  const FieldEnds& field_ends();
  std::string_view take_quoted(size_t from, size_t& end, Ends& ends, uint64_t& lines);
  template <bool Quoting>
  bool take_fast(std::string_view& record, std::span<Value> values,
                 std::span<const uint64_t> limits, Value empty);
  bool end_record(size_t at, Field& last, Record& record);

  const Dialect* dialect_;
  size_t kept_fields_;
  std::vector<Field> fields_;             // One more, to scan the others into.
  std::optional<Separators> separators_;  // If the dialect allows the fast paths.
  // Each of these two is found when it is first wanted.
  std::vector<uint64_t> marks_;
  std::vector<uint64_t> ends_;
  bool has_marks_ = false;
  Buffer undoubled_;  // Those values of the last record that had doubled quotes.
  std::optional<FieldEnds> field_ends_;
  std::string_view data_;
  bool cr_ends_record_ = false;
  bool at_end_ = false;
  size_t offset_ = 0;
  uint64_t lines_ = 0;
};

}  // namespace convoy
