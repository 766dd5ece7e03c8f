#include <fmt/core.h>

#include <algorithm>

#include "common/formats/spelling.h"
#include "coordinator/compose/load.h"
#include "coordinator/log/console.h"
#include "worker/formats/record_reader.h"
#include "worker/formats/splitter.h"

namespace convoy::compose {
namespace {

using Sign = survey::Evidence::Sign;
using Lines = std::vector<std::string>;

std::string separator_of(const Dialect& dialect) {
  if (dialect.delimiter == survey::no_delimiter) return "one column";
  return fmt::format("separated by {}{}",
                     dialect.delimiter == "\t" ? "tabs" : '"' + printable(dialect.delimiter) + '"',
                     dialect.trim_leading ? ", with blanks trimmed" : "");
}

std::string headline_of(const survey::Group& group) {
  const auto& [paths, layout, findings] = group;
  const auto& reader = layout.reader;
  Lines parts{log::counted(findings.records, "row")};
  if (reader.format == RecordFormat::JsonLines) {
    parts.emplace_back("JSON Lines");
  } else if (findings.records > 0 || layout.header) {
    parts.push_back(separator_of(reader.dialect));
    if (!reader.dialect.quote_escape.empty()) {
      parts.push_back("quotes escaped by " + reader.dialect.quote_escape);
    }
    parts.push_back(layout.header ? fmt::format("header on line {}", layout.header->line)
                                  : "no header");
  }
  parts.push_back(reader.charset.empty() ? "UTF-8" : reader.charset);
  return fmt::format(
      "{}{}: {}", printable(paths[0]),
      paths.size() == 1 ? "" : " and " + log::counted(std::ssize(paths) - 1, "more file"),
      join(parts));
}

void describe_rows(const survey::Group& group, Lines& lines) {
  const auto& [paths, layout, findings] = group;
  for (const auto& title : layout.titles) {
    lines.push_back(
        fmt::format("  skipped as a title: line {}, {}", title.line, show_value(title.text)));
  }
  if (layout.is_header_unsure) {
    lines.emplace_back(layout.header ? "  if that line is data and no header, add --header no"
                                     : "  if the first row is a header, add --header yes");
  }
  for (const auto& [count, noun] : {std::pair{findings.blank_rows, "blank row"},
                                    {findings.repeated_headers, "repeated header"}}) {
    if (count > 0) {
      lines.push_back(
          fmt::format("  skipped: {} (--keep-all-rows loads them)", log::counted(count, noun)));
    }
  }
  for (const auto& record : layout.reader.tidying.rejected_records) {
    lines.push_back(fmt::format("  rejected as totals or units: {} (--keep-all-rows loads it)",
                                show_value(record)));
  }
}

void describe_fields(const LoadPlan& plan, const Feed& feed, Lines& lines) {
  Lines left_out;
  for (size_t i = 0; i < feed.names.size(); ++i) {
    const auto spelling = feed.spellings[i];
    const auto& seen = feed.group.findings.fields[i];
    if (const auto column = feed.columns[i]; column && spelling != Spelling::Plain) {
      const bool needs_order =
          seen[Sign::DayFirstOnly] + seen[Sign::MonthFirstOnly] + seen[Sign::OpenOrder] > 0;
      lines.push_back(
          fmt::format("  column {}: read as {}", plan.columns[*column].name,
                      spelling == Spelling::DayFirst && !needs_order && seen[Sign::FancyDate] > 0
                          ? "dates like " + seen.example(Sign::FancyDate).value
                          : std::string(name_of(spelling))));
    } else if (column && plan.creates && plan.columns[*column].type.kind == TypeKind::Text &&
               seen[Sign::Misfit] > 0) {
      const auto& [place, value] = seen.example(Sign::Misfit);
      lines.push_back(fmt::format("  column {}: text, because of {} at {} (see --null and --type)",
                                  plan.columns[*column].name, value, place));
    } else if (column && plan.creates && is_number(plan.columns[*column].type.kind) &&
               seen.are_all(Sign::Serial)) {
      lines.push_back(fmt::format(
          "  column {0}: numbers; if they are a spreadsheet's days, add --date-format {0}=serial",
          plan.columns[*column].name));
    } else if (column && seen[Sign::Misfit] > 0 &&
               is_one_of(seen.example(Sign::Misfit).value,
                         {"\"NULL\"", "\"NA\"", "\"n/a\"", "\"none\""})) {
      lines.push_back(fmt::format("  column {}: {} is rejected, unless --null says that it is NULL",
                                  plan.columns[*column].name, seen.example(Sign::Misfit).value));
    } else if (!column && !trim(feed.names[i]).empty() && feed.names[i] != "-") {
      left_out.push_back(show_value(feed.names[i]));
    } else if (!column && feed.names[i] != "-" && seen[Sign::Value] > 0) {
      left_out.push_back(fmt::format("field {}, which has no name", i + 1));
    }
  }
  if (left_out.empty()) return;
  lines.push_back(fmt::format("  left out, since {} has no such column to fill: {}",
                              plan.table.describe(), join(left_out)));
}

}  // namespace

Lines describe(const LoadPlan& plan, const LoadRequest& request) {
  Lines lines;
  for (const auto& feed : plan.feeds) {
    lines.push_back(headline_of(feed.group));
    describe_rows(feed.group, lines);
    describe_fields(plan, feed, lines);
  }
  Lines definitions;
  Lines lacking;
  for (size_t i = 0; i < plan.columns.size(); ++i) {
    definitions.push_back(plan.columns[i].name + ' ' + plan.columns[i].type.name);
    if (std::ranges::count(plan.filled, i) == 0) lacking.push_back(plan.columns[i].name);
  }
  const auto table = plan.table.describe();
  if (!lacking.empty() && request.mode != Mode::Delete) {
    lines.push_back(fmt::format("  not in the input, so left {}: {}",
                                request.mode == Mode::Update   ? "as they are"
                                : request.mode == Mode::Upsert ? "as they are, or to their defaults"
                                                               : "to their defaults",
                                join(lacking)));
  }
  Lines key;
  for (const size_t column : plan.key) key.push_back(plan.columns[column].name);
  if (plan.creates) {
    lines.push_back(fmt::format("New table {}: {}", table, join(definitions)));
  } else if (request.creates) {
    lines.push_back(fmt::format("{} exists already, and is loaded as it is", table));
  }
  if (!key.empty()) lines.push_back("Key: " + join(key));
  return lines;
}

Lines reading_options(const LoadPlan& plan, const Feed& feed, const survey::Declared& declared) {
  const auto& layout = feed.group.layout;
  const auto& reader = layout.reader;
  const auto& dialect = reader.dialect;
  Lines words;
  const auto add = [&](bool is_needed, const std::string& option, const std::string& value) {
    if (is_needed) words.insert(words.end(), {option, value});
  };
  add(!reader.charset.empty(), "--encoding", reader.charset);
  if (reader.format == RecordFormat::Delimited) {
    add(true, "--delimiter",
        dialect.delimiter == "\t"                   ? "tab"
        : dialect.delimiter == survey::no_delimiter ? "none"
                                                    : dialect.delimiter);
    add(true, "--header", layout.header ? "yes" : "no");
    add(dialect.quoting == Quoting::No || dialect.open_quote != "\"", "--quote",
        dialect.quoting == Quoting::No ? "none" : dialect.open_quote);
    add(!dialect.quote_escape.empty(), "--escape", dialect.quote_escape);
    add(true, "--trim", dialect.trim_leading ? "yes" : "no");
    for (const auto& text : reader.tidying.null_texts) add(true, "--null", text);
    add(declared.has_no_null_text && reader.tidying.null_texts.empty(), "--null", "empty");
  }
  for (size_t i = 0; i < feed.columns.size(); ++i) {
    const auto spelling = feed.spellings[i];
    if (!feed.columns[i] || spelling == Spelling::JsonArray) continue;
    const auto& column = plan.columns[feed.columns[i].value_or(0)];
    const auto& seen = feed.group.findings.fields[i];
    const bool is_numeric =
        spells_numbers(spelling) || (is_number(column.type.kind) && seen[Sign::OpenPoint] > 0);
    add(is_numeric, "--decimal-mark",
        column.name + (spelling == Spelling::DecimalComma ? "=," : "=."));
    add(!is_numeric && spelling != Spelling::Plain, "--date-format",
        fmt::format("{}={}", column.name, name_of(spelling)));
  }
  return words;
}

std::vector<Lines> preview(const LoadPlan& plan, size_t rows) {
  const auto& feed = plan.feeds.at(0);
  const auto reading = reader_of(plan, feed);
  std::vector<Lines> table(1);
  std::vector<size_t> shown;
  for (size_t i = 0, field = 0; i < feed.columns.size(); ++i) {
    if (const auto column = feed.columns[i]) {
      table[0].push_back(plan.columns[*column].name);
      shown.push_back(field);
    }
    if (feed.columns[i] || reading.format != RecordFormat::JsonLines) ++field;
  }
  Splitter splitter(reading,
                    {.path = feed.group.paths[0], .skip_records = feed.group.layout.skipped_rows});
  splitter.hold_all();
  Buffer bytes;
  const auto split = splitter.cut(bytes).split;
  const auto reader = make_reader(reading);
  reader->open(split, bytes.view());
  for (RecordReader::Record record; table.size() <= rows && reader->next(record);) {
    if (record.refusal || record.shape == RecordReader::Shape::Malformed) continue;
    auto& row = table.emplace_back();
    for (const size_t field : shown) {
      row.push_back(record.fields[field] ? printable(*record.fields[field]) : "NULL");
    }
  }
  return table;
}

}  // namespace convoy::compose
