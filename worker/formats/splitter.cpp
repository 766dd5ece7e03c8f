#include "worker/formats/splitter.h"

#include <fcntl.h>
#include <fmt/core.h>

#include "common/charset.h"
#include "common/hash.h"
#include "common/text.h"
#include "worker/formats/marks.h"

namespace convoy {
namespace {

constexpr std::string_view quote_hint = "close the quote, or double it if it is part of the value";

}  // namespace

Splitter::Splitter(const ReaderPlan& plan, const Scan& scan)
    : plan_(&plan),
      file_(scan.path, O_RDONLY),
      stamp_(file_.stamp()),
      tokenizer_(plan.dialect, 0),
      next_{.id = {scan.file}, .path = scan.path, .charset = plan.charset},
      skip_left_(scan.skip_records) {
  for (const auto& [byte_offset, bytes] : scan.recorded) recorded_bytes_[byte_offset] = bytes;
  auto unpacked = unpack(file_);
  stream_ = std::move(unpacked.stream);
  next_.held = unpacked.was_packed || !plan.charset.empty();
  settle_charset();
  if (window(utf8_mark.size()) == utf8_mark) advance({.bytes = utf8_mark.size()});

  next_.cr_ends_record = true;
  next_.cr_ends_record = measure(1).last.line_end == "\r";
  // Some programs end each line with CR CR LF.
  if (next_.cr_ends_record && window(measure(1).bytes + 2).ends_with("\r\r\n")) {
    throw Failure(printable(scan.path) + ":1: the line ends with CR CR LF",
                  "remove the extra CRs, for example with tr -d '\\r'");
  }
  while (skip_left_ > 0 && !window(1).empty()) {
    const auto skipped = measure(skip_left_);
    skip_left_ -= skipped.records;
    advance(skipped);
  }
}

void Splitter::settle_charset() {
  const auto start = window(utf8_mark.size());
  const auto marked = start == utf8_mark ? "UTF-8" : utf16_by_mark(start);
  auto& charset = next_.charset;
  if (charset == "UTF-16") charset = marked.starts_with("UTF-16") ? marked : "UTF-16LE";
  const auto declared = charset.empty() ? "UTF-8" : charset;
  if (!marked.empty() && marked != declared && !declared.starts_with("UTF-32")) {
    throw Failure(
        fmt::format("{}:1: the file starts with the byte order mark of {}, but the job reads {}",
                    printable(next_.path), marked, declared),
        fmt::format("start the script with USING CHARACTER SET {}",
                    marked == "UTF-8" ? "UTF8" : "UTF16"));
  }
  if (charset.empty()) return;
  stream_ = to_utf8(std::exchange(buffer_, {}), std::move(stream_), charset);
  ended_ = false;
}

std::string_view Splitter::window(size_t size) {
  try {
    // One byte more shows whether the window reaches the end.
    while (!ended_ && buffer_.size() <= size) {
      ended_ = !stream_->read(buffer_, size + 1 - buffer_.size());
    }
  } catch (const Failure& failure) {
    const auto name = printable(next_.path);
    throw Failure(fmt::format("{}:{}{}", name, next_.first_line + count_byte(buffer_.view(), '\n'),
                              std::string_view(failure.what()).substr(name.size())),
                  failure.hint);
  }
  return buffer_.view().substr(0, size);
}

Failure Splitter::bad_record(const Tokenizer::Record& record, std::string_view problem,
                             std::string hint) const {
  std::string field;
  if (record.defect != Tokenizer::Defect::None && record.defect_field < plan_->fields.size()) {
    field = fmt::format("field {}: ", plan_->fields[record.defect_field].name);
  }
  return Failure(fmt::format("{}:{}: {}{}", printable(next_.path),
                             next_.first_line + record.lines_before, field, problem),
                 std::move(hint));
}

Splitter::Extent Splitter::tokenize(std::string_view data, uint64_t most_records) {
  const auto& dialect = plan_->dialect;
  const bool quotes =
      dialect.quoting != Quoting::No && data.find(dialect.open_quote[0]) != std::string_view::npos;
  if (most_records == unlimited && !quotes && !next_.cr_ends_record) {
    data = is_rest(data) ? data : data.substr(0, data.rfind('\n') + 1);
    return {.bytes = data.size(), .lines = count_byte(data, '\n')};
  }
  tokenizer_.reset(data, next_.cr_ends_record, is_rest(data));
  Extent extent;
  auto& record = extent.last;
  while (extent.records < most_records && tokenizer_.next(record)) {
    ++extent.records;
    // These have swallowed the lines after them, and there is no telling which were records.
    if (record.defect == Tokenizer::Defect::UnclosedQuote &&
        trim(record.text).find_first_of("\r\n") != std::string_view::npos) {
      throw bad_record(record, "the quote that opens here is never closed",
                       std::string(quote_hint));
    }
    // A header may have line ends in its titles, but then it has the schema's fields.
    if (skip_left_ > 0 && record.inner_lines > 0 &&
        (record.defect != Tokenizer::Defect::None || record.field_count != plan_->fields.size())) {
      throw bad_record(record, "a row to be skipped has a quote that is not closed on its line",
                       std::string(quote_hint));
    }
  }
  extent.bytes = tokenizer_.bytes();
  extent.lines = tokenizer_.lines();
  return extent;
}

// The whole records within a split's size; or the first record, if that is longer.
Splitter::Extent Splitter::measure(uint64_t most_records) {
  const uint64_t limit = plan_->max_record_bytes + 2;
  uint64_t usual = plan_->split_bytes;
  if (const auto recorded = recorded_bytes_.find(next_.id.byte_offset);
      recorded != recorded_bytes_.end() && most_records == unlimited) {
    // After a CR, one byte more shows that no LF follows.
    usual = recorded->second +
            (next_.cr_ends_record && window(recorded->second).ends_with('\r') ? 1 : 0);
  }
  for (uint64_t size = std::min(usual, limit);; size = std::min(size * 2, limit)) {
    const auto data = window(size);
    const auto extent = tokenize(data, most_records);
    if (extent.bytes > 0 || is_rest(data)) return extent;
    if (size == limit) {
      const bool quoted = extent.last.defect == Tokenizer::Defect::UnclosedQuote;
      throw bad_record(
          extent.last,
          fmt::format("the record that begins here is longer than the limit of {} bytes{}",
                      plan_->max_record_bytes, quoted ? ", inside a quote" : ""),
          fmt::format("{}; if the record is right, raise MaxRecordSize",
                      quoted ? quote_hint : "check the file's line ends"));
    }
    most_records = 1;
  }
}

void Splitter::advance(const Extent& extent) {
  buffer_.drop_front(extent.bytes);
  next_.id.byte_offset += extent.bytes;
  next_.first_line += extent.lines;
}

Scanned Splitter::cut(Buffer& held_bytes) {
  const auto extent = measure(unlimited);
  const auto bytes = buffer_.view().substr(0, extent.bytes);
  Scanned scanned{.split = next_, .ends_file = is_rest(bytes), .skip_left = skip_left_};
  scanned.split.bytes = extent.bytes;
  scanned.split.lines = extent.lines;
  scanned.split.hash = hash_bytes(bytes);
  if (next_.held) held_bytes.append(bytes);
  advance(extent);
  if (scanned.ends_file && file_.stamp() != stamp_) throw changed_while_read(next_.path);
  return scanned;
}

Failure changed_while_read(const std::string& path) {
  return Failure(printable(path) + ": the file changed while it was being read",
                 "run the job again once the file has been written");
}

}  // namespace convoy
