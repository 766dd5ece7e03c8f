#include "common/formats/typed/typed_reader.h"

#include <fmt/core.h>

#include "common/batch/typed_text.h"
#include "common/formats/fields/codec.h"
#include "common/formats/file_format.h"

namespace convoy {

using typed::Tag;

TypedReader::TypedReader(const ReaderPlan& plan)
    : plan_(&plan),
      takes_nanoseconds_(same_word(option_of(plan.file, nanoseconds_attribute), "Round")),
      texts_(plan.fields.size()),
      values_(plan.fields.size()) {
  for (const auto& field : plan.fields) {
    const bool is_json = starts_with_word(field.layout.name, "JSON") ||
                         is_one_of(field.type.name, {"json", "jsonb"});
    forms_.push_back(is_json                       ? Form::Json
                     : is_bytes(field.layout.kind) ? Form::Bytes
                                                   : Form::Plain);
  }
}

void TypedReader::open(const Split& split, std::string_view bytes) {
  rest_ = bytes;
  first_line_ = split.first_line;
  rows_ = 0;
}

bool TypedReader::next(Record& record) {
  if (rest_.empty()) return false;
  record.shape = Shape::Good;
  record.refusal.reset();
  record.text = typed::take_row(rest_);
  record.line = first_line_ + rows_++;
  if (!defers_fields_) add_fields(record);
  return true;
}

void TypedReader::add_fields(Record& record) {
  record.fields = values_;
  auto rest = typed::values_of(record.text);
  for (size_t i = 0; i < values_.size(); ++i) {
    auto value = typed::take(rest);
    const auto& field = plan_->fields[i];
    values_[i] = {};
    if (value.tag == Tag::Null) continue;
    // Older programs write text without saying that it is text, so the field decides.
    if (value.tag == Tag::Text || value.tag == Tag::RawText || value.tag == Tag::Bytes) {
      value.tag = forms_[i] == Form::Bytes ? Tag::Bytes : Tag::RawText;
    }
    auto text = value.data;
    try {
      if (value.tag != Tag::RawText) {
        texts_[i].truncate(0);
        (forms_[i] == Form::Json ? typed::append_json : typed::append_text)(value, texts_[i]);
        text = texts_[i].view();
      }
      // JSON holds a time as a string, with all its digits.
      if (!takes_nanoseconds_ && forms_[i] != Form::Json && typed::has_nanoseconds(value)) {
        throw typed::Unfit{show_value(text) +
                           " has nanoseconds, and PostgreSQL holds microseconds; Nanoseconds = "
                           "'Round' lets it round them"};
      }
    } catch (const typed::Unfit& unfit) {
      if (!record.refusal) record.refusal = refusal(field, "22P02", unfit.problem);
      continue;
    }
    if (text.size() > field.max_characters && count_characters(text) > field.max_characters) {
      record.flag(plan_->long_fields, fmt::format("field {}: {} is longer than the schema allows",
                                                  field.name, show_value(text)));
      text = first_characters(text, field.max_characters);
    }
    values_[i] = text;
  }
}

std::vector<std::string> keys_of(const ReaderPlan& plan) {
  if (!plan.keys.empty()) return plan.keys;
  std::vector<std::string> keys;
  for (const auto& field : stored_fields(plan.fields)) keys.push_back(field.name);
  return keys;
}

void append_row_as_json(std::string_view row, const std::vector<std::string>& keys, Buffer& out) {
  auto rest = typed::values_of(row);
  out.append('{');
  for (const auto& key : keys) {
    typed::append_json_string(key, out);
    out.append(':');
    const auto value = typed::take(rest);
    const size_t start = out.size();
    try {
      typed::append_json(value, out);
      // A value that is JSON already may have line ends, which there are only blanks.
      std::replace_if(
          out.data() + start, out.data() + out.size(),
          [](char c) { return c == '\n' || c == '\r'; }, ' ');
    } catch (const typed::Unfit& unfit) {
      out.truncate(start);
      typed::append_json_string(unfit.problem, out);
    }
    if (!rest.empty()) out.append(',');
  }
  out.append('}');
}

std::string section_of(std::string_view row) {
  const auto header = typed::load<typed::RowHeader>(row.data());
  return header.group == 0 ? "" : fmt::format("row group {}, row {}", +header.group, +header.row);
}

}  // namespace convoy
