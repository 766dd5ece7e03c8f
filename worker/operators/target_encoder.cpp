#include "worker/operators/target_encoder.h"

#include <fmt/core.h>

#include "common/pg/ledger.h"
#include "worker/operators/instance.h"

namespace convoy {
namespace {

using Fate = SplitReader::Fate;

// What is kept beside a row or a reject counts too, since tiny rows are mostly that.
constexpr size_t origin_bytes = 12;
constexpr size_t reject_overhead_bytes = 384;
// Of a split, whose hashes are reported all at once.
constexpr uint64_t most_hashed_lines = 500'000;

}  // namespace

TargetEncoder::TargetEncoder(const StepPlan& plan, uint32_t target, const Split& split,
                             std::shared_ptr<const Buffer> bytes, RowNumber capacity,
                             size_t batch_bytes, std::deque<EncodedBatch>& ready)
    : source_(&plan.sources.at(split.source).reader),
      target_(&plan.targets.at(target)),
      target_number_(target),
      split_(&split),
      bytes_(std::move(bytes)),
      batch_bytes_(batch_bytes),
      ready_(&ready),
      branch_(target_->branch, {target_->conversions, capacity}),
      branches_(capacity),
      encoder_(*target_, capacity, plan.columns, source_->charset),
      original_(*source_, split),
      format_(encoder_.first_format()) {
  if (!traits_of(target_->kind).is_database) {
    writer_.emplace(target_->writer, target_->conversions);
  }
  if (encoder_.hasher() != nullptr && split.lines > most_hashed_lines) {
    throw AttemptFailure(FaultKind::Collision, "the rows are too short to be worth hashing");
  }
  start_batch();
}

void TargetEncoder::start_batch() {
  out_ = {.batch = {.split = *split_, .format = format_, .target = target_number_},
          .origins = {*source_, *split_, bytes_}};
  out_.rows.room(std::min(split_->bytes * 2, batch_bytes_ + batch_bytes_ / 16));
}

void TargetEncoder::end_batch() {
  out_.bytes = weight();
  ready_->push_back(std::move(out_));
}

void TargetEncoder::end_split() {
  out_.batch.ends_split = true;
  end_batch();
}

void TargetEncoder::add(const SplitReader& reader) {
  // The reader of a query's text knows from the start whether the whole split is storable.
  if (std::exchange(is_first_, false) && writer_ && reader.is_storable() &&
      entry_of(source_->format).is_query_result && is_made_of_lines(source_->format)) {
    writer_->look_ahead(bytes_->view());
  }
  choose_branches(reader);
  encoder_.start(reader.columns(), rows_, branches_, reader.is_storable());
  const auto records = reader.records();
  for (RowNumber row = 0; row < records.size(); ++row) {
    if (weight() >= batch_bytes_) [[unlikely]] {
      end_batch();
      start_batch();
    }
    const auto& record = records[row];
    switch (record.fate) {
      case Fate::Row: add_row(reader, row); break;
      case Fate::Filtered: ++out_.batch.counts.filtered; break;
      case Fate::Rejected: reject(record, *record.cause); break;
      case Fate::Malformed: add_malformed(record); break;
    }
    ++out_.batch.counts.read;
    if (record.problem != nullptr && record.fate != Fate::Malformed && source_->has_error_file) {
      ++out_.batch.counts.logged;
      add_error_record(record);
    }
  }
}

void TargetEncoder::choose_branches(const SplitReader& reader) {
  rows_.assign(reader.rows().begin(), reader.rows().end());
  if (target_->branch.operation == Operation::Literal) return;
  chosen_ = branch_.evaluate(reader.columns(), rows_);
  std::erase_if(rows_, [&](RowNumber row) {
    const auto number = chosen_[row];
    branches_[row] =
        number.is_value() ? static_cast<int32_t>(exact::parse(number.text()).number()) : -1;
    return branches_[row] < 0;
  });
}

void TargetEncoder::add_row(const SplitReader& reader, RowNumber row) {
  const auto& record = reader.records()[row];
  if (branches_[row] >= 0) {
    writer_ ? add_to_file(reader, row, *writer_) : add_to_table(record, row);
  } else if (chosen_[row].is(Datum::Kind::Refused)) {
    reject(record, chosen_[row].cause());
  } else {
    ++out_.batch.counts.filtered;
  }
}

void TargetEncoder::add_to_table(const Record& record, RowNumber row) {
  RowEncoder::Input input{row};
  if (target_->path == Path::Staged) {
    input.place = pg::position_of(split_->id.file, record.line);
    input.record = original_.of_record(record.text);
  }
  switch (encoder_.encode(input, format_, out_.rows)) {
    case RowEncoder::Outcome::Encoded: break;
    case RowEncoder::Outcome::Rejected:
      return reject(record, encoder_.take_cause(), branches_[row]);
    case RowEncoder::Outcome::NeedsText:
      format_ = CopyFormat::Text;
      end_batch();
      start_batch();
      return add_to_table(record, row);
    case RowEncoder::Outcome::NeedsStaging:
      throw AttemptFailure(FaultKind::Collision,
                           encoder_.hasher() != nullptr
                               ? "only the server can tell whether rows are identical"
                               : "a row has NULL in its key");
  }
  ++out_.batch.rows;
  out_.batch.counts.cut_values += record.cut_values + encoder_.cut_values();
  out_.origins.add(record.text, record.line);
  out_.bytes += origin_bytes;
  if (const auto* hasher = encoder_.hasher()) {
    const uint64_t hash = hasher->hash();
    out_.batch.row_hashes.append(reinterpret_cast<const char*>(&hash), sizeof hash);
    out_.bytes += sizeof hash;
  }
}

void TargetEncoder::add_to_file(const SplitReader& reader, RowNumber row, RecordWriter& writer) {
  const auto& record = reader.records()[row];
  if (auto cause = writer.write(reader.columns(), row, reader.is_storable(),
                                pg::position_of(split_->id.file, record.line), out_.rows)) {
    return reject(record, std::move(*cause));
  }
  const auto end = static_cast<uint32_t>(out_.rows.size());
  out_.batch.record_ends.append(reinterpret_cast<const char*>(&end), sizeof end);
  ++out_.batch.rows;
  out_.batch.counts.cut_values += record.cut_values;
  out_.bytes += sizeof end;
}

void TargetEncoder::add_malformed(const Record& record) {
  auto& batch = out_.batch;
  ++batch.counts.malformed;
  add_error_record(record);
  if (batch.samples.size() == max_samples) return;
  batch.samples.push_back(
      {split_->id.file, record.line,
       fmt::format("{}:{}: {}", printable(split_->path), record.line, *record.problem)});
}

void TargetEncoder::reject(const Record& record, Cause cause, int32_t branch) {
  out_.batch.rejects.push_back(
      {original_.origin_of(record.line, record.text), std::move(cause), branch});
  out_.bytes += record.text.size() + reject_overhead_bytes;
}

void TargetEncoder::add_error_record(const Record& record) {
  // Every target sees the record, and the first keeps it.
  if (!source_->has_error_file || target_number_ != 0) return;
  auto& kept = out_.batch.error_records;
  const bool has_lines = keeps_bad_records_as_lines(source_->format);
  if (source_->explain_errors && has_lines) {
    kept += original_.of_text(
        fmt::format("{}:{}: {}\n", printable(split_->path), record.line, *record.problem));
  }
  kept += original_.of_record(record.text);
  if (has_lines && (!is_made_of_lines(source_->format) || !record.text.ends_with('\n'))) {
    kept += original_.of_text("\n");
  }
}

}  // namespace convoy
