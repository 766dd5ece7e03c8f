#include "coordinator/cli/load_options.h"

#include <fmt/core.h>

#include <algorithm>

#include "coordinator/cli/one_line.h"

namespace convoy::cli {
namespace {

// Given once with commas, or several times.
std::vector<std::string> list_of(const Options& options, const std::string& name) {
  std::vector<std::string> items;
  for (const auto& text : options.all(name)) {
    for (size_t at = 0; at <= text.size();) {
      const size_t end = std::min(text.find(',', at), text.size());
      items.emplace_back(trim(std::string_view(text).substr(at, end - at)));
      at = end + 1;
    }
  }
  return items;
}

template <class Read>
auto by_column(const Options& options, const std::string& name, Read read) {
  compose::ByColumn<decltype(read(""))> values;
  for (const auto& text : options.all(name)) {
    const size_t equals = text.rfind('=');
    const auto column = equals == std::string::npos ? "" : text.substr(0, equals);
    if (!values.emplace(column, read(text.substr(equals + 1))).second) {
      throw usage_failure(
          fmt::format("--{} is given more than once for {}", name,
                      column.empty() ? "all columns" : "column " + printable(column)),
          "give it once");
    }
  }
  return values;
}

// Only the order of the parts counts, and whether the year is short. So DD.MM.YYYY, d/m/yy, DMY and
// %d/%m/%Y all do.
std::optional<Spelling> date_spelling(const std::string& format) {
  if (is_one_of(format, {"serial", "excel"})) return Spelling::Serial;
  const auto letters = replace_all(replace_all(lower(format), "%b", "m"), "mon", "m");
  const size_t day = letters.find('d');
  const size_t month = letters.find('m');
  const size_t year = letters.find('y');
  if (std::max({day, month, year}) == std::string::npos || (day < year) != (month < year) ||
      (year < day && day < month)) {
    return std::nullopt;
  }
  const bool is_short =
      letters.find("yyyy") == std::string::npos && format.find("%Y") == std::string::npos;
  if (year < day) return is_short ? Spelling::ShortYearFirst : Spelling::YearFirst;
  if (day < month) return is_short ? Spelling::ShortDayFirst : Spelling::DayFirst;
  return is_short ? Spelling::ShortMonthFirst : Spelling::MonthFirst;
}

survey::Declared declared_by(const Options& options) {
  survey::Declared declared{.charset = charset_of(options),
                            .skipped_rows = options.number("skip", 1'000'000),
                            .names = list_of(options, "columns"),
                            .keeps_all_rows = options.has("keep-all-rows")};
  for (const auto& text : options.all("null")) {
    if (text == "empty") {
      declared.has_no_null_text = true;
    } else {
      declared.null_texts.push_back(text.empty() ? "\"\"" : text);
    }
  }
  if (const auto format = options.choice("format")) {
    declared.format = format == 0 ? RecordFormat::Delimited : RecordFormat::JsonLines;
  }
  if (const auto header = options.choice("header")) declared.has_header = header == 0;
  if (const auto trims = options.choice("trim")) declared.trims = trims == 0;
  if (options.has("delimiter")) declared.delimiter = delimiter_of(options);
  if (options.has("quote")) {
    declared.quote = same_word(options.text("quote"), "none") ? "" : options.text("quote");
  }
  if (const auto delimiter = declared.delimiter.value_or(""), quote = declared.quote.value_or("\"");
      !delimiter.empty() && !quote.empty() &&
      (delimiter.find(quote) != std::string::npos || quote.find(delimiter) != std::string::npos)) {
    throw options.misuse("neither of --delimiter and --quote may be part of the other");
  }
  if (options.has("escape")) {
    const auto escape = options.text("escape");
    declared.escape = escape == declared.quote.value_or("\"") ? "" : escape;
  }
  if (const auto bytes = options.number("max-record-size", int64_t{256} << 20); bytes > 0) {
    declared.max_record_bytes = bytes.value_or(0);
  }
  return declared;
}

}  // namespace

std::vector<Option> load_options() {
  return {
      {"mode", "append|upsert|update|delete|replace",
       "What to do with the rows; append by default"},
      {"key", "COLUMN,...", "The columns that identify a row; by default the primary key",
       Takes::Several},
      {"create", nullptr, "Make the table if there is none, with types that hold every value"},
      {"type", "COLUMN=TYPE", "With --create, the type of this column", Takes::Columns},
      {"max-errors", "N", "Load nothing if more than N rows are rejected"},
      {"allow-empty", nullptr, "Let replace empty the table, if the input has no rows"},
      {"encoding", "NAME", "The files' encoding, such as windows-1252; UTF-8 by default"},
      {"format", "csv|jsonl", "By default the content decides, as for the options below"},
      {"delimiter", "TEXT", "What separates fields; also tab, or none"},
      {"quote", "TEXT", "The quote mark, or none"},
      {"escape", "TEXT", "What goes before a quote mark inside quotes"},
      {"header", "yes|no", "Whether the first row names the columns"},
      {"skip", "N", "How many rows come before the header or the data"},
      {"columns", "NAME,...", "The fields' columns, in order; - leaves one out", Takes::Several},
      {"date-format", "[COLUMN=]FORMAT",
       "Such as DD/MM/YYYY, MM/DD/YY, or serial for Excel's numbers", Takes::Columns},
      {"decimal-mark", "[COLUMN=]MARK", "A point or a comma", Takes::Columns},
      {"null", "TEXT", "What stands for NULL, besides an empty field; may be repeated",
       Takes::Several},
      {"trim", "yes|no", "Whether blanks around fields are dropped"},
      {"keep-all-rows", nullptr, "Take blank rows, repeated headers and totals for data"},
      {"max-record-size", "BYTES", "The longest record; 64 MB by default"},
  };
}

compose::LoadRequest load_request(const Options& options) {
  compose::LoadRequest request{
      .table = table_of(options, options.operands(2, SIZE_MAX).back()),
      .mode = static_cast<compose::Mode>(options.choice("mode").value_or(0)),
      .key = list_of(options, "key"),
      .creates = options.has("create"),
      .allows_empty = options.has("allow-empty"),
      .lists_rejects = options.has("dry-run"),
      .max_errors = options.number("max-errors", INT64_MAX - 1),
      .declared = declared_by(options),
      .date_spellings =
          by_column(options, "date-format",
                    [&](const std::string& format) {
                      if (const auto spelling = date_spelling(format)) return *spelling;
                      throw options.misuse(
                          "--date-format takes a form such as DD/MM/YYYY, MM/DD/YY or serial");
                    }),
      .number_spellings = by_column(options, "decimal-mark",
                                    [&](const std::string& mark) {
                                      if (is_one_of(mark, {",", "comma"})) {
                                        return Spelling::DecimalComma;
                                      }
                                      if (is_one_of(mark, {".", "point"})) {
                                        return Spelling::DecimalPoint;
                                      }
                                      throw options.misuse("--decimal-mark takes . or ,");
                                    }),
      .types = by_column(options, "type", [](const std::string& type) { return type; })};
  const bool changes =
      request.mode == compose::Mode::Update || request.mode == compose::Mode::Delete;
  if (request.types.contains("") || (!request.types.empty() && !request.creates)) {
    throw options.misuse("--type takes COLUMN=TYPE, and goes with --create");
  }
  if (changes && request.creates) {
    throw options.misuse("a new table has no rows to update or delete");
  }
  if (!request.key.empty() && !changes && request.mode != compose::Mode::Upsert &&
      !request.creates) {
    throw options.misuse("--key needs --mode upsert, update or delete");
  }
  return request;
}

}  // namespace convoy::cli
