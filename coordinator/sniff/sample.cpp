#include "coordinator/sniff/sample.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>

#include "common/charset.h"
#include "common/formats/decoded_input.h"
#include "common/formats/delimited/tokenizer.h"
#include "common/formats/file_format.h"
#include "common/stores/store.h"
#include "coordinator/sniff/question.h"

namespace convoy::sniff {
namespace {

using namespace std::string_view_literals;

constexpr size_t sample_bytes = size_t{1} << 20;
constexpr size_t most_rows = 300;
constexpr size_t most_fields = 20'000;

// By how they start.
constexpr auto other_kinds = std::to_array<std::pair<std::string_view, std::string_view>>(
    {{"\xD0\xCF\x11\xE0", "an old .xls workbook, one with a password, or another office document"},
     {"PAR1\x15", "Parquet"},
     {"ARROW1\0"sv, "Arrow"},
     {"Obj\1", "Avro"},
     {"SQLite format 3\0"sv, "an SQLite database"},
     {"PGDMP\1", "an archive of pg_dump"},
     {"%PDF-", "a PDF"},
     {"<?xml ", "XML"},
     {"<!DOCTYPE html", "a web page"},
     {"<!doctype html", "a web page"},
     {"<html", "a web page"},
     {"version https://git-lfs", "only Git LFS's pointer to the data"},
     {"\x1F\x8B\x08", "compressed twice over"},
     {"PK\3\4", "a zip file inside a compressed one"},
     {"7z\xBC\xAF", "a 7-Zip archive"},
     {"Rar!\x1A", "a RAR archive"},
     {"\x04\x22\x4D\x18", "compressed with LZ4"}});

bool is_filled(std::string_view field) { return !trim(field).empty(); }

void check_is_text(const std::string& path, std::string_view text, const Declared& declared) {
  for (const auto& [magic, kind] : other_kinds) {
    // A line of XML or HTML may be wanted as text.
    if (!text.starts_with(magic) || (declared.delimiter && magic[0] == '<')) continue;
    throw usage_failure(fmt::format("{}: the file is {}", printable(path), kind),
                        file_format_named(kind) != nullptr
                            ? "add --format " + lower(kind)
                            : "convoy load --help lists its formats; pipe anything else through a "
                              "converter into convoy load -");
  }
  const auto start = text.substr(0, 512);
  if (start.size() <= 3 || std::ranges::count(start, '\0') * 4 <= std::ssize(start)) return;
  if (!declared.charset.empty() || start.find("\0\0"sv) != std::string_view::npos) {
    throw usage_failure(printable(path) + ": the file is not text in its encoding",
                        "if it is text, name its encoding with --encoding");
  }
  throw OpenQuestions(
      printable(path) + ": every other byte is NUL, as in UTF-16 with no byte order mark",
      {{"--encoding", start.find('\0') % 2 == 1 ? "UTF-16LE" : "UTF-16BE", "it is UTF-16"}},
      FailureKind::WrongEncoding);
}

FileFormatPlan file_plan_of(const std::string& path, const FileFormat* format,
                            const std::vector<Setting>& options) {
  FileFormatPlan plan{format == nullptr ? "" : std::string(format->name), options};
  for (const auto& option : file_format_options()) {
    const auto is_it = [&](const FileFormat::Option& own) {
      return same_word(own.option, option.option);
    };
    if (option_of(plan, option.attribute).empty() ||
        (format != nullptr && std::ranges::any_of(format->options, is_it))) {
      continue;
    }
    throw usage_failure(fmt::format("{}: --{} has no meaning for a file of this format",
                                    printable(path), option.option));
  }
  return plan;
}

}  // namespace

size_t SampleRow::filled() const { return std::ranges::count_if(fields, is_filled); }

size_t SampleRow::used_width() const {
  return fields.rend() - std::find_if(fields.rbegin(), fields.rend(), is_filled);
}

bool SampleRow::is_comment() const {
  // # alone may name a column, and #1 or #ff0000 be a value.
  const auto first = trim(fields[0]);
  return text.starts_with("```") || text.starts_with("//") || text.starts_with("% ") ||
         text.starts_with("# ") ||
         (text.starts_with('#') && (first.size() > 1 || filled() == 1) &&
          (first.size() == 1 || hex_value(first[1]) < 0 ||
           first.find_first_not_of("#0123456789abcdefABCDEF") != std::string_view::npos));
}

Cell SampleRow::cell(size_t column) const {
  while (cells.size() < std::min(column + 1, width())) {
    cells.push_back(cell_of(fields[cells.size()]));
  }
  return column < width() ? cells[column] : Cell::Empty;
}

size_t SampleRow::count(Cell wanted) const {
  cell(width());
  return std::ranges::count(cells, wanted);
}

SampleRows Sample::rows(const Dialect& dialect) const {
  Tokenizer tokenizer(dialect, most_fields);
  tokenizer.reset(text, cr_ends_record, is_all);
  SampleRows rows;
  rows.reserve(most_rows);
  for (Tokenizer::Record record; rows.size() < most_rows && tokenizer.next(record);) {
    SampleRow row{std::string(record.text),
                  record.lines_before + 1,
                  tokenizer.texts(record),
                  {},
                  record.defect == Tokenizer::Defect::None};
    row.are_quoted.reserve(row.width());
    for (const auto& field : tokenizer.fields(record)) {
      row.are_quoted.push_back(field.quoted);
      row.is_sound &= field.quoted || dialect.quoting == Quoting::No ||
                      !trim(field.text).ends_with('"') ||
                      std::ranges::count(field.text, '"') % 2 == 0;
    }
    rows.push_back(std::move(row));
  }
  return rows;
}

Sample read_sample(const std::string& path, const Declared& declared) {
  const Scan scan{.path = path, .location = declared.path_to_open(path)};
  auto file = open_input_file(scan, declared.store);
  const auto* format = !declared.file.name.empty() ? file_format_named(declared.file.name)
                       : declared.format           ? nullptr
                                                   : recognize_file_format(*file);
  auto plan = declared.reader();
  plan.file = file_plan_of(path, format, declared.file.options);
  if (format != nullptr && format->records == RecordFormat::Typed) return {.file = plan.file};
  DecodedInput input(std::move(file), plan, scan);
  if (input.starts_with(utf8_mark)) input.drop(utf8_mark.size());
  auto text = input.peek(sample_bytes + 1);
  check_is_text(path, text, declared);
  // A JSON document may be one line of any length.
  const bool may_be_json = trim(text).find_first_of("[{") == 0;
  while (!may_be_json && !input.is_rest(text) && text.size() <= declared.max_record_bytes &&
         text.find_first_of("\r\n") >= text.find_last_of("\r\n") - 1) {
    text = input.peek(text.size() * 2);
  }
  const size_t end = text.find_first_of("\r\n");
  return {std::string(text), input.marked_charset(),
          end != std::string_view::npos && text[end] == '\r' && text.substr(end, 2) != "\r\n" &&
              declared.format != Format::Text,
          input.is_rest(text), plan.file};
}

size_t usual_width(const SampleRows& rows, size_t first) {
  // A table below a preamble, which may well be longer than it.
  for (size_t i = first, widest = 0; i + 2 < rows.size();
       widest = std::max(widest, rows[i++].used_width())) {
    const auto& next = rows[i + 1];
    if (widest > 0 && rows[i].is_blank() && next.used_width() > widest &&
        rows[i + 2].width() == next.width() && next.count(Cell::Value) == 0) {
      return next.width();
    }
  }
  std::map<size_t, size_t> counts;
  // Comments at the top do not count, unless all rows look like comments.
  size_t top = first;
  while (top < rows.size() && (rows[top].is_comment() || rows[top].is_blank())) ++top;
  for (size_t i = top < rows.size() ? top : first; i < rows.size(); ++i) {
    if (rows[i].width() > 1 && !rows[i].is_blank()) ++counts[rows[i].width()];
  }
  // Of widths that are as common, the one that comes first.
  size_t best = 1;
  for (size_t i = first; i < rows.size(); ++i) {
    if (counts[rows[i].width()] > counts[best]) best = rows[i].width();
  }
  return best;
}

}  // namespace convoy::sniff
