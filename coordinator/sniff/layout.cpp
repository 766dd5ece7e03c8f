#include "coordinator/sniff/layout.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <span>
#include <tuple>

#include "common/formats/file_format.h"
#include "coordinator/sniff/backslashes.h"
#include "coordinator/sniff/dialect.h"
#include "coordinator/sniff/header.h"
#include "coordinator/sniff/json_layout.h"
#include "coordinator/sniff/question.h"

namespace convoy::sniff {
namespace {

// Blanks are a part of the separator only if nearly every separator has them.
void find_padding(const Sample& sample, const Declared& declared, Layout& layout) {
  auto& dialect = layout.reader.dialect;
  auto marks = dialect;
  dialect.trim_leading = dialect.trim_trailing = declared.trims.value_or(false);
  if (declared.trims || layout.width < 2 || dialect.delimiter == " " ||
      dialect.has_backslash_escapes) {
    return;
  }
  if (sample.text.find(dialect.delimiter + ' ') == std::string::npos) return;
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
  if (!layout.header.empty() && !pads_values &&
      layout.header.back().text.find(dialect.delimiter + ' ') == std::string::npos) {
    return;
  }
  const size_t first = layout.skipped_rows - (!layout.header.empty() && !pads_values ? 1 : 0);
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
      if (at == 0) continue;
      ++separators;
      padded[0] += rest[0] == ' ' ? 1 : 0;
      padded[1] += text[at - 1] == ' ' ? 1 : 0;
    }
  }
  dialect.trim_leading = separators > 0 && padded[0] * 10 >= separators * 9;
  dialect.trim_trailing = dialect.trim_leading && padded[1] * 10 >= separators * 9;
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

void find_delimited_layout(const std::string& path, const Sample& sample, const Declared& declared,
                           const Expected& expected, Layout& layout) {
  auto& reader = layout.reader;
  const bool is_text = declared.format == Format::Text;
  reader.tidying.null_texts = declared.null_texts;
  reader.tidying.quotes_mark_text = declared.quotes_mark_text;
  // In the text format an empty field is an empty string, so a row of them is data.
  reader.empty_is_null = !is_text;
  reader.tidying.skips_blank_rows = !declared.keeps_all_rows && !is_text;
  if (declared.pads_rows) reader.missing_fields = Tolerance::Accept;

  const auto lines = sample.rows({.delimiter = std::string(no_delimiter)});
  const auto told = told_delimiter(lines);
  const size_t first = std::max<size_t>(declared.skipped_rows.value_or(0), told ? 1 : 0);
  if (lines.empty() && !sample.is_all) {
    throw Failure(printable(path) + ":1: the first line is too long",
                  "check the file's line ends; if the record is right, raise --max-record-size");
  }
  if (first >= lines.size() && !sample.is_all) {
    throw usage_failure(fmt::format("--skip takes up to {} rows of this file", lines.size() - 1),
                        "pipe it through tail -n +N into convoy load -");
  }
  if (sample.is_all && trim(sample.text).empty()) return;
  const auto trial = find_dialect(
      path, sample, first, declared.delimiter ? declared.delimiter : told, declared, expected);
  reader.dialect = trial.dialect;
  settle_backslashes(path, find_backslashes(sample.text, 1, reader.dialect), declared, reader);
  find_header(path, trial, first, declared, expected, layout);
  find_padding(sample, declared, layout);
  if (reader.dialect.merges_delimiters && !declared.keeps_all_rows) {
    layout.grid = Grid(trial.rows, layout.skipped_rows - layout.header.size(), layout.width);
  }
  // Whether quotes span lines is left to the whole file, unless that would change the skipped rows.
  const auto skipped =
      std::span(trial.rows).first(std::min<size_t>(layout.skipped_rows, trial.rows.size()));
  reader.dialect.quotes_span_lines |= std::ranges::all_of(skipped, &SampleRow::is_sound);
  if (declared.drops_surplus || (declared.pads_rows && reader.trailing_delimiters > 0)) {
    reader.trailing_delimiters = unlimited;
  }
  if (declared.pads_rows && layout.header.empty()) {
    layout.width = std::max(
        layout.width, declared.names.empty() ? expected.columns.size() : declared.names.size());
    for (size_t i = layout.skipped_rows; expected.columns.empty() && i < trial.rows.size(); ++i) {
      layout.width = std::max(layout.width, trial.rows[i].width());
    }
  }
  // Where every field is quoted, so are those of a blank row.
  if (const auto& quote = trial.dialect.open_quote;
      reader.tidying.skips_blank_rows && layout.width > 1 && !layout.header.empty() &&
      std::ranges::count(layout.header[0].are_quoted, false) == 0) {
    reader.tidying.skipped_records.push_back(
        join(std::vector(layout.width, quote + quote), trial.dialect.delimiter));
  }
}

void check_options_of_decoded(const std::string& path, const FileFormat& format,
                              const Declared& declared) {
  const bool is_typed = format.records == RecordFormat::Typed;
  const auto& json = declared.json;
  for (const auto& [option, is_given] : {std::pair{"encoding", !declared.charset.empty()},
                                         {"delimiter", declared.delimiter.has_value()},
                                         {"quote", declared.quote.has_value()},
                                         {"escape", declared.escape.has_value()},
                                         {"trim", declared.trims.has_value()},
                                         {"json-path", !json.path.empty()},
                                         {"flatten", json.flattens},
                                         {"json-column", !json.object_field.empty()},
                                         {"columns", is_typed && !declared.names.empty()},
                                         {"null", is_typed && !declared.null_texts.empty()},
                                         {"skip", is_typed && declared.skipped_rows},
                                         {"header", is_typed && declared.header_rows}}) {
    if (!is_given) continue;
    throw usage_failure(fmt::format("{} is {}, for which --{} has no meaning", printable(path),
                                    format.name, option));
  }
}

}  // namespace

std::string Layout::header_text() const {
  std::vector<std::string> texts;
  for (const auto& row : header) texts.push_back(row.text);
  return join(texts, "\n");
}

bool Layout::has_form_of(const Layout& other) const {
  const auto traits = [](const Layout& layout) {
    const auto& plan = layout.reader;
    const auto& dialect = plan.dialect;
    return std::tuple(plan.format, plan.file.name, plan.json.path, layout.skipped_rows,
                      layout.header.size(), plan.header.has_row_names, plan.trailing_delimiters,
                      dialect.delimiter, dialect.merges_delimiters, dialect.quoting,
                      dialect.open_quote, dialect.quote_escape, dialect.trim_leading,
                      dialect.trim_trailing, dialect.quotes_span_lines);
  };
  return traits(*this) == traits(other);
}

bool Layout::is_like(const Layout& other) const {
  return has_form_of(other) && width == other.width &&
         (reader.format != RecordFormat::Typed || names == other.names) &&
         reader.file.options == other.reader.file.options && header_text() == other.header_text() &&
         marked_charset == other.marked_charset && may_have_comments == other.may_have_comments &&
         reader.tidying.rejected_records == other.reader.tidying.rejected_records;
}

Layout find_layout(const std::string& path, const Declared& declared, const Expected& expected) {
  const auto sample = read_sample(path, declared);
  Layout layout{.reader = declared.reader(),
                .marked_charset = sample.marked_charset == "UTF-8" ? "" : sample.marked_charset};
  layout.reader.file = sample.file;
  if (const auto* format = file_format_named(sample.file.name)) {
    check_options_of_decoded(path, *format, declared);
    layout.reader.format = format->records;
    if (format->records == RecordFormat::Typed) return layout;
    auto told = declared;
    const auto dialect = decoded_dialect();
    std::tie(told.delimiter, told.quote, told.escape, told.trims) =
        std::tuple(dialect.delimiter, dialect.open_quote, "", false);
    told.has_row_names = false;
    told.quotes_mark_text = true;
    find_delimited_layout(path, sample, told, expected, layout);
    return layout;
  }
  if (sample.text.starts_with("```")) layout.reader.tidying.skipped_records = {"```"};
  if (find_json_layout(path, sample, declared, expected, layout)) {
    if (declared.names.empty() && declared.null_texts.empty()) return layout;
    throw usage_failure(
        printable(path) + " is JSON, for which --columns and --null have no meaning",
        "--rename and --ignore work on its keys");
  }
  const auto& json = declared.json;
  if ((json.flattens || !json.path.empty() || !json.object_field.empty()) &&
      !trim(sample.text).empty()) {
    throw usage_failure(
        printable(path) +
        " is not JSON, so --json-path, --flatten and --json-column have no meaning");
  }
  find_delimited_layout(path, sample, declared, expected, layout);
  return layout;
}

}  // namespace convoy::sniff
