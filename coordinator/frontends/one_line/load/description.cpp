// What a one-line load has decided, for the console and for the report.
#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "common/convert/spelling.h"
#include "common/formats/file_format.h"
#include "common/formats/names.h"
#include "coordinator/frontends/one_line/load/checks.h"
#include "coordinator/log/console.h"
#include "coordinator/sniff/dialect.h"

namespace convoy::one_line {
namespace {

using Json = nlohmann::ordered_json;
using Sign = sniff::Evidence::Sign;
using Lines = std::vector<std::string>;

constexpr size_t most_titles_shown = 10;

std::string separator_of(const Dialect& dialect) {
  if (dialect.delimiter == sniff::no_delimiter) return "one column";
  return fmt::format("separated by {}{}",
                     dialect.merges_delimiters   ? "blanks"
                     : dialect.delimiter == "\t" ? "tabs"
                                                 : '"' + printable(dialect.delimiter) + '"',
                     dialect.trim_leading ? ", with blanks trimmed" : "");
}

std::string charset_of(const sniff::Layout& layout) {
  if (!layout.marked_charset.empty()) return layout.marked_charset;
  return layout.reader.charset.empty() ? "UTF-8" : layout.reader.charset;
}

std::string headline_of(const sniff::Group& group) {
  const auto& [paths, layout, findings, readings, key_sets] = group;
  const auto& dialect = layout.reader.dialect;
  const auto& json_path = layout.reader.json.path;
  const auto& file_format = layout.reader.file.name;
  Lines parts{log::counted(findings.records, "row")};
  if (layout.is_json()) {
    parts.push_back(json_path.empty()  ? "JSON Lines"
                    : json_path == "." ? "JSON"
                                       : "JSON at " + printable(json_path));
  } else if (layout.has_named_fields()) {
    parts.push_back(file_format);
  } else if (findings.records > 0 || !layout.header.empty()) {
    parts.push_back(file_format.empty() ? separator_of(dialect) : file_format);
    if (dialect.has_backslash_escapes) parts.emplace_back("with backslash escapes");
    if (dialect.quoting != Quoting::No && dialect.open_quote != "\"") {
      parts.push_back("quoted by " + dialect.open_quote);
    }
    if (!dialect.quote_escape.empty()) parts.push_back("quotes escaped by " + dialect.quote_escape);
    parts.push_back(layout.header.empty() ? "no header"
                    : layout.header.size() == 1
                        ? fmt::format("header on line {}", layout.header[0].line)
                        : fmt::format("header on lines {} to {}", layout.header[0].line,
                                      layout.header.back().line));
  }
  if (file_format.empty()) parts.push_back(charset_of(layout));
  return fmt::format(
      "{}{}: {}", printable(paths[0]),
      paths.size() == 1 ? "" : " and " + log::counted(std::ssize(paths) - 1, "more file"),
      join(parts));
}

void describe_rows(const sniff::Group& group, Lines& lines) {
  const auto& [paths, layout, findings, readings, key_sets] = group;
  const auto& reader = layout.reader;
  const auto add = [&](bool applies, const std::string& line) {
    if (applies) lines.push_back("  " + line);
  };
  const size_t shown = std::min(layout.titles.size(), most_titles_shown);
  for (size_t i = 0; i < shown; ++i) {
    add(true, fmt::format("skipped as a title: line {}, {}", layout.titles[i].line,
                          show_value(layout.titles[i].text)));
  }
  add(findings.skipped.titles > static_cast<int64_t>(shown),
      fmt::format("skipped in all: {} of titles, comments or marks",
                  log::counted(findings.skipped.titles, "line")));
  add(layout.is_header_unsure, "if the first row is a header, add --header yes");
  add(reader.header.has_row_names, "the header has no name for the first field");
  for (const auto& [count, noun] : {std::pair{findings.skipped.blank, "blank row"},
                                    {findings.skipped.repeated_headers, "repeated header"}}) {
    add(count > 0, fmt::format("skipped: {}", log::counted(count, noun)));
  }
  for (const auto& record : reader.tidying.rejected_records) {
    add(true, fmt::format("rejected as totals or units: {} (--keep-all-rows loads it)",
                          show_value(record)));
  }
  add(reader.trailing_delimiters > 0, "dropped: empty fields at the ends of rows");
  add(!reader.tidying.null_texts.empty(),
      "read as NULL: " + printable(join(reader.tidying.null_texts)));
  const auto advice = advice_on_malformed(findings);
  add(!advice.empty(),
      fmt::format("{} malformed; {}", log::counted(findings.malformed, "record"), advice));
}

std::string describe_notation(const Notation& notation, const sniff::Evidence& seen) {
  const bool shows_order = seen.orders().total() + seen.short_orders().total() > 0;
  if (notation.spelling == Spelling::DayFirst && !shows_order && seen[Sign::FancyDate] > 0) {
    return "dates like " + seen.example(Sign::FancyDate).value;
  }
  if (!takes_short_years(notation.spelling)) return name_of(notation);
  return fmt::format("{}, with years from {} to {} (see --last-year)", name_of(notation.spelling),
                     notation.last_year - 99, notation.last_year);
}

// Empty if there is nothing to say.
std::string remark_on(const catalog::Column& column, const Notation& notation,
                      const sniff::Evidence& seen, bool is_new) {
  if (notation.spelling != Spelling::Plain) return "read as " + describe_notation(notation, seen);
  const auto because_of = [&](Sign sign, std::string_view options) {
    return fmt::format("text, because of {} at {} (see {})", seen.example(sign).value,
                       seen.example(sign).place, options);
  };
  if (is_new && column.type.kind == TypeKind::Text) {
    if (seen[Sign::Conflict] > 0) {
      return because_of(Sign::Conflict, "--decimal-mark and --date-format");
    }
    if (seen[Sign::Misfit] > 0) return because_of(Sign::Misfit, "--null and --type");
    return seen.units().contains("%") ? "text, to keep its % (--percent makes it numbers)" : "";
  }
  if (is_new && is_number(column.type.kind) && seen.are_all(Sign::Serial)) {
    return fmt::format("numbers; if they are a spreadsheet's days, add --date-format {}=serial",
                       column.name);
  }
  if (seen[Sign::Misfit] == 0) return "";
  const auto& value = seen.example(Sign::Misfit).value;
  return sniff::cell_of(value.substr(1, value.size() - 2)) == sniff::Cell::Missing
             ? value + " is rejected, unless --null says that it is NULL"
             : "";
}

Lines left_out_of(const Feed& feed) {
  Lines names;
  const auto tidy = tidy_names(feed.names);
  for (size_t i = 0; i < feed.names.size(); ++i) {
    const bool is_named = !trim(feed.names[i]).empty();
    if (feed.columns[i] || feed.names[i] == "-" ||
        (!is_named && feed.group.findings.fields[i][Sign::Value] == 0)) {
      continue;
    }
    names.push_back(is_named ? feed.names[i] : tidy[i]);
  }
  return names;
}

Lines lacking_of(const LoadPlan& plan) {
  Lines names;
  for (size_t i = 0; i < plan.columns.size(); ++i) {
    if (!std::ranges::binary_search(plan.filled, i)) names.push_back(plan.columns[i].name);
  }
  return names;
}

void describe_fields(const LoadPlan& plan, const Feed& feed, Lines& lines) {
  for (size_t i = 0; i < feed.names.size(); ++i) {
    const auto place = feed.columns[i];
    if (!place) continue;
    const auto& column = plan.columns[*place];
    const auto remark =
        remark_on(column, feed.notations[i], feed.group.findings.fields[i], plan.creates);
    if (!remark.empty()) lines.push_back(fmt::format("  column {}: {}", column.name, remark));
  }
  auto left_out = left_out_of(feed);
  if (left_out.empty()) return;
  for (auto& name : left_out) name = show_value(name);
  lines.push_back(fmt::format("  left out, since {} has no such column to fill: {}",
                              plan.table.describe(), join(left_out)));
}

Json json_of(const LoadPlan& plan, const Feed& feed) {
  const auto& [paths, layout, findings, readings, key_sets] = feed.group;
  const auto& dialect = layout.reader.dialect;
  const auto& [titles, header, repeated_headers, blank] = findings.skipped;
  const auto* file_format = file_format_named(layout.reader.file.name);
  const bool is_delimited = file_format == nullptr && !layout.is_json();
  Json json{{"files", paths},
            {"format", file_format != nullptr ? file_format->endings[0]
                       : is_delimited         ? (dialect.has_backslash_escapes ? "text" : "csv")
                       : layout.reader.json.path.empty() ? "jsonl"
                                                         : "json"},
            {"encoding", charset_of(layout)},
            {"delimiter", !is_delimited ? Json() : Json(sniff::delimiter_name(dialect))},
            {"quote",
             !is_delimited || dialect.quoting == Quoting::No ? Json() : Json(dialect.open_quote)},
            {"header_line", layout.header.empty() ? Json() : Json(layout.header[0].line)},
            {"rows", findings.records},
            {"skipped_lines",
             {{"titles", titles},
              {"header", header},
              {"repeated_headers", repeated_headers},
              {"blank", blank}}},
            {"fields", Json::array()},
            {"left_out", left_out_of(feed)},
            {"not_in_input", lacking_of(plan)}};
  for (size_t i = 0; i < feed.names.size(); ++i) {
    const auto column = feed.columns[i];
    if (!column) continue;
    json["fields"].push_back({{"name", feed.names[i]},
                              {"column", plan.columns[*column].name},
                              {"type", plan.columns[*column].type.name},
                              {"read_as", name_of(feed.notations[i])}});
  }
  return json;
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
  for (const auto& column : plan.columns) {
    definitions.push_back(column.name + ' ' + column.type.name);
  }
  const auto lacking = lacking_of(plan);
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

std::string report_decisions(const LoadPlan& plan, const LoadRequest& request) {
  Json json{{"inputs", Json::array()}, {"decisions", Json::array()}};
  for (const auto& feed : plan.feeds) json["inputs"].push_back(json_of(plan, feed));
  for (const auto& line : describe(plan, request)) json["decisions"].push_back(trim(line));
  return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

}  // namespace convoy::one_line
