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

std::vector<Origin> RowOrigins::find(const std::vector<uint64_t>& rows) const {
  std::optional<Charset> charset;
  if (!charset_.empty()) charset.emplace(charset_);
  std::vector<Origin> origins;
  for (const uint64_t row : rows) {
    const auto& span = spans_.at(row);
    const auto text = bytes_->view().substr(span.byte_offset, span.size);
    origins.push_back(
        {first_line_ + span.lines_before, charset ? charset->encode(text) : std::string(text)});
  }
  return origins;
}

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
      format_(encoder_.usual_format()) {
  if (target_->kind == TargetKind::Files) writer_.emplace(target_->writer, target_->conversions);
  if (encoder_.hasher() != nullptr && split_.lines > most_hashed_lines) {
    throw AttemptFailure(FaultKind::Collision, "the rows are too short to be worth hashing");
  }
  if (!split_.charset.empty()) charset_.emplace(split_.charset);
  reader_->open(split_, bytes_->view());
  if (writer_ && reader_->storable() && !projection_.has_filter() &&
      source_->format == RecordFormat::CopyText) {
    writer_->look_ahead(bytes_->view());
  }
  has_record_ = reader_->next(record_);
}

EncodedBatch Batcher::next() {
  EncodedBatch out{.batch = {.split = split_, .format = format_, .target = target_number_},
                   .origins = {split_, bytes_}};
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

// As the file has it.
std::string_view Batcher::original(std::string_view text) {
  if (!charset_) return text;
  original_ = charset_->encode(text);
  return original_;
}

bool Batcher::add_record(EncodedBatch& out) {
  auto& batch = out.batch;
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
  if (target_->path == Path::Staged) {
    input.place = pg::position_of(split_.id.file, record_.line);
    input.record = original(record_.text);
  }
  switch (encoder_.encode(input, format_, out.rows)) {
    case RowEncoder::Outcome::Encoded:
      ++out.batch.rows;
      out.batch.counts.cut_values += projection_.cut_values() + encoder_.cut_values();
      out.origins.add(record_);
      out.bytes += origin_bytes;
      if (const auto* hasher = encoder_.hasher()) {
        const uint64_t hash = hasher->hash();
        out.batch.row_hashes.append(reinterpret_cast<const char*>(&hash), sizeof hash);
        out.bytes += sizeof hash;
      }
      break;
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
      {{record_.line, std::string(original(record_.text))}, std::move(*cause), branch});
  out.bytes += record_.text.size() + reject_overhead_bytes;
}

void Batcher::add_error_record(Batch& batch) {
  // Every target sees the record, and the first keeps it.
  if (!source_->has_error_file || target_number_ != 0) return;
  const bool has_lines = is_made_of_lines(source_->format);
  if (source_->explain_errors && has_lines) {
    batch.error_records +=
        original(fmt::format("{}:{}: {}\n", printable(split_.path), record_.line, record_.problem));
  }
  batch.error_records += original(record_.text);
  if (has_lines && !record_.text.ends_with('\n')) batch.error_records += original("\n");
}

}  // namespace convoy
