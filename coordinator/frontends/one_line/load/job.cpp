#include <fmt/core.h>

#include <algorithm>

#include "common/convert/spelling.h"
#include "common/formats/names.h"
#include "common/pg/quote.h"
#include "coordinator/frontends/one_line/job_parts.h"
#include "coordinator/frontends/one_line/load/load.h"
#include "coordinator/frontends/one_line/table_names.h"
#include "coordinator/script/print.h"

namespace convoy::one_line {
namespace {

using Names = std::vector<std::string>;
using script::own_text;
using script::wrapped;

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

// A resumed job compares the text of these statements, blanks included, with that of its first run.
script::Group dml_of(const LoadPlan& plan, Mode mode) {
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
  const script::Statement insert{own_text(fmt::format("INSERT INTO {} ({})\n      VALUES ({});",
                                                      table, wrapped(columns), wrapped(values)))};
  const script::Statement update{
      own_text(fmt::format("UPDATE {} SET {}\n      WHERE {};", table,
                           wrapped(changes.empty() ? matches : changes), where))};
  switch (mode) {
    case Mode::Upsert:
      return {.statements = {update, insert}, .options = {{own_text("INSERT FOR MISSING UPDATE")}}};
    case Mode::Update: return {.statements = {update}};
    case Mode::Delete:
      return {.statements = {{own_text(fmt::format("DELETE FROM {} WHERE {};", table, where))}}};
    default: return {.statements = {insert}};
  }
}

script::Reference consumer_of(const LoadRequest& request) {
  const bool replaces = request.mode == Mode::Replace;
  const bool inserts = replaces || request.mode == Mode::Append;
  script::Reference consumer{own_text(inserts ? "$LOAD" : "$UPDATE")};
  if (inserts) {
    set_text(consumer, "ExistingRows",
             !replaces              ? "Keep"
             : request.allows_empty ? "ReplaceEvenWithNone"
                                    : "Replace");
  }
  if (request.max_errors || replaces) {
    set_count(consumer, "ErrorLimit", request.max_errors.value_or(0) + 1, "--max-errors");
    set_text(consumer, "ErrorLimitCountsAll", "Yes");
  } else {
    set_count(consumer, "ErrorPercent", hopeless_percent);
  }
  return consumer;
}

void set_json(script::Reference& producer, const ReaderPlan& reader) {
  const auto& json = reader.json;
  set_text(producer, "Format", json.path.empty() ? "JSONLines" : "JSON");
  if (!json.path.empty() && json.path != ".") {
    set_text(producer, "JSONPath", json.path, "--json-path");
  }
  if (json.flattens) set_text(producer, "JSONFlatten", "Yes");
  if (!json.object_field.empty()) return set_text(producer, "JSONObjectField", json.object_field);
  set_list(producer, "JSONKeys", reader.keys);
  set_text(producer, "JSONCheckKeys", "Yes");
}

void set_delimited(script::Reference& producer, const ReaderPlan& reader) {
  if (reader.file.name.empty()) set_dialect(producer, reader.dialect);
  if (!reader.empty_is_null) set_text(producer, "NullColumns", "No");
  const auto& header = reader.header;
  set_list(producer, "HeaderNames", header.names);
  if (!header.names.empty() && header.rows > 1) {
    set_count(producer, "HeaderRows", header.rows, "--header");
  }
  if (!header.names.empty() && header.has_row_names) set_text(producer, "RowNames", "Yes");
  if (const uint64_t count = reader.trailing_delimiters; count > 0) {
    set_text(producer, "TrailingDelimiters", count == unlimited ? "Any" : std::to_string(count));
  }
  if (reader.missing_fields == Tolerance::Accept) {
    set_text(producer, "AcceptMissingColumns", "YesWithoutLog");
  }
}

script::Reference producer_of(const Feed& feed, const ReaderPlan& reader, const std::string& schema,
                              const sniff::Declared& declared) {
  script::Reference producer{own_text("$FILE_READER"),
                             {script::Schema::Kind::Named, own_text(schema)}};
  Names paths;
  for (const auto& name : feed.group.paths) paths.push_back(declared.path_to_open(name));
  const bool has_copies = paths != feed.group.paths;
  std::ranges::replace(paths, std::string("/dev/stdin"), std::string("-"));
  for (auto& path : paths) {
    if (declared.full_names.contains(path)) path = declared.full_names.at(path);
  }
  if (!feed.pattern.empty()) paths = {feed.pattern};
  set_list(producer, "FileName", paths);
  if (has_copies) set_list(producer, "PipeLabel", feed.group.paths);
  if (feed.pattern.find_first_of("[\\") != std::string::npos) {
    set_text(producer, "ShellPattern", "Yes");
  }
  if (feed.pattern.empty() && paths.size() == 1 &&
      paths[0].find_first_of("*?") != std::string::npos) {
    set_text(producer, "EnableScan", "No");
  }
  if (reader.format == RecordFormat::JsonLines) {
    set_json(producer, reader);
  } else if (reader.format == RecordFormat::Typed) {
    set_list(producer, "ColumnNames", reader.keys);
  } else {
    set_delimited(producer, reader);
  }
  if (!reader.file.name.empty()) set_text(producer, "Format", reader.file.name);
  for (const auto& [attribute, value] : reader.file.options) set_text(producer, attribute, value);
  set_list(producer, "IgnoreNames", reader.ignored_names);
  if (const uint64_t rows = feed.group.layout.skipped_rows; rows > 0) {
    set_count(producer, "SkipRows", rows);
    set_text(producer, "SkipRowsEveryFile", "Yes");
  }
  const auto& tidying = reader.tidying;
  Names spellings;
  for (const auto& [field, notation] : tidying.spellings) {
    spellings.push_back(fmt::format("{}={}", field, name_of(notation)));
  }
  set_list(producer, "Spellings", spellings);
  set_list(producer, "NullText", tidying.null_texts, "--null");
  if (tidying.skips_blank_rows) set_text(producer, "SkipBlankRows", "Yes");
  if (tidying.quotes_mark_text && reader.file.name.empty()) set_text(producer, "TypedCells", "Yes");
  if (tidying.skips_comments) set_text(producer, "SkipComments", "Yes");
  set_list(producer, "SkipRecords", tidying.skipped_records);
  set_list(producer, "RejectRecords", tidying.rejected_records);
  if (tidying.skips_headers) set_text(producer, "SkipRepeatedHeaders", "Yes");
  if (!tidying.totals_label.empty()) set_text(producer, "TotalsLabel", tidying.totals_label);
  if (reader.format != RecordFormat::Typed) set_text(producer, "RejectMalformed", "Yes");
  if (reader.max_record_bytes != ReaderPlan().max_record_bytes) {
    set_count(producer, "MaxRecordSize", reader.max_record_bytes, "--max-record-size");
  }
  return producer;
}

script::Schema schema_of(const ReaderPlan& reader) {
  script::Schema schema{script::Schema::Kind::Columns};
  for (const auto& field : reader.fields) {
    schema.columns.push_back({own_text(field.name), {field.layout.name}});
  }
  return schema;
}

// Puts the fields of differently laid out files into one order. A delimited file gives every value.
std::vector<script::SelectItem> select_list(const LoadPlan& plan, RecordFormat format) {
  using Kind = script::Expression::Kind;
  const auto fields = field_names(plan);
  std::vector<script::SelectItem> items;
  for (const size_t i : plan.filled) items.push_back({{Kind::Column, own_text(fields[i])}});
  for (const size_t i : plan.optional) {
    const auto is_given = own_text(fields[plan.columns.size() + i]);
    items.push_back(format == RecordFormat::JsonLines
                        ? script::SelectItem{{Kind::Column, is_given}}
                        : script::SelectItem{{Kind::String, own_text("t")}, is_given});
  }
  return items;
}

}  // namespace

ReaderPlan reader_of(const LoadPlan& plan, const Feed& feed) {
  auto reader = feed.group.layout.reader;
  const bool has_keys = has_named_fields(reader.format);
  const auto names = field_names(plan, feed.names.size());
  reader.ignored_names = feed.other_names;
  for (size_t i = 0; i < feed.names.size(); ++i) {
    const auto column = feed.columns[i];
    if (!column && !feed.names[i].empty() && (has_keys || !reader.header.names.empty())) {
      reader.ignored_names.push_back(feed.names[i]);
    }
    if (has_keys && !column) continue;
    auto& field = reader.fields.emplace_back(
        SchemaField{names[column.value_or(plan.columns.size() * 2 + i)]});
    if (feed.notations[i].spelling != Spelling::Plain) {
      reader.tidying.spellings.push_back({field.name, feed.notations[i]});
    }
    if (!has_keys) continue;
    if (!reader.json.object_field.empty()) reader.json.object_field = field.name;
    reader.keys.push_back(feed.names[i]);
    const auto& type = plan.columns[column.value_or(0)].type;
    if (is_one_of(type.name, {"json", "jsonb"})) field.layout.name = "JSON";
    if (type.kind == TypeKind::Bytea && reader.format == RecordFormat::Typed) {
      field.layout = {FieldKind::Blob, "BLOB"};
    }
  }
  for (size_t i = 0; has_keys && i < feed.names.size(); ++i) {
    if (std::ranges::count(plan.optional, feed.columns[i]) == 0) continue;
    const auto& name = names[plan.columns.size() + feed.columns[i].value_or(0)];
    reader.fields.push_back({name});
    reader.keys.push_back(feed.names[i]);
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

script::Job load_job(const LoadPlan& plan, const LoadRequest& request) {
  auto job = postgres_job("convoy_load", plan.charset);
  if (plan.creates) {
    const script::Group create{.statements = {{own_text(create_table_sql(plan))}}};
    job.steps.push_back(
        {.name = own_text("create_table"), .clauses = {script::apply(create, {own_text("$DDL")})}});
  }
  script::Step step{.name = own_text("load_rows"),
                    .clauses = {script::apply(dml_of(plan, request.mode), consumer_of(request))}};
  for (const auto& feed : plan.feeds) {
    const size_t number = step.queries.size() + 1;
    const auto schema = number == 1 ? "input_record" : fmt::format("input_record{}", number);
    const auto reader = reader_of(plan, feed);
    job.definitions.schemas.push_back({own_text(schema), schema_of(reader)});
    step.queries.push_back({.producer = producer_of(feed, reader, schema, request.declared)});
    if (plan.feeds.size() > 1) step.queries.back().items = select_list(plan, reader.format);
  }
  job.steps.push_back(std::move(step));
  return job;
}

}  // namespace convoy::one_line
