#include "common/formats/typed/typed_reader.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "common/batch/typed_text.h"
#include "common/calendar.h"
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

// NULL if a batch has no kind for it, or if PostgreSQL may not hold it.
[[gnu::always_inline]] inline Datum scalar_of(typed::Value value) {
  using Kind = Datum::Kind;
  constexpr int64_t day = calendar::microseconds_a_day;
  const auto moment = [&](Kind kind, int64_t epoch, int64_t first, int64_t end) {
    const auto [time, nanoseconds] = value.as<typed::Moment>();
    return nanoseconds == 0 && time >= first + epoch && time - epoch < end
               ? Datum(kind, time - epoch)
               : Datum();
  };
  switch (value.tag) {
    case Tag::Bool: return Datum::boolean(value.as<bool>());
    case Tag::Integer: return Datum::exact(value.as<int64_t>());
    case Tag::Real: return Datum::of_float(value.as<float>(), Kind::Real);
    case Tag::Double: return Datum::of_float(value.as<double>());
    case Tag::Decimal:
      return Datum::exact(value.as<typed::Decimal>().unscaled, value.as<typed::Decimal>().scale);
    case Tag::Date: {
      const int64_t days = int64_t{value.as<int32_t>()} - typed::days_to_2000;
      return days >= calendar::first_day && days < calendar::date_end_day ? Datum(Kind::Date, days)
                                                                          : Datum();
    }
    case Tag::Time: return moment(Kind::Time, 0, 0, day);
    case Tag::Timestamp:
    case Tag::TimestampTz:
      return moment(value.tag == Tag::Timestamp ? Kind::Timestamp : Kind::TimestampTz,
                    typed::days_to_2000 * day, calendar::first_day * day,
                    calendar::timestamp_end_day * day);
    default: return {};
  }
}

class RowAsJson final : public RecordPrinter {
 public:
  explicit RowAsJson(const ReaderPlan& plan);
  std::string_view line_of(std::string_view row) override;
  std::string section_of(std::string_view row) override;

 private:
  void append_value(typed::Value value, FieldForm form);

  std::vector<std::string> keys_;  // As JSON, each with its colon.
  std::vector<FieldForm> forms_;
  Buffer line_;
  Buffer text_;
};

}  // namespace

TypedReader::TypedReader(const ReaderPlan& plan)
    : plan_(&plan),
      takes_nanoseconds_(same_word(option_of(plan.file, nanoseconds_attribute), "Round")),
      texts_(plan.fields.size()),
      values_(plan.fields.size()) {
  for (const auto form : forms_of(plan.fields)) {
    rules_.push_back({form, plan.fields[rules_.size()].max_characters});
  }
}

void TypedReader::open(const Split& split, std::string_view bytes) {
  rest_ = bytes;
  first_line_ = split.first_line;
  rows_ = 0;
}

bool TypedReader::start_record(Record& record) {
  if (rest_.empty()) return false;
  record.shape = Shape::Good;
  record.refusal.reset();
  record.text = typed::take_row(rest_);
  record.line = first_line_ + rows_++;
  return true;
}

bool TypedReader::next(Record& record) {
  if (!start_record(record)) return false;
  record.fields = values_;
  auto rest = typed::values_of(record.text);
  for (size_t i = 0; i < values_.size(); ++i) values_[i] = text_of(typed::take(rest), i, record);
  return true;
}

bool TypedReader::next_row(Record& record, ColumnBatch& batch, RowNumber row) {
  if (!start_record(record)) return false;
  auto rest = typed::values_of(record.text);
  const Rule* const rules = rules_.data();
  for (size_t i = 0, count = rules_.size(); i < count; ++i) {
    const auto value = typed::take(rest);
    const auto [form, most_characters] = rules[i];
    Datum datum;
    if (form == FieldForm::Plain && value.tag == Tag::Text &&
        value.data.size() <= most_characters) {
      datum = Datum::of_text(batch.keep(value.data));
    } else if (form == FieldForm::Plain && most_characters == unlimited) {
      datum = value.tag == Tag::Uuid ? Datum(Datum::Kind::Uuid, batch.keep(value.data))
                                     : scalar_of(value);
    } else if (form == FieldForm::Bytes && value.tag == Tag::Bytes &&
               most_characters == unlimited) {
      datum = {Datum::Kind::Bytes, batch.keep(value.data)};
    }
    if (!datum.is_value() && value.tag != Tag::Null) [[unlikely]] {
      if (const auto text = text_of(value, i, record)) datum = Datum::of_text(batch.keep(*text));
      batch.is_storable = false;
    }
    batch.set(row, i, datum);
  }
  return true;
}

Value TypedReader::text_of(typed::Value value, size_t field, Record& record) {
  const auto [form, most_characters] = rules_[field];
  value = as_wanted(value, form);
  if (value.tag == Tag::Null) return {};
  auto text = value.data;
  try {
    if (value.tag != Tag::RawText) {
      auto& printed = texts_[field];
      printed.truncate(0);
      form == FieldForm::Json ? typed::append_json(value, printed)
                              : typed::append_text(value, printed);
      text = printed.view();
    }
    // JSON holds a time as a string, with all its digits.
    if (!takes_nanoseconds_ && form != FieldForm::Json && typed::has_nanoseconds(value)) {
      throw typed::Unfit{show_value(text) + " has nanoseconds, which PostgreSQL cannot hold"};
    }
  } catch (const typed::Unfit& unfit) {
    if (!record.refusal) record.refusal = refusal(plan_->fields[field], "22P02", unfit.problem);
    return {};
  }
  return record.limited(text, plan_->fields[field], plan_->long_fields);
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

std::string_view RowAsJson::line_of(std::string_view row) {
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

std::string RowAsJson::section_of(std::string_view row) {
  const auto header = typed::load<typed::RowHeader>(row.data());
  return header.group == 0 ? "" : fmt::format("row group {}, row {}", +header.group, +header.row);
}

std::unique_ptr<RecordPrinter> make_typed_printer(const ReaderPlan& plan) {
  return std::make_unique<RowAsJson>(plan);
}

}  // namespace convoy
