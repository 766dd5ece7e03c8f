#include <fmt/core.h>

#include <algorithm>

#include "common/formats/names.h"
#include "common/formats/spelling.h"
#include "common/pg/quote.h"
#include "coordinator/compose/load/load.h"
#include "coordinator/compose/script_text.h"

namespace convoy::compose {
namespace {

using Names = std::vector<std::string>;

constexpr uint64_t hopeless_percent = 90;

// Two for each column: its field, and later the one that tells whether it is given. Then `spare`
// more, for fields that are left out.
Names field_names(const LoadPlan& plan, size_t spare = 0) {
  Names names;
  for (const auto& column : plan.columns) names.push_back(column.name);
  for (const auto& column : plan.columns) names.push_back(column.name + " given");
  for (size_t i = 0; i < spare; ++i) names.push_back(fmt::format("unused{}", i + 1));
  return tidy_names(names);
}

std::string bare_if_plain(const std::string& name) {
  return std::ranges::all_of(name, is_ascii) ? name : pg::quote_name(name);
}

// On as many lines as it takes.
std::string wrapped(const Names& items, std::string_view separator = ",") {
  std::string text;
  for (size_t i = 0, line_start = 0; i < items.size(); ++i) {
    if (i > 0 && text.size() + items[i].size() - line_start > 70) {
      line_start = text.append(separator).append("\n        ").size();
    } else if (i > 0) {
      text.append(separator).append(" ");
    }
    text += items[i];
  }
  return text;
}

std::string dml_of(const LoadPlan& plan, Mode mode) {
  const auto fields = field_names(plan);
  Names columns;
  Names values;
  Names matches;
  Names changes;
  for (const size_t i : plan.filled) {
    const auto& column = plan.columns[i];
    const auto value_or = [&](const std::string& otherwise) {
      auto field = ':' + bare_if_plain(fields[i]);
      if (std::ranges::count(plan.optional, i) == 0 || is_one_of(otherwise, {"", "NULL"})) {
        return field;
      }
      return fmt::format("CASE WHEN :{} = 't' THEN CAST({} AS {}) ELSE {} END",
                         bare_if_plain(fields[plan.columns.size() + i]), field, column.type.name,
                         otherwise);
    };
    const auto& name = columns.emplace_back(pg::quote_name(column.name));
    values.push_back(value_or(column.default_sql));
    const bool is_key = std::ranges::count(plan.key, i) > 0;
    (is_key ? matches : changes).push_back(name + " = " + value_or(is_key ? "" : name));
  }
  const auto table = sql_name(plan.table);
  const auto where = wrapped(matches, " AND");
  const auto insert = string_of(fmt::format("INSERT INTO {} ({})\n      VALUES ({});", table,
                                            wrapped(columns), wrapped(values)));
  const auto update = string_of(fmt::format("UPDATE {} SET {}\n      WHERE {};", table,
                                            wrapped(changes.empty() ? matches : changes), where));
  switch (mode) {
    case Mode::Upsert:
      return fmt::format("({},\n      {})\n    INSERT FOR MISSING UPDATE ROWS", update, insert);
    case Mode::Update: return '(' + update + ')';
    case Mode::Delete:
      return '(' + string_of(fmt::format("DELETE FROM {} WHERE {};", table, where)) + ')';
    default: return '(' + insert + ')';
  }
}

std::string consumer_of(const LoadRequest& request) {
  const bool replaces = request.mode == Mode::Replace;
  const bool inserts = replaces || request.mode == Mode::Append;
  OperatorText consumer(inserts ? "$LOAD" : "$UPDATE");
  if (inserts) {
    consumer.set("ExistingRows", !replaces              ? "Keep"
                                 : request.allows_empty ? "ReplaceEvenWithNone"
                                                        : "Replace");
  }
  if (request.max_errors || replaces) {
    consumer.set_count("ErrorLimit", request.max_errors.value_or(0) + 1);
    consumer.set("ErrorLimitCountsAll", "Yes");
  } else {
    consumer.set_count("ErrorPercent", hopeless_percent);
  }
  return consumer.str();
}

void set_json(OperatorText& producer, const JsonPlan& json) {
  producer.set("Format", json.path.empty() ? "JSONLines" : "JSON");
  if (!json.path.empty() && json.path != ".") producer.set("JSONPath", json.path);
  if (json.flattens) producer.set("JSONFlatten", "Yes");
  if (!json.object_field.empty()) return producer.set("JSONObjectField", json.object_field);
  producer.set_list("JSONKeys", json.keys);
  producer.set("JSONCheckKeys", "Yes");
}

void set_delimited(OperatorText& producer, const ReaderPlan& reader) {
  producer.set_dialect(reader.dialect);
  if (!reader.empty_is_null) producer.set("NullColumns", "No");
  const auto& header = reader.header;
  producer.set_list("HeaderNames", header.names);
  if (!header.names.empty() && header.rows > 1) producer.set_count("HeaderRows", header.rows);
  if (!header.names.empty() && header.has_row_names) producer.set("RowNames", "Yes");
  if (const uint64_t count = reader.trailing_delimiters; count > 0) {
    producer.set("TrailingDelimiters", count == unlimited ? "Any" : std::to_string(count));
  }
  if (reader.missing_fields == Tolerance::Accept) {
    producer.set("AcceptMissingColumns", "YesWithoutLog");
  }
}

std::string producer_of(const Feed& feed, const ReaderPlan& reader, const std::string& schema,
                        const sniff::Declared& declared) {
  OperatorText producer(fmt::format("$FILE_READER({})", schema));
  Names paths;
  for (const auto& name : feed.group.paths) paths.push_back(declared.path_to_open(name));
  const bool has_copies = paths != feed.group.paths;
  std::ranges::replace(paths, std::string("/dev/stdin"), std::string("-"));
  if (!feed.pattern.empty()) paths = {feed.pattern};
  producer.set_list("FileName", paths);
  if (has_copies) producer.set_list("PipeLabel", feed.group.paths);
  if (feed.pattern.find_first_of("[\\") != std::string::npos) producer.set("ShellPattern", "Yes");
  if (feed.pattern.empty() && paths.size() == 1 &&
      paths[0].find_first_of("*?") != std::string::npos) {
    producer.set("EnableScan", "No");
  }
  if (reader.format == RecordFormat::JsonLines) {
    set_json(producer, reader.json);
  } else {
    set_delimited(producer, reader);
  }
  producer.set_list("IgnoreNames", reader.ignored_names);
  if (const uint64_t rows = feed.group.layout.skipped_rows; rows > 0) {
    producer.set_count("SkipRows", rows);
    producer.set("SkipRowsEveryFile", "Yes");
  }
  const auto& tidying = reader.tidying;
  Names spellings;
  for (const auto& [field, notation] : tidying.spellings) {
    spellings.push_back(fmt::format("{}={}", field, name_of(notation)));
  }
  producer.set_list("Spellings", spellings);
  producer.set_list("NullText", tidying.null_texts);
  if (tidying.skips_blank_rows) producer.set("SkipBlankRows", "Yes");
  if (tidying.skips_comments) producer.set("SkipComments", "Yes");
  producer.set_list("SkipRecords", tidying.skipped_records);
  producer.set_list("RejectRecords", tidying.rejected_records);
  if (tidying.skips_headers) producer.set("SkipRepeatedHeaders", "Yes");
  if (!tidying.totals_label.empty()) producer.set("TotalsLabel", tidying.totals_label);
  producer.set("RejectMalformed", "Yes");
  if (reader.max_record_bytes != ReaderPlan().max_record_bytes) {
    producer.set_count("MaxRecordSize", reader.max_record_bytes);
  }
  return producer.str();
}

}  // namespace

ReaderPlan reader_of(const LoadPlan& plan, const Feed& feed) {
  auto reader = feed.group.layout.reader;
  const bool is_json = reader.format == RecordFormat::JsonLines;
  const auto names = field_names(plan, feed.names.size());
  reader.ignored_names = feed.other_names;
  for (size_t i = 0; i < feed.names.size(); ++i) {
    const auto column = feed.columns[i];
    if (!column && !feed.names[i].empty() && (is_json || !reader.header.names.empty())) {
      reader.ignored_names.push_back(feed.names[i]);
    }
    if (is_json && !column) continue;
    auto& field = reader.fields.emplace_back(
        SchemaField{names[column.value_or(plan.columns.size() * 2 + i)]});
    if (feed.notations[i].spelling != Spelling::Plain) {
      reader.tidying.spellings.push_back({field.name, feed.notations[i]});
    }
    if (!is_json) continue;
    if (!reader.json.object_field.empty()) reader.json.object_field = field.name;
    reader.json.keys.push_back(feed.names[i]);
    if (is_one_of(plan.columns[column.value_or(0)].type.name, {"json", "jsonb"})) {
      field.layout.name = "JSON";
    }
  }
  for (size_t i = 0; is_json && i < feed.names.size(); ++i) {
    if (std::ranges::count(plan.optional, feed.columns[i]) == 0) continue;
    const auto& name = names[plan.columns.size() + feed.columns[i].value_or(0)];
    reader.fields.push_back({name});
    reader.json.keys.push_back(feed.names[i]);
    reader.tidying.spellings.push_back({name, {Spelling::JsonPresence}});
  }
  return reader;
}

std::string create_table_sql(const LoadPlan& plan) {
  Names parts;
  Names key;
  for (const auto& column : plan.columns) {
    parts.push_back(pg::quote_name(column.name) + ' ' + column.type.name);
  }
  for (const size_t i : plan.key) key.push_back(plan.columns[i].name);
  if (!key.empty()) parts.push_back(fmt::format("PRIMARY KEY ({})", pg::quote_names(key)));
  auto sql =
      fmt::format("CREATE TABLE {} (\n      {});", sql_name(plan.table), join(parts, ",\n      "));
  for (const auto& column : plan.columns) {
    if (column.comment.empty()) continue;
    sql += fmt::format("\n      COMMENT ON COLUMN {}.{} IS {};", sql_name(plan.table),
                       pg::quote_name(column.name), pg::quote_literal(column.comment));
  }
  return sql;
}

std::string load_script(const LoadPlan& plan, const LoadRequest& request) {
  const auto fields = field_names(plan);
  std::string body;
  Names lines{"APPLY " + dml_of(plan, request.mode), "TO " + consumer_of(request)};
  for (const auto& feed : plan.feeds) {
    const bool is_first = &feed == plan.feeds.data();
    const auto schema =
        is_first ? "input_record" : fmt::format("input_record{}", &feed - plan.feeds.data() + 1);
    const auto reader = reader_of(plan, feed);
    Names selected;
    for (const size_t i : plan.filled) selected.push_back(pg::quote_name(fields[i]));
    for (const size_t i : plan.optional) {
      selected.push_back((reader.format == RecordFormat::JsonLines ? "" : "'t' AS ") +
                         pg::quote_name(fields[plan.columns.size() + i]));
    }
    Names declarations;
    for (const auto& field : reader.fields) {
      declarations.push_back(bare_if_plain(field.name) + ' ' + field.layout.name);
    }
    body += fmt::format("  DEFINE SCHEMA {} ({});\n\n", schema, wrapped(declarations));
    lines.push_back(fmt::format("{}SELECT {} FROM {}", is_first ? "" : "UNION ALL ",
                                plan.feeds.size() == 1 ? "*" : wrapped(selected),
                                producer_of(feed, reader, schema, request.declared)));
  }
  if (plan.creates) {
    body += step_text("create_table",
                      {"APPLY (" + string_of(create_table_sql(plan)) + ')', "TO OPERATOR ($DDL)"}) +
            '\n';
  }
  return job_text("convoy_load", plan.charset,
                  std::string(postgres_dialect) + body + step_text("load_rows", lines));
}

}  // namespace convoy::compose
