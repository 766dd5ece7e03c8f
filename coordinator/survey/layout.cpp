#include "coordinator/survey/layout.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <tuple>

#include "coordinator/survey/header.h"
#include "coordinator/survey/names.h"
#include "coordinator/survey/question.h"
#include "worker/formats/splitter.h"

namespace convoy::survey {
namespace {

using Columns = std::vector<const catalog::Column*>;

constexpr uint64_t sample_bytes = uint64_t{1} << 20;
constexpr auto usual_delimiters = std::to_array<std::string_view>({",", ";", "\t", "|", "\x01"});

Sample read_sample(const std::string& path, const Declared& declared) {
  const ReaderPlan plan{.charset = declared.charset,
                        .max_record_bytes = declared.max_record_bytes,
                        .split_bytes = sample_bytes,
                        .supply = declared.supply};
  try {
    Splitter splitter(plan, {.path = path, .location = declared.path_to_open(path)});
    splitter.hold_all();
    Buffer bytes;
    const auto scanned = splitter.cut(bytes);
    return {std::string(bytes.view()), scanned.split.cr_ends_record, scanned.ends_file};
  } catch (const Failure& failure) {
    throw with_options(failure);
  }
}

void check_is_text(const std::string& path, std::string_view text) {
  const auto start = text.substr(0, 512);
  if (start.size() > 3 && std::ranges::count(start, '\0') * 4 > std::ssize(start)) {
    throw usage_failure(printable(path) + ": the file is not text in its declared encoding",
                        "if it is UTF-16, say so with --encoding UTF-16LE or UTF-16BE");
  }
  for (const auto& [magic, kind] :
       {std::pair<std::string_view, const char*>{"\xD0\xCF\x11\xE0", "an Excel workbook"},
        {"PAR1\x15", "Parquet"},
        {"BZh91AY", "packed with bzip2"},
        {"\xFD"
         "7zXZ",
         "packed with xz"}}) {
    if (!text.starts_with(magic)) continue;
    throw usage_failure(fmt::format("{}: the file is {}", printable(path), kind),
                        "convoy load reads CSV and JSON Lines, plain or in gzip, zstd or zip; pipe "
                        "anything else through a converter into convoy load -");
  }
}

bool is_json(const std::string& path, const SampleRows& lines, const Declared& declared,
             Layout& layout) {
  size_t first = std::min<size_t>(declared.skipped_rows.value_or(0), lines.size());
  const auto is_preamble = [](std::string_view line) {
    return line.empty() || line.starts_with("//") || line.starts_with('#') ||
           line.starts_with("```");
  };
  while (first < lines.size() && is_preamble(trim(lines[first].text))) ++first;
  if (declared.format == RecordFormat::Delimited || declared.delimiter) return false;
  const bool is_said =
      declared.format || lower(path).find("json", path.rfind('/') + 1) != std::string::npos;
  const auto line = first < lines.size() ? trim(lines[first].text) : "";
  const auto inner = trim(line.substr(std::min<size_t>(line.size(), 1)));
  if ((line.starts_with('[') && (inner.empty() || inner.starts_with('{'))) || line == "{") {
    throw usage_failure(
        fmt::format("{}:{}: this is {}, and JSON Lines has one whole object on each line",
                    printable(path), first + 1,
                    line == "{" ? "an object over several lines" : "one JSON array"),
        fmt::format("convert it on the way: jq -c '{}' FILE | convoy load - TABLE",
                    line == "{" ? "." : ".[]"));
  }
  if (!declared.format &&
      !(line.starts_with('{') && (is_said || inner.starts_with('"') || inner == "}"))) {
    return false;
  }
  layout.reader.format = RecordFormat::JsonLines;
  layout.skipped_rows = declared.skipped_rows.value_or(0);
  for (size_t i = layout.skipped_rows; i < first; ++i) {
    if (lines[i].is_blank()) continue;
    layout.titles.push_back(lines[i]);
    layout.skipped_rows = i + 1;
  }
  return true;
}

// One way to read the sample, and how well that goes.
struct Trial {
  Dialect dialect;
  SampleRows rows;
  NamingRow naming;
  size_t width = 1;
  bool fits_table = false;
  size_t regular_rows = 0;

  auto merit() const { return std::tuple(naming.matches, fits_table, regular_rows); }
};

class DialectSearch {
 public:
  DialectSearch(const Sample& sample, size_t first, const Declared& declared,
                const Columns& columns)
      : sample_(&sample), first_(first), declared_(&declared), expected_(columns.size()) {
    for (const auto* column : columns) keys_.push_back(key_of(column->name));
    if (declared.names.empty()) return;
    expected_ = declared.names.size();
    for (const auto& name : declared.names) keys_.push_back(key_of(name));
  }

  Trial with(std::string_view delimiter) const {
    const auto quote = declared_->quote.value_or("\"");
    Dialect dialect{.delimiter = std::string(delimiter),
                    .quoting = quote.empty() ? Quoting::No : Quoting::Optional,
                    .quote_escape = declared_->escape.value_or(""),
                    .trim_leading = true,
                    .trim_trailing = true};
    if (!quote.empty()) dialect.open_quote = dialect.close_quote = quote;
    auto best = run(dialect);
    const auto improve = [&](const Dialect& other) {
      if (auto trial = run(other); trial.regular_rows > best.regular_rows) best = std::move(trial);
    };
    if (!declared_->escape && sample_->text.find('\\' + quote) != std::string::npos) {
      dialect.quote_escape = "\\";
      improve(dialect);
    }
    // For the sample alone, so that one unclosed quote does not hide the rest of it.
    if (!std::ranges::all_of(best.rows, &SampleRow::is_sound) || best.rows.empty()) {
      dialect = best.dialect;
      dialect.quotes_span_lines = false;
      improve(dialect);
    }
    return best;
  }

  // Throws OpenQuestion.
  Trial best(const std::string& path) const {
    auto alone = with(no_delimiter);
    std::vector<Trial> trials;
    for (const auto delimiter : usual_delimiters) {
      if (sample_->text.find(delimiter) == std::string::npos) continue;
      if (auto trial = with(delimiter); divides(trial, alone)) trials.push_back(std::move(trial));
    }
    if (trials.empty()) return alone;
    std::ranges::stable_sort(trials, std::greater(), &Trial::merit);
    if (trials.size() == 1 || trials[0].merit() != trials[1].merit()) return trials[0];
    const auto& [one, other] = std::tie(trials[0], trials[1]);
    if (one.dialect.delimiter == "," && has_innocent_commas(other)) return other;
    const auto answer = [](const Trial& trial) {
      const auto& delimiter = trial.dialect.delimiter;
      return OpenQuestion::Answer{"--delimiter", delimiter == "\t" ? "tab" : delimiter,
                                  fmt::format("each row has {} fields", trial.width)};
    };
    throw OpenQuestion(printable(path) + ": two separators fit every row",
                       {answer(one), answer(other)});
  }

 private:
  Trial run(const Dialect& dialect) const {
    Trial trial{dialect, sample_->rows(dialect)};
    const auto& rows = trial.rows;
    trial.naming = find_naming_row(rows, first_, declared_->skipped_rows.has_value(), keys_);
    trial.width = usual_width(rows, first_);
    size_t used = 0;
    for (size_t i = first_; i < rows.size(); ++i) {
      if (rows[i].width() != trial.width || !rows[i].is_sound) continue;
      ++trial.regular_rows;
      used = std::max(used, rows[i].used_width());
    }
    trial.fits_table =
        trial.regular_rows * 2 >= count_rows(rows) && used <= expected_ && trial.width >= expected_;
    return trial;
  }

  size_t count_rows(const SampleRows& rows) const {
    return std::count_if(rows.begin() + std::min(first_, rows.size()), rows.end(),
                         [](const SampleRow& row) { return !row.is_blank(); });
  }

  // Whether the separator parts fields, and is not just in some values of a single column.
  bool divides(const Trial& trial, const Trial& alone) const {
    if (trial.width == 1) return false;
    if (trial.naming.matches > 0 && trial.rows[trial.naming.index].width() > 1) return true;
    if (alone.naming.matches > 0 && !trial.fits_table) return false;
    const auto top = std::find_if(trial.rows.begin() + first_, trial.rows.end(),
                                  [](const SampleRow& row) { return !row.is_blank(); });
    if (top->width() == 1 && expected_ == 1) return false;
    const bool are_numbers = std::all_of(top + 1, trial.rows.end(), [](const SampleRow& row) {
      return row.is_blank() || is_value(row.text);
    });
    if (are_numbers && (expected_ == 1 || (expected_ == 0 && top->width() == 1))) return false;
    return top->width() > 1 || trial.fits_table ||
           (trial.regular_rows >= 2 && trial.regular_rows * 3 >= count_rows(trial.rows));
  }

  // Those in numbers and in prose.
  static bool has_innocent_commas(const Trial& trial) {
    return std::ranges::all_of(trial.rows, [](const SampleRow& row) {
      return std::ranges::all_of(row.fields, [](const std::string& field) {
        return replace_all(field, ", ", "").find(',') == std::string::npos || is_value(field);
      });
    });
  }

  const Sample* sample_;
  size_t first_;
  const Declared* declared_;
  size_t expected_;
  std::vector<std::string> keys_;
};

// Blanks are a part of the separator only if nearly every separator has them.
void find_padding(const Sample& sample, const Declared& declared, Layout& layout) {
  auto& dialect = layout.reader.dialect;
  auto marks = dialect;
  dialect.trim_leading = dialect.trim_trailing = declared.trims.value_or(false);
  if (declared.trims || layout.width < 2) return;
  marks.trim_trailing = false;
  const auto rows = sample.rows(marks);
  // A header without blanks speaks for the file, unless even numbers have them.
  const auto is_padded_value = [](const std::string& field) {
    return field.starts_with(' ') && is_value(field);
  };
  const auto untrimmed = sample.rows(dialect);
  const bool pads_values =
      layout.skipped_rows < untrimmed.size() &&
      std::ranges::any_of(untrimmed[layout.skipped_rows].fields, is_padded_value);
  if (layout.header && !pads_values &&
      layout.header->text.find(dialect.delimiter + ' ') == std::string::npos) {
    return;
  }
  const size_t first = layout.skipped_rows - (layout.header && !pads_values ? 1 : 0);
  std::array<size_t, 2> padded{};
  size_t separators = 0;
  for (size_t i = first; i < rows.size(); ++i) {
    if (rows[i].is_blank() || !rows[i].is_sound || rows[i].width() != layout.width) continue;
    const std::string_view text = rows[i].text;
    size_t quotes = 0;
    for (size_t at = 0; at < text.size(); ++at) {
      quotes +=
          dialect.quoting != Quoting::No && text.substr(at).starts_with(dialect.open_quote) ? 1 : 0;
      if (quotes % 2 == 1 || !text.substr(at).starts_with(dialect.delimiter)) continue;
      const auto rest = text.substr(at + dialect.delimiter.size());
      if (rest.empty() || rest.starts_with(dialect.delimiter) ||
          rest.starts_with(dialect.open_quote)) {
        continue;
      }
      ++separators;
      padded[0] += rest[0] == ' ' ? 1 : 0;
      padded[1] += at > 0 && text[at - 1] == ' ' ? 1 : 0;
    }
  }
  dialect.trim_leading = separators > 0 && padded[0] * 10 >= separators * 9;
  dialect.trim_trailing = dialect.trim_leading && padded[1] * 10 >= separators * 9;
}

void check_nulls(const std::string& path, const SampleRows& rows) {
  for (const auto& row : rows) {
    if (std::ranges::count(row.fields, "\\N") == 0 ||
        row.text.find("\"\\N\"") != std::string::npos) {
      continue;
    }
    throw OpenQuestion(fmt::format("{}:{}: a field is \\N, which is how MySQL and COPY write NULL",
                                   printable(path), row.line),
                       {{"--null", "\\N", "it is NULL; other backslashes stay as they are"},
                        {"--null", "empty", "it is text, and only an empty field is NULL"}});
  }
}

// Excel's first line, as in sep=;
std::optional<std::string> told_delimiter(const SampleRows& lines) {
  if (lines.empty()) return std::nullopt;
  const auto line = replace_all(lines[0].text, "\"", "");
  return starts_with_word(line, "sep=") && line.size() > 4 &&
                 line.find_first_not_of(line[4], 4) == std::string::npos
             ? std::optional(line.substr(4, 1))
             : std::nullopt;
}

}  // namespace

bool Layout::is_like(const Layout& other) const {
  const auto traits = [](const Layout& layout) {
    const auto& dialect = layout.reader.dialect;
    return std::tuple(layout.reader.format, layout.width, layout.skipped_rows,
                      layout.header ? layout.header->text : "", dialect.delimiter,
                      dialect.quote_escape, dialect.trim_leading, dialect.trim_trailing,
                      dialect.quotes_span_lines, layout.reader.tidying.rejected_records);
  };
  return traits(*this) == traits(other);
}

Failure with_options(const Failure& failure) {
  const std::string_view message = failure.what();
  if (message.find("byte order mark of") != std::string_view::npos) {
    return usage_failure(failure.what(), failure.hint.ends_with("UTF8")
                                             ? "leave --encoding out"
                                             : "declare it with --encoding UTF-16");
  }
  if (message.find("zip") != std::string_view::npos &&
      message.find(".xlsx") != std::string_view::npos) {
    return usage_failure(failure.what(), "save the workbook as CSV");
  }
  return failure;
}

Layout find_layout(const std::string& path, const Declared& declared, const Columns& columns) {
  const auto sample = read_sample(path, declared);
  check_is_text(path, sample.text);
  Layout layout{{.charset = declared.charset,
                 .max_record_bytes = declared.max_record_bytes,
                 .supply = declared.supply}};
  auto& tidying = layout.reader.tidying;
  const auto lines = sample.rows({.delimiter = std::string(no_delimiter)});
  if (!lines.empty() && lines[0].text.starts_with("```")) tidying.skipped_records = {"```"};
  if (is_json(path, lines, declared, layout)) {
    if (declared.names.empty() && declared.null_texts.empty()) return layout;
    throw usage_failure(
        printable(path) + " is JSON Lines, for which --columns and --null have no meaning",
        "change its keys or values with jq, and pipe it into convoy load -");
  }
  tidying.null_texts = declared.null_texts;
  tidying.skips_blank_rows = !declared.keeps_all_rows;

  const auto told = told_delimiter(lines);
  const size_t first = std::max<size_t>(declared.skipped_rows.value_or(0), told ? 1 : 0);
  if (first >= lines.size() && !sample.is_all) {
    throw usage_failure(fmt::format("--skip takes up to {} rows of this file", lines.size() - 1),
                        "pipe it through tail -n +N into convoy load -");
  }
  if (sample.is_all && trim(sample.text).empty()) return layout;
  const DialectSearch search(sample, first, declared, columns);
  const auto given = declared.delimiter ? declared.delimiter : told;
  const auto trial = given ? search.with(*given) : search.best(path);
  layout.reader.dialect = trial.dialect;
  if (declared.null_texts.empty() && !declared.has_no_null_text) check_nulls(path, trial.rows);
  find_header(path, trial.rows, first, trial.naming, declared, columns, layout);
  find_padding(sample, declared, layout);
  layout.reader.dialect.quotes_span_lines = true;
  // Where every field is quoted, so are those of a blank row.
  if (const auto quote = trial.dialect.open_quote;
      tidying.skips_blank_rows && layout.width > 1 && layout.header &&
      std::ranges::count(layout.header->text, quote[0]) >= std::ssize(layout.header->fields) * 2) {
    tidying.skipped_records.push_back(
        join(std::vector(layout.width, quote + quote), trial.dialect.delimiter));
  }
  return layout;
}

}  // namespace convoy::survey
