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

void Batcher::open(Split split, Buffer bytes) {
  split_ = std::move(split);
  bytes_ = std::make_shared<const Buffer>(std::move(bytes));
  if (!split_.charset.empty()) charset_.emplace(split_.charset);
  format_ = encoder_.usual_format();
  reader_.open(split_, bytes_->view());
  has_record_ = reader_.next(record_);
}

EncodedBatch Batcher::next() {
  EncodedBatch out{.batch = {.split = split_, .format = format_}, .origins = {split_, bytes_}};
  out.rows.room(std::min(split_.bytes * 2, batch_bytes + batch_bytes / 16));
  const auto weight = [&] { return out.bytes + out.rows.size() + out.batch.error_records.size(); };
  while (has_record_ && weight() < batch_bytes && add_record(out)) {
    has_record_ = reader_.next(record_);
  }
  out.bytes = weight();
  out.batch.ends_split = !has_record_;
  if (!has_record_) {
    if (reader_.lines() != split_.lines) {
      throw Failure(fmt::format("{}:{}: the split has {} lines, but {} were read",
                                printable(split_.path), split_.first_line, split_.lines,
                                reader_.lines()));
    }
    bytes_.reset();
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
  if (record_.shape == DelimitedReader::Shape::Malformed) [[unlikely]] {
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
  RowEncoder::Input input{.fields = record_.fields, .storable = reader_.storable()};
  if (plan_->path == Path::Staged) {
    input.place = pg::position_of(split_.id.file, record_.line);
    input.record = original(record_.text);
  }
  switch (encoder_.encode(input, format_, out.rows)) {
    case RowEncoder::Outcome::Encoded:
      ++batch.rows;
      out.origins.add(record_);
      out.bytes += origin_bytes;
      break;
    case RowEncoder::Outcome::Rejected:
      batch.rejects.push_back(
          {{record_.line, std::string(original(record_.text))}, encoder_.take_cause()});
      out.bytes += record_.text.size() + reject_overhead_bytes;
      break;
    case RowEncoder::Outcome::NeedsText: format_ = CopyFormat::Text; return false;
    case RowEncoder::Outcome::NeedsStaging:
      throw AttemptFailure(FaultKind::Collision, "a row has NULL in its key");
  }
  ++batch.counts.read;
  if (record_.shape == DelimitedReader::Shape::Logged && plan_->reader.has_error_file)
      [[unlikely]] {
    ++batch.counts.logged;
    add_error_record(batch);
  }
  return true;
}

void Batcher::add_error_record(Batch& batch) {
  if (!plan_->reader.has_error_file) return;
  if (plan_->reader.explain_errors) {
    batch.error_records +=
        original(fmt::format("{}:{}: {}\n", printable(split_.path), record_.line, record_.problem));
  }
  batch.error_records += original(record_.text);
  if (!record_.text.ends_with('\n')) batch.error_records += original("\n");
}

}  // namespace convoy
