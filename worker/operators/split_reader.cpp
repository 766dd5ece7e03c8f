#include "worker/operators/split_reader.h"

#include <fmt/core.h>

#include "common/failure.h"
#include "common/text.h"

namespace convoy {
namespace {

// Of long records a batch takes fewer.
constexpr size_t most_batch_bytes = size_t{256} << 10;

size_t count_fields(const SourcePlan& plan) {
  return plan.filter.library.empty() ? plan.reader.fields.size() : plan.filter.columns;
}

}  // namespace

SplitReader::SplitReader(const SourcePlan& plan, const Split& split, std::string_view bytes)
    : split_(&split),
      bytes_(bytes),
      reader_(make_reader(plan.reader, split.field_places)),
      batch_(count_fields(plan), ColumnBatch::capacity_for(count_fields(plan))),
      selected_(plan.columns.size()) {
  const expr::Rules rules{plan.conversions, batch_.capacity()};
  if (!plan.filter.library.empty()) filter_.emplace(plan.filter, plan.reader.fields.size());
  if (plan.condition.operation != Operation::Null) condition_.emplace(plan.condition, rules);
  for (const auto& column : plan.columns) select_list_.emplace_back(column, rules);
  reader_->open(split, bytes);
}

bool SplitReader::next() {
  batch_.reset(bytes_);
  records_.clear();
  rows_.clear();
  causes_.clear();
  problems_.clear();
  for (size_t bytes = 0; records_.size() < batch_.capacity() &&
                         bytes + batch_.copied_bytes() < most_batch_bytes && read_record();) {
    bytes += read_.text.size();
  }
  if (records_.empty() && reader_->lines() != split_->lines) {
    throw Failure(fmt::format("{}:{}: the split has {} lines, but {} were read",
                              printable(split_->path), split_->first_line, split_->lines,
                              reader_->lines()));
  }
  if (condition_) apply_condition(*condition_);
  if (!select_list_.empty()) select_columns();
  return !records_.empty();
}

bool SplitReader::read_record() {
  const auto row = static_cast<RowNumber>(records_.size());
  if (!(filter_ ? reader_->next(read_) : reader_->next_row(read_, batch_, row))) return false;
  auto& record = records_.emplace_back(Record{read_.text, read_.line});
  if (read_.shape != RecordReader::Shape::Good) [[unlikely]] {
    record.problem = &problems_.emplace_back(read_.problem);
    if (read_.shape == RecordReader::Shape::Malformed) record.fate = Fate::Malformed;
  }
  if (filter_ && record.fate == Fate::Row && !read_.refusal) {
    auto values = read_.fields;
    batch_.is_storable = false;
    if (filter_->apply(values, read_.refusal)) {
      batch_.set_row(row, values);
    } else if (!read_.refusal) {
      record.fate = Fate::Filtered;
    }
  }
  if (read_.refusal) [[unlikely]] {
    record.cause = &causes_.emplace_back(*std::exchange(read_.refusal, std::nullopt));
    if (record.fate == Fate::Row) record.fate = Fate::Rejected;
  }
  if (record.fate == Fate::Row) rows_.push_back(row);
  return true;
}

void SplitReader::apply_condition(Evaluator& condition) {
  const auto results = condition.evaluate(batch_.columns(), rows_);
  for (const RowNumber row : rows_) {
    const auto result = results[row];
    if (result.is_true()) continue;
    const bool is_refused = result.is(Datum::Kind::Refused);
    records_[row].fate = is_refused ? Fate::Rejected : Fate::Filtered;
    if (is_refused) records_[row].cause = &result.cause();
  }
  narrow();
}

void SplitReader::select_columns() {
  for (size_t i = 0; i < select_list_.size(); ++i) {
    const auto column = selected_[i] = select_list_[i].evaluate(batch_.columns(), rows_);
    for (const RowNumber row : rows_) {
      auto& record = records_[row];
      if (select_list_[i].is_cut(row)) ++record.cut_values;
      if (!column[row].is(Datum::Kind::Refused) || record.fate != Fate::Row) continue;
      record.fate = Fate::Rejected;
      record.cause = &column[row].cause();
    }
  }
  narrow();
}

void SplitReader::narrow() {
  std::erase_if(rows_, [&](RowNumber row) { return records_[row].fate != Fate::Row; });
}

}  // namespace convoy
