#include "common/formats/fixed/fixed_reader.h"

#include <fmt/core.h>

namespace convoy {

FixedReader::FixedReader(const ReaderPlan& plan)
    : plan_(&plan), codec_(plan.charset), values_(plan.fields.size()), texts_(plan.fields.size()) {}

void FixedReader::start(Record& record, std::string_view text, uint64_t line) {
  std::fill(values_.begin(), values_.end(), Value());
  record.shape = Shape::Good;
  record.refusal.reset();
  record.fields = values_;
  record.text = text;
  record.line = line;
}

void FixedReader::decode(std::span<const std::string_view> parts, std::string_view indicators,
                         Record& record) {
  for (size_t i = 0; i < parts.size(); ++i) {
    if (!indicators.empty() && (indicators[i / 8] & 0x80 >> i % 8) != 0) continue;
    if (!binary_.empty()) {
      binary_[i] = binary_value(plan_->fields[i].layout, parts[i]);
      if (binary_[i].is_value()) continue;
    }
    auto cause = codec_.decode(plan_->fields[i], parts[i], texts_[i], values_[i]);
    if (cause && !record.refusal) record.refusal = std::move(cause);
  }
}

bool FixedReader::next_row(Record& record, ColumnBatch& batch, RowNumber row) {
  binary_.assign(values_.size(), {});
  if (!RecordReader::next_row(record, batch, row)) return false;
  for (size_t i = 0; i < binary_.size(); ++i) {
    if (binary_[i].is_value()) batch.set(row, i, binary_[i]);
  }
  return true;
}

void FramedReader::open(const Split& split, std::string_view bytes) {
  rest_ = bytes;
  byte_offset_ = split.id.byte_offset;
  first_record_ = split.first_line;
  records_ = 0;
}

bool FramedReader::next(Record& record) {
  if (rest_.empty()) return false;
  auto [bytes, body, mismatch] = framing_.frame(rest_, true);
  if (mismatch) {
    bytes = rest_.size();
    body = rest_;
  } else if (length_bytes(plan_->format) > 0) {
    mismatch = framing_.divide(body);
  }
  start(record, is_made_of_lines(plan_->format) ? body : rest_.substr(0, bytes),
        first_record_ + records_++);
  if (mismatch) {
    record.flag(Tolerance::Refuse, mismatch->describe(record.line, byte_offset_));
  } else {
    decode(framing_.parts(), plan_->has_indicators ? body : "", record);
  }
  rest_.remove_prefix(bytes);
  byte_offset_ += bytes;
  return true;
}

TextReader::TextReader(const ReaderPlan& plan)
    : FixedReader(plan), tokenizer_(dialect_of(plan), 0), parts_(plan.fields.size()) {
  for (const auto& field : plan.fields) width_ += field.layout.bytes;
}

void TextReader::open(const Split& split, std::string_view bytes) {
  tokenizer_.reset(bytes, split.cr_ends_record, true);
  first_line_ = split.first_line;
  if (split.charset.empty()) return;
  charset_.emplace(split.charset);
  codec_ = FieldCodec(split.charset);
}

bool TextReader::is_blank_line(const Tokenizer::Record& line) {
  // DOS programs end a file with Ctrl-Z.
  if (line.text == "\x1A") return line.line_end.empty();
  // Blanks of the full width are a record. With one column, so are fewer if they may be padded.
  return trim(line.text).empty() && original(line.text).size() != width_ &&
         (parts_.size() > 1 || plan_->missing_fields == Tolerance::Refuse);
}

std::string_view TextReader::original(std::string_view text) {
  if (!charset_) return text;
  original_ = charset_->encode(text);
  return original_;
}

void TextReader::check_width(size_t bytes, Record& record) const {
  auto field = plan_->fields.begin();
  for (size_t end = 0; (end += field->layout.bytes) <= bytes && field + 1 != plan_->fields.end();) {
    ++field;
  }
  const bool excess = bytes > width_;
  auto problem =
      fmt::format("the record has {} bytes and the schema has {}; {} field {}", bytes, width_,
                  excess ? "it goes on after" : "it stops short in", field->name);
  if (count_characters(record.text) == width_) problem += "; sizes count bytes, not characters";
  record.flag(excess ? plan_->excess_fields : plan_->missing_fields, std::move(problem));
}

bool TextReader::next(Record& record) {
  Tokenizer::Record line;
  do {
    if (!tokenizer_.next(line)) return false;
  } while (is_blank_line(line));

  start(record, line.text, first_line_ + line.lines_before);
  auto bytes = original(line.text);
  if (bytes.size() != width_) check_width(bytes.size(), record);
  if (record.shape == Shape::Malformed) return true;
  for (size_t i = 0; i < parts_.size(); ++i) {
    parts_[i] = bytes.substr(0, plan_->fields[i].layout.bytes);
    bytes.remove_prefix(parts_[i].size());
  }
  decode(parts_, "", record);
  return true;
}

}  // namespace convoy
