#include "worker/operators/batcher.h"

#include <fmt/core.h>

#include "common/pg/ledger.h"
#include "worker/operators/instance.h"

namespace convoy {
namespace {

// A batch is one COPY under one savepoint, and few large ones cost the server least.
constexpr size_t batch_bytes = size_t{7} << 20;
// What is kept beside a row or a reject counts too, since tiny rows are mostly that.
constexpr size_t origin_bytes = 12;
constexpr size_t reject_overhead_bytes = 384;
// Of a split, whose hashes are reported all at once.
constexpr uint64_t most_hashed_lines = 500'000;

}  // namespace

Batcher::Batcher(const StepPlan& plan, uint32_t target, Split split,
                 std::shared_ptr<const Buffer> bytes)
    : source_(&plan.sources.at(split.source).reader),
      target_(&plan.targets.at(target)),
      target_number_(target),
      split_(std::move(split)),
      bytes_(std::move(bytes)),
      reader_(make_reader(*source_, split_.field_places)),
      projection_(plan.sources[split_.source]),
      branch_(target_->branch, target_->conversions),
      encoder_(*target_, plan.columns, source_->charset),
      original_(*source_, split_),
      format_(encoder_.usual_format()) {
  if (target_->kind == TargetKind::Files) writer_.emplace(target_->writer, target_->conversions);
  if (encoder_.hasher() != nullptr && split_.lines > most_hashed_lines) {
    throw AttemptFailure(FaultKind::Collision, "the rows are too short to be worth hashing");
  }
  if (auto* typed = dynamic_cast<TypedReader*>(reader_.get());
      typed != nullptr && !writer_ && projection_.changes_nothing() &&
      target_->branch.operation == Operation::Literal && encoder_.expect_typed(source_->fields)) {
    typed->defer_fields();
    typed_reader_ = typed;
  }
  reader_->open(split_, bytes_->view());
  if (writer_ && reader_->storable() && !projection_.has_filter() &&
      source_->format == RecordFormat::CopyText) {
    writer_->look_ahead(bytes_->view());
  }
  has_record_ = reader_->next(record_);
}

EncodedBatch Batcher::next() {
  EncodedBatch out{.batch = {.split = split_, .format = format_, .target = target_number_},
                   .origins = {*source_, split_, bytes_}};
  out.rows.room(std::min(split_.bytes * 2, batch_bytes + batch_bytes / 16));
  const auto weight = [&] { return out.bytes + out.rows.size() + out.batch.error_records.size(); };
  while (has_record_ && weight() < batch_bytes && add_record(out)) {
    has_record_ = reader_->next(record_);
  }
  out.bytes = weight();
  out.batch.ends_split = !has_record_;
  if (!has_record_ && reader_->lines() != split_.lines) {
    throw Failure(fmt::format("{}:{}: the split has {} lines, but {} were read",
                              printable(split_.path), split_.first_line, split_.lines,
                              reader_->lines()));
  }
  return out;
}

bool Batcher::add_typed_row(EncodedBatch& out) {
  RowEncoder::Input input;
  note_place(input);
  if (!encoder_.encode_typed(record_.text, input, out.rows)) return false;
  ++out.batch.counts.read;
  count_encoded(out);
  return true;
}

void Batcher::note_place(RowEncoder::Input& input) {
  if (target_->path != Path::Staged) return;
  input.place = pg::position_of(split_.id.file, record_.line);
  input.record = original_.of_record(record_.text);
}

void Batcher::count_encoded(EncodedBatch& out) {
  ++out.batch.rows;
  out.batch.counts.cut_values += projection_.cut_values() + encoder_.cut_values();
  out.origins.add(record_);
  out.bytes += origin_bytes;
  if (const auto* hasher = encoder_.hasher()) {
    const uint64_t hash = hasher->hash();
    out.batch.row_hashes.append(reinterpret_cast<const char*>(&hash), sizeof hash);
    out.bytes += sizeof hash;
  }
}

bool Batcher::add_record(EncodedBatch& out) {
  auto& batch = out.batch;
  if (typed_reader_ != nullptr) {
    if (format_ == CopyFormat::Binary && add_typed_row(out)) return true;
    typed_reader_->add_fields(record_);
  }
  if (record_.shape == RecordReader::Shape::Malformed) [[unlikely]] {
    ++batch.counts.read;
    ++batch.counts.malformed;
    add_error_record(batch);
    if (batch.samples.size() < max_samples) {
      batch.samples.push_back(
          {split_.id.file, record_.line,
           fmt::format("{}:{}: {}", printable(split_.path), record_.line, record_.problem)});
    }
    return true;
  }
  auto row = record_.fields;
  if (record_.refusal) {
    [[unlikely]] refusal_ = record_.refusal;
  }
  if (refusal_ || !projection_.apply(row, refusal_)) {
    set_aside(out);
  } else if (!add_row(row, out)) {
    return false;
  }
  ++batch.counts.read;
  if (record_.shape == RecordReader::Shape::Logged && source_->has_error_file) [[unlikely]] {
    ++batch.counts.logged;
    add_error_record(batch);
  }
  return true;
}

bool Batcher::add_row(std::span<const Value> row, EncodedBatch& out) {
  int32_t branch = 0;
  if (target_->branch.operation != Operation::Literal) {
    branch = static_cast<int32_t>(parse_integer(*branch_.evaluate(row, refusal_)).value_or(-1));
  }
  if (branch < 0 || refusal_) {
    set_aside(out);
  } else if (writer_) {
    add_to_file(row, *writer_, out);
  } else {
    return add_to_table(row, branch, out);
  }
  return true;
}

bool Batcher::add_to_table(std::span<const Value> row, int32_t branch, EncodedBatch& out) {
  RowEncoder::Input input{.fields = row,
                          .storable = reader_->storable() && !projection_.has_filter(),
                          .branch = branch,
                          .split = bytes_->view()};
  note_place(input);
  switch (encoder_.encode(input, format_, out.rows)) {
    case RowEncoder::Outcome::Encoded: count_encoded(out); break;
    case RowEncoder::Outcome::Rejected:
      refusal_ = encoder_.take_cause();
      set_aside(out, branch);
      break;
    case RowEncoder::Outcome::NeedsText: format_ = CopyFormat::Text; return false;
    case RowEncoder::Outcome::NeedsStaging:
      throw AttemptFailure(FaultKind::Collision,
                           encoder_.hasher() != nullptr
                               ? "only the server can tell whether rows are identical"
                               : "a row has NULL in its key");
  }
  return true;
}

void Batcher::add_to_file(std::span<const Value> row, RecordWriter& writer, EncodedBatch& out) {
  refusal_ = writer.write(row, pg::position_of(split_.id.file, record_.line), out.rows);
  if (refusal_) return set_aside(out);
  const auto end = static_cast<uint32_t>(out.rows.size());
  out.batch.record_ends.append(reinterpret_cast<const char*>(&end), sizeof end);
  ++out.batch.rows;
  out.batch.counts.cut_values += projection_.cut_values();
  out.bytes += sizeof end;
}

void Batcher::set_aside(EncodedBatch& out, int32_t branch) {
  auto cause = std::exchange(refusal_, std::nullopt);
  if (!cause) {
    ++out.batch.counts.filtered;
    return;
  }
  out.batch.rejects.push_back(
      {original_.origin_of(record_.line, record_.text), std::move(*cause), branch});
  out.bytes += record_.text.size() + reject_overhead_bytes;
}

void Batcher::add_error_record(Batch& batch) {
  // Every target sees the record, and the first keeps it.
  if (!source_->has_error_file || target_number_ != 0) return;
  const bool has_lines = keeps_bad_records_as_lines(source_->format);
  if (source_->explain_errors && has_lines) {
    batch.error_records += original_.of_text(
        fmt::format("{}:{}: {}\n", printable(split_.path), record_.line, record_.problem));
  }
  batch.error_records += original_.of_record(record_.text);
  if (has_lines && (source_->format == RecordFormat::Typed || !record_.text.ends_with('\n'))) {
    batch.error_records += original_.of_text("\n");
  }
}

}  // namespace convoy
