#include "common/formats/splitter.h"

#include <fmt/core.h>

#include "common/batch/typed_row.h"
#include "common/charset.h"
#include "common/formats/delimited/header.h"
#include "common/formats/delimited/marks.h"
#include "common/hash.h"
#include "common/hint.h"
#include "common/text.h"

namespace convoy {
namespace {

constexpr std::string_view quote_hint = "close the quote, or double it if it is part of the value";
// A file of so few blanks and line ends is empty, and needs no header.
constexpr size_t most_blank_bytes = 8;
constexpr size_t most_other_names = 10'000;

}  // namespace

Splitter::Splitter(const ReaderPlan& plan, const Scan& scan,
                   const std::function<void()>& while_waiting)
    : plan_(&plan),
      fields_(stored_fields(plan.fields)),
      input_(plan, scan, while_waiting),
      tokenizer_(dialect_of(plan), 0),
      next_{.id = {scan.file},
            .path = scan.path,
            .first_line = scan.part.rows_before + 1,
            .location = scan.location,
            .host_bytes = scan.host_bytes},
      skip_left_(scan.skip_records),
      records_left_(plan.most_records) {
  for (const auto& [byte_offset, bytes] : scan.recorded) recorded_bytes_[byte_offset] = bytes;
  next_.charset = input_.charset();
  next_.held = !input_.is_as_stored();
  if (is_fixed_layout(plan.format) && !is_text_file(plan)) {
    framing_.emplace(plan);
  } else if (is_text_file(plan) && plan.format != RecordFormat::CopyText) {
    if (input_.starts_with(utf8_mark)) advance({.bytes = utf8_mark.size()});
    // MySQL leaves a CR in the middle of a value as it is.
    if (!plan.dialect.has_backslash_escapes) settle_line_end();
  }
  if (!plan.header.names.empty()) read_header();
  skip(0);
}

void Splitter::settle_line_end() {
  next_.cr_ends_record = true;
  const auto first = measure(1);
  next_.cr_ends_record = first.last.line_end == "\r";
  // Some programs end each line with CR CR LF.
  if (next_.cr_ends_record && input_.peek(first.bytes + 1).ends_with("\r\r") &&
      input_.peek(first.bytes + 2).ends_with("\r\r\n")) {
    throw Failure(printable(next_.path) + ":1: the line ends with CR CR LF",
                  "remove the extra CRs, for example with tr -d '\\r'");
  }
}

// Until `left` records are still to be skipped, or the file ends.
void Splitter::skip(uint64_t left) {
  while (skip_left_ > left && !input_.peek(1).empty()) {
    const auto skipped = measure(skip_left_ - left);
    skip_left_ -= skipped.records;
    advance(skipped);
  }
}

void Splitter::read_header() {
  const auto& header = plan_->header;
  if (const auto start = input_.peek(most_blank_bytes);
      input_.is_rest(start) && trim(start).empty()) {
    return;
  }
  skip(header.rows);
  const auto place = fmt::format("{}:{}", printable(next_.path), next_.first_line);
  std::vector<std::vector<std::string>> rows;
  // Blanks around a name, or around its quotes, are no part of it.
  auto dialect = plan_->dialect;
  dialect.trim_leading = dialect.trim_trailing = true;
  Tokenizer tokenizer(dialect, plan_->header.names.size() + most_other_names);
  for (; skip_left_ > 0; --skip_left_) {
    const auto extent = measure(1);
    Tokenizer::Record record;
    tokenizer.reset(input_.peek(extent.bytes), next_.cr_ends_record, true);
    if (!tokenizer.next(record)) throw Failure(place + ": the file ends before its header");
    rows.push_back(tokenizer.texts(record));
    advance(extent);
  }
  next_.field_places = place_fields(names_in(rows, *plan_), *plan_, place);
}

Failure Splitter::bad_record(const Tokenizer::Record& record, std::string_view problem,
                             std::string hint) const {
  std::string field;
  if (record.defect != Tokenizer::Defect::None && record.defect_field < fields_.size()) {
    field = fmt::format("field {}: ", fields_[record.defect_field].name);
  }
  return Failure(fmt::format("{}:{}: {}{}", printable(next_.path),
                             next_.first_line + record.lines_before, field, problem),
                 std::move(hint), ExitCode::Failed,
                 record.defect == Tokenizer::Defect::None && record.inner_lines == 0
                     ? FailureKind::Other
                     : FailureKind::UnclosedQuote);
}

Splitter::Extent Splitter::tokenize(std::string_view data, uint64_t most_records) {
  const auto& dialect = dialect_of(*plan_);
  const bool may_span_lines =
      (dialect.quoting != Quoting::No && dialect.quotes_span_lines &&
       data.find(dialect.open_quote[0]) != std::string_view::npos) ||
      (dialect.has_backslash_escapes && data.find("\\\n") != std::string_view::npos);
  if (most_records == unlimited && !may_span_lines && !next_.cr_ends_record) {
    data = input_.is_rest(data) ? data : data.substr(0, data.rfind('\n') + 1);
    return {.bytes = data.size(), .lines = count_byte(data, '\n')};
  }
  tokenizer_.reset(data, next_.cr_ends_record, input_.is_rest(data));
  if (const auto bytes = most_records == unlimited ? tokenizer_.usual_bytes() : std::nullopt) {
    return {.bytes = *bytes, .lines = count_byte(data.substr(0, *bytes), '\n')};
  }
  Extent extent;
  auto& record = extent.last;
  while (extent.records < most_records && tokenizer_.next(record)) {
    ++extent.records;
    // These have swallowed the lines after them, and there is no telling which were records.
    if (record.defect == Tokenizer::Defect::UnclosedQuote && dialect.quotes_span_lines &&
        trim(record.text).find_first_of("\r\n") != std::string_view::npos) {
      throw bad_record(record, "the quote that opens here is never closed",
                       std::string(quote_hint));
    }
    // A header may have line ends in its titles, but then it has the schema's fields or names.
    if (skip_left_ > 0 && record.inner_lines > 0 &&
        (record.defect != Tokenizer::Defect::None ||
         (record.field_count != fields_.size() && plan_->header.names.empty()))) {
      throw bad_record(record, "a row to be skipped has a quote that is not closed on its line",
                       std::string(quote_hint));
    }
  }
  extent.bytes = tokenizer_.bytes();
  extent.lines = tokenizer_.lines();
  return extent;
}

// A record that disagrees with the schema may be why a later one cannot be found, so it is the one
// to name, unless the job sets such records aside.
Failure Splitter::bad_frame(std::string_view data) {
  auto& framing = framing_.value();
  for (uint64_t record = next_.first_line, at = 0;; ++record) {
    auto [bytes, body, mismatch] = framing.frame(data.substr(at), input_.is_rest(data));
    if (!mismatch && !plan_->has_error_file) mismatch = framing.divide(body);
    if (mismatch) {
      return Failure(fmt::format("{}:{}: {}", printable(next_.path), record,
                                 mismatch->describe(record, next_.id.byte_offset + at)),
                     "check Format, IndicatorMode and the schema, and that the file is whole");
    }
    at += bytes;
  }
}

Splitter::Extent Splitter::frame(std::string_view data, uint64_t most_records) {
  Extent extent;
  if (plan_->format == RecordFormat::Typed) {
    for (auto rest = data; extent.records < most_records && !typed::take_row(rest).empty();) {
      extent = {data.size() - rest.size(), extent.lines + 1, extent.records + 1};
    }
    return extent;
  }
  while (extent.records < most_records && extent.bytes < data.size()) {
    const auto found = framing_.value().frame(data.substr(extent.bytes), input_.is_rest(data));
    if (found.mismatch) throw bad_frame(data);
    if (found.bytes == 0) break;
    extent.bytes += found.bytes;
    extent.lines = ++extent.records;
  }
  return extent;
}

// For a dry pipe that has yielded `bytes`, with `records` whole ones. False if those are due.
bool Splitter::wait_for_more(size_t bytes, uint64_t records, uint64_t most_records) {
  if (records > 0 && !waiting_since_) waiting_since_ = steady_now();
  if (records >=
      std::min(most_records, plan_->pack_records > 0 ? plan_->pack_records : unlimited)) {
    return false;
  }
  while (records == 0 || steady_now() - waiting_since_.value() < Milliseconds(plan_->latency_ms)) {
    input_.file().wait();
    if (input_.peek(bytes + 1, Wait::Never).size() > bytes || input_.has_ended()) return true;
  }
  return false;
}

Splitter::Extent Splitter::measure(uint64_t most_records) {
  return measure(most_records, plan_->split_bytes,
                 plan_->latency_ms > 0 ? Wait::Never : Wait::ForAll);
}

// The whole records within `usual_bytes`; or the first record, if that is longer.
Splitter::Extent Splitter::measure(uint64_t most_records, uint64_t usual_bytes, Wait wait) {
  // A record's framing does not count.
  const uint64_t limit = plan_->max_record_bytes + 2 + length_bytes(plan_->format) +
                         (plan_->format == RecordFormat::Typed ? sizeof(typed::RowHeader) : 0);
  for (uint64_t size = std::clamp<uint64_t>(usual_bytes, 1, limit);;) {
    const auto data = window(size, wait);
    const bool is_dry = data.size() < size && !input_.has_ended();
    // With a limit, the records are counted.
    const uint64_t most = is_dry ? std::min(most_records, unlimited - 1) : most_records;
    const auto extent = is_text_file(*plan_) ? tokenize(data, most) : frame(data, most);
    if (is_dry && wait_for_more(data.size(), extent.records, most_records)) continue;
    if (extent.bytes > 0 || input_.is_rest(data)) return extent;
    if (size == limit) {
      const bool quoted = extent.last.defect == Tokenizer::Defect::UnclosedQuote;
      const auto hint = fmt::format("{}; if the record is right, raise ",
                                    quoted     ? quote_hint
                                    : framing_ ? "check the schema"
                                               : "check the file's line ends");
      throw bad_record(
          extent.last,
          fmt::format("the record that begins here is longer than the limit of {} bytes{}",
                      plan_->max_record_bytes, quoted ? ", inside a quote" : ""),
          hint_for_each(hint + "MaxRecordSize", hint + "--max-record-size"));
    }
    most_records = 1;
    size = std::min(size * 2, limit);
  }
}

void Splitter::advance(const Extent& extent) {
  input_.drop(extent.bytes, extent.lines);
  waiting_since_.reset();
  next_.id.byte_offset += extent.bytes;
  next_.first_line += extent.lines;
}

Scanned Splitter::cut(Buffer& held_bytes, uint64_t most_records) {
  Extent extent;
  if (const auto recorded = recorded_bytes_.find(next_.id.byte_offset);
      recorded != recorded_bytes_.end()) {
    // After a CR, one byte more shows that no LF follows.
    const bool ends_in_cr = next_.cr_ends_record && input_.peek(recorded->second).ends_with('\r');
    extent = measure(records_left_, recorded->second + (ends_in_cr ? 1 : 0), Wait::ForAll);
  } else {
    extent = measure(std::min(most_records, records_left_));
  }
  if (records_left_ != unlimited) records_left_ -= extent.records;
  const auto bytes = input_.peek(extent.bytes);
  Scanned scanned{.split = next_,
                  .ends_file = input_.is_rest(bytes) || records_left_ == 0,
                  .skip_left = skip_left_};
  scanned.split.bytes = extent.bytes;
  scanned.split.lines = extent.lines;
  scanned.split.hash = hash_bytes(bytes);
  if (next_.held) held_bytes.append(bytes);
  advance(extent);
  if (scanned.ends_file) input_.file().check_unchanged();
  return scanned;
}

}  // namespace convoy
