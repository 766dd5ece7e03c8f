#include "coordinator/cli/load_options.h"

#include <fmt/core.h>

#include <algorithm>

#include "common/formats/field_layout.h"
#include "common/formats/file_format.h"
#include "common/split_text.h"
#include "coordinator/cli/one_line.h"

namespace convoy::cli {
namespace {

// Given once with commas, or several times.
std::vector<std::string> list_of(const Options& options, const std::string& name) {
  std::vector<std::string> items;
  for (const auto& text : options.all(name)) {
    for (const auto& item : split_text(text, ',')) items.emplace_back(trim(item));
  }
  return items;
}

template <class Read>
auto by_column(const Options& options, const std::string& name, Read read) {
  one_line::ByColumn<decltype(read(""))> values;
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
  if (same_word(format, "epoch")) return Spelling::EpochSeconds;
  if (same_word(format, "epoch-ms")) return Spelling::EpochMilliseconds;
  if (is_one_of(format, {"YYYYMMDDHHMISS", "YYYYMMDDHH24MISS", "YYYYMMDDHHMMSS", "%Y%m%d%H%M%S"})) {
    return Spelling::CompactTime;
  }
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

uint64_t header_rows_of(const Options& options) {
  const auto text = options.text("header");
  if (is_one_of(text, {"yes", "no"})) return same_word(text, "yes") ? 1 : 0;
  const auto rows = parse_integer(text).value_or(-1);
  if (rows < 0 || static_cast<uint64_t>(rows) > most_header_rows) {
    throw options.misuse(
        fmt::format("--header takes yes, no or a number of rows up to {}", most_header_rows));
  }
  return rows;
}

std::map<std::string, std::string> renames_of(const Options& options) {
  auto renames = by_column(options, "rename", [](const std::string& column) { return column; });
  if (renames.contains("") ||
      std::ranges::count(renames, "", [](const auto& entry) { return entry.second; }) > 0) {
    throw options.misuse("--rename takes FIELD=COLUMN");
  }
  return renames;
}

sniff::Declared declared_by(const Options& options) {
  sniff::Declared declared{.charset = charset_of(options),
                           .skipped_rows = options.number("skip", 1'000'000),
                           .names = list_of(options, "columns"),
                           .keeps_all_rows = options.has("keep-all-rows"),
                           .pads_rows = options.has("pad-rows"),
                           .quotes_mark_text = options.has("typed-cells"),
                           .drops_surplus = options.has("drop-surplus"),
                           .json = {.path = options.text("json-path"),
                                    .flattens = options.has("flatten"),
                                    .object_field = options.text("json-column")}};
  if (declared.json.flattens && options.has("json-column")) {
    throw options.misuse("--flatten and --json-column cannot go together");
  }
  for (const auto& text : options.all("null")) {
    if (text == "empty") {
      declared.has_no_null_text = true;
    } else {
      declared.null_texts.push_back(text.empty() ? "\"\"" : text);
    }
  }
  if (const auto format = options.choice("format")) {
    if (const auto* file_format = file_format_named(options.text("format"))) {
      declared.file.name = file_format->name;
    } else {
      declared.format = static_cast<sniff::Format>(*format);
    }
  }
  for (const auto& option : file_format_options()) {
    if (!options.has(option.option)) continue;
    // This refuses a word that is not among the choices.
    if (!choices_of({option.option, option.value}).empty()) options.choice(option.option);
    declared.file.options.push_back({option.attribute, options.text(option.option)});
  }
  if (options.has("header")) declared.header_rows = header_rows_of(options);
  if (const auto row_names = options.choice("row-names")) declared.has_row_names = row_names == 0;
  if (const auto trims = options.choice("trim")) declared.trims = trims == 0;
  if (options.has("delimiter")) declared.delimiter = delimiter_of(options);
  if (declared.format == sniff::Format::Text &&
      declared.delimiter.value_or("").find('\\') != std::string::npos) {
    throw options.misuse("with --format text, the --delimiter cannot have a backslash");
  }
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
  static const auto formats = "csv|jsonl|json|text" + file_format_choices();
  std::vector<Option> options{
      {"mode", "append|upsert|update|delete|replace",
       "What to do with the rows; append by default"},
      {"key", "COLUMN,...", "The columns that identify a row; by default the primary key",
       Takes::Several},
      {"create", nullptr, "Make the table if there is none, with types that hold every value"},
      {"type", "COLUMN=TYPE", "With --create, the type of this column", Takes::Columns},
      {"max-errors", "N", "Load nothing if more than N rows are rejected"},
      {"allow-empty", nullptr, "Let replace empty the table, if the input has no rows"},
      {"encoding", "NAME", "The files' encoding, such as windows-1252; UTF-8 by default"},
      {"format", formats.c_str(),
       "text is that of COPY and MySQL. By default the content decides, as for the options below"},
      {"delimiter", "TEXT", "What separates fields; also tab, blanks for aligned columns, or none"},
      {"quote", "TEXT", "The quote mark, or none"},
      {"escape", "TEXT", "What goes before a quote mark inside quotes"},
      {"header", "yes|no|N", "Whether the first row names the columns, or how many rows do"},
      {"row-names", "yes|no",
       "Whether the header lacks a name for the first field, as R writes it"},
      {"skip", "N", "How many rows come before the header or the data"},
      {"columns", "NAME,...", "The fields' columns, in order; - leaves one out", Takes::Several},
      {"rename", "FIELD=COLUMN", "Load this field into that column", Takes::Columns},
      {"ignore", "FIELD", "Leave this field out; may be repeated", Takes::Several},
      {"date-format", "[COLUMN=]FORMAT",
       "Such as DD/MM/YYYY, MM/DD/YY, YYYYMMDDHHMISS, epoch, epoch-ms, or serial for Excel's "
       "numbers",
       Takes::Columns},
      {"last-year", "[COLUMN=]YEAR", "The latest that a year of two digits can be; 2068 by default",
       Takes::Columns},
      {"decimal-mark", "[COLUMN=]MARK", "A point or a comma", Takes::Columns},
      {"percent", "[COLUMN=]HOW", "number reads 12% as 12, and fraction as 0.12", Takes::Columns},
      {"null", "TEXT", "What stands for NULL, besides an empty field; may be repeated",
       Takes::Several},
      {"trim", "yes|no", "Whether blanks around fields are dropped"},
      {"pad-rows", nullptr, "Take the fields that a short row lacks for empty"},
      {"typed-cells", nullptr,
       "Only values in double quotes are text, as in the rejects of a workbook"},
      {"drop-surplus", nullptr, "Drop any empty fields past the last column"},
      {"json-path", "KEY.KEY", "Where the objects are in a JSON document; . is its top"},
      {"flatten", nullptr, "Give each member of an inner JSON object a column, as in user_name"},
      {"json-column", "COLUMN", "Put each whole JSON object into this column"},
      {"keep-all-rows", nullptr, "Take blank rows, repeated headers and totals for data"},
      {"max-record-size", "BYTES", "The longest record; 64 MB by default"},
  };
  for (const auto& option : file_format_options()) {
    options.push_back({option.option, option.value, option.help});
  }
  return options;
}

one_line::LoadRequest load_request(const Options& options) {
  one_line::LoadRequest request{
      .table = table_of(options, options.operands(2, SIZE_MAX).back()),
      .mode = static_cast<one_line::Mode>(options.choice("mode").value_or(0)),
      .key = list_of(options, "key"),
      .creates = options.has("create"),
      .allows_empty = options.has("allow-empty"),
      .lists_rejects = options.has("dry-run"),
      .max_errors = options.number("max-errors", INT64_MAX - 1),
      .declared = declared_by(options),
      .date_spellings = by_column(
          options, "date-format",
          [&](const std::string& format) {
            if (const auto spelling = date_spelling(format)) return *spelling;
            throw options.misuse(
                "--date-format takes a form such as DD/MM/YYYY, MM/DD/YY, epoch or serial");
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
      .are_hundredths = by_column(options, "percent",
                                  [&](const std::string& how) {
                                    if (!is_one_of(how, {"number", "fraction"})) {
                                      throw options.misuse("--percent takes number or fraction");
                                    }
                                    return same_word(how, "fraction");
                                  }),
      .last_years = by_column(options, "last-year",
                              [&](const std::string& text) {
                                const auto year = parse_integer(text).value_or(0);
                                if (year < 1000 || year > 9999) {
                                  throw options.misuse("--last-year takes a year of four digits");
                                }
                                return static_cast<int32_t>(year);
                              }),
      .types = by_column(options, "type", [](const std::string& type) { return type; }),
      .renames = renames_of(options),
      .ignored_fields = options.all("ignore")};
  const bool changes =
      request.mode == one_line::Mode::Update || request.mode == one_line::Mode::Delete;
  if (request.types.contains("") || (!request.types.empty() && !request.creates)) {
    throw options.misuse("--type takes COLUMN=TYPE, and goes with --create");
  }
  if (changes && request.creates) {
    throw options.misuse("a new table has no rows to update or delete");
  }
  if (!request.key.empty() && !changes && request.mode != one_line::Mode::Upsert &&
      !request.creates) {
    throw options.misuse("--key needs --mode upsert, update or delete");
  }
  return request;
}

}  // namespace convoy::cli
