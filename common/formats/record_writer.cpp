#include "common/formats/record_writer.h"

#include <algorithm>

#include "common/formats/delimited/line_writers.h"
#include "common/formats/fields/lob_files.h"
#include "common/formats/fields/vardate.h"
#include "common/formats/fixed/fixed_writer.h"
#include "common/formats/typed/typed_writer.h"

namespace convoy {
namespace {

constexpr size_t most_printed_bytes = 3000;

}  // namespace

// Puts what the file holds in the place of the values of VARDATEs and LOBs by name.
class RecordWriter::Derived {
 public:
  explicit Derived(const WriterPlan& plan) : plan_(&plan), lobs_(plan), texts_(plan.fields.size()) {
    for (const auto& field : plan.fields) {
      vardates_.push_back(is_vardate(field) ? std::make_unique<Vardate>(field) : nullptr);
    }
  }

  std::optional<Cause> write(std::span<const Value> values, int64_t place, FormatWriter& format,
                             Buffer& out) {
    lobs_.forget();
    values_.assign(values.begin(), values.end());
    for (size_t i = 0; i < values_.size(); ++i) {
      auto& value = values_[i];
      value = without_blanks(value, vardates_[i] != nullptr);
      if (!value || (!vardates_[i] && !is_by_name(plan_->fields[i].layout.kind))) continue;
      texts_[i].truncate(0);
      auto cause = vardates_[i] ? vardates_[i]->write(*value, texts_[i])
                                : lobs_.add(i, *value, place, texts_[i]);
      if (cause) return cause;
      value = texts_[i].view();
    }
    auto cause = format.write(values_, out);
    if (!cause) lobs_.write();
    return cause;
  }

 private:
  const WriterPlan* plan_;
  LobWriter lobs_;
  std::vector<std::unique_ptr<Vardate>> vardates_;
  std::vector<Value> values_;
  std::vector<Buffer> texts_;
};

RecordWriter::RecordWriter(const WriterPlan& plan, Conversions conversions) {
  if (plan.format == RecordFormat::CopyText) {
    format_ = std::make_unique<CopyTextWriter>();
    return;
  }
  if (plan.format == RecordFormat::Delimited) {
    format_ = std::make_unique<DelimitedWriter>(plan);
  } else if (plan.format == RecordFormat::Typed) {
    format_ = make_typed_writer(plan, conversions);
  } else {
    format_ = std::make_unique<FixedWriter>(plan, conversions);
  }
  if (std::any_of(plan.fields.begin(), plan.fields.end(), [](const SchemaField& field) {
        return is_vardate(field) || is_by_name(field.layout.kind);
      })) {
    derived_ = std::make_unique<Derived>(plan);
  }
}

RecordWriter::RecordWriter(RecordWriter&&) noexcept = default;
RecordWriter::~RecordWriter() = default;

std::optional<Cause> RecordWriter::write(std::span<const Value> values, int64_t place,
                                         Buffer& out) {
  const size_t start = out.size();
  auto cause =
      derived_ ? derived_->write(values, place, *format_, out) : format_->write(values, out);
  if (cause) out.truncate(start);
  return cause;
}

std::optional<Cause> RecordWriter::write(ColumnViews columns, RowNumber row, int64_t place,
                                         Buffer& out) {
  if (printed_.bytes() > most_printed_bytes) printed_.clear();
  texts_.resize(columns.size());
  Value* text = texts_.data();
  for (const auto column : columns) {
    const auto value = column[row];
    *text++ = value.is_value() ? Value::of_slice(printed_.text_of(value)) : Value();
  }
  return write(texts_, place, out);
}

}  // namespace convoy
