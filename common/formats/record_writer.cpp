#include "common/formats/record_writer.h"

#include <algorithm>

#include "common/formats/fields/lob_files.h"
#include "common/formats/fields/vardate.h"

namespace convoy {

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

RecordWriter::RecordWriter(const WriterPlan& plan, Conversions conversions)
    : format_(entry_of(plan.format).make_writer(plan, conversions)) {
  if (entry_of(plan.format).is_query_result) return;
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

std::optional<Cause> RecordWriter::write(ColumnViews columns, RowNumber row, bool is_storable,
                                         int64_t place, Buffer& out) {
  if (is_storable && !derived_ && format_->write_fast(columns, row, out)) return std::nullopt;
  printed_.clear();
  texts_.resize(columns.size());
  Value* text = texts_.data();
  for (const auto column : columns) {
    const auto value = column[row];
    *text++ = value.is_value() ? Value::of_slice(printed_.text_of(value)) : Value();
  }
  return write(texts_, place, out);
}

}  // namespace convoy
