#include "common/formats/typed/typed_reader.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "common/batch/typed_text.h"
#include "common/formats/fields/codec.h"
#include "common/formats/file_format.h"

namespace convoy {

using typed::Tag;

namespace {

std::vector<FieldForm> forms_of(const std::vector<SchemaField>& fields) {
  std::vector<FieldForm> forms;
  for (const auto& field : stored_fields(fields)) {
    const bool is_json = starts_with_word(field.layout.name, "JSON") ||
                         is_one_of(field.type.name, {"json", "jsonb"});
    forms.push_back(is_json                       ? FieldForm::Json
                    : is_bytes(field.layout.kind) ? FieldForm::Bytes
                                                  : FieldForm::Plain);
  }
  return forms;
}

// Older programs write text without saying that it is text, so the field decides.
typed::Value as_wanted(typed::Value value, FieldForm form) {
  if (value.tag == Tag::Text || value.tag == Tag::RawText || value.tag == Tag::Bytes) {
    value.tag = form == FieldForm::Bytes ? Tag::Bytes : Tag::RawText;
  }
  return value;
}

}  // namespace

TypedReader::TypedReader(const ReaderPlan& plan)
    : plan_(&plan),
      takes_nanoseconds_(same_word(option_of(plan.file, nanoseconds_attribute), "Round")),
      forms_(forms_of(plan.fields)),
      texts_(plan.fields.size()),
      values_(plan.fields.size()) {}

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
    const auto value = as_wanted(typed::take(rest), forms_[i]);
    const auto& field = plan_->fields[i];
    values_[i] = {};
    if (value.tag == Tag::Null) continue;
    auto text = value.data;
    try {
      if (value.tag != Tag::RawText) {
        texts_[i].truncate(0);
        (forms_[i] == FieldForm::Json ? typed::append_json : typed::append_text)(value, texts_[i]);
        text = texts_[i].view();
      }
      // JSON holds a time as a string, with all its digits.
      if (!takes_nanoseconds_ && forms_[i] != FieldForm::Json && typed::has_nanoseconds(value)) {
        throw typed::Unfit{show_value(text) + " has nanoseconds, which PostgreSQL cannot hold"};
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

RowAsJson::RowAsJson(const ReaderPlan& plan) : forms_(forms_of(plan.fields)) {
  for (const auto& key : keys_of(plan)) {
    text_.truncate(0);
    typed::append_json_string(key, text_);
    keys_.push_back(std::string(text_.view()) + ':');
  }
}

void RowAsJson::append_value(typed::Value value, FieldForm form) {
  if (form == FieldForm::Json && value.tag == Tag::RawText) value.tag = Tag::Json;
  if (value.tag == Tag::Json && (form != FieldForm::Json || !nlohmann::json::accept(value.data))) {
    value.tag = Tag::RawText;
  }
  if (form != FieldForm::Json && (value.tag == Tag::List || value.tag == Tag::Object)) {
    text_.truncate(0);
    typed::append_text(value, text_);
    value = {Tag::RawText, text_.view()};
  }
  const size_t start = line_.size();
  typed::append_json(value, line_);
  if (form != FieldForm::Json) return;
  // A value that is JSON already may have line ends, which there are only blanks.
  std::replace_if(
      line_.data() + start, line_.data() + line_.size(),
      [](char c) { return c == '\n' || c == '\r'; }, ' ');
}

std::string_view RowAsJson::operator()(std::string_view row) {
  auto rest = typed::values_of(row);
  line_.truncate(0);
  for (size_t i = 0; i < keys_.size(); ++i) {
    line_.append(i == 0 ? '{' : ',');
    line_.append(keys_[i]);
    const size_t start = line_.size();
    try {
      append_value(as_wanted(typed::take(rest), forms_[i]), forms_[i]);
    } catch (const typed::Unfit& unfit) {
      line_.truncate(start);
      typed::append_json_string(unfit.problem, line_);
    }
  }
  line_.append('}');
  return line_.view();
}

std::string section_of(std::string_view row) {
  const auto header = typed::load<typed::RowHeader>(row.data());
  return header.group == 0 ? "" : fmt::format("row group {}, row {}", +header.group, +header.row);
}

}  // namespace convoy
