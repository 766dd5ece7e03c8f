#include "coordinator/frontends/one_line/export.h"

#include <fmt/core.h>

#include <filesystem>
#include <set>

#include "common/formats/output_names.h"
#include "common/pg/quote.h"
#include "common/types/plain_types.h"
#include "coordinator/catalog/execute.h"
#include "coordinator/frontends/one_line/job_parts.h"
#include "coordinator/frontends/one_line/table_names.h"
#include "coordinator/plan/values/within.h"
#include "coordinator/sql/parse/statement.h"

namespace convoy::one_line {
namespace {

using script::own_text;

constexpr std::string_view formats_hint =
    "it writes Parquet, Arrow, .xlsx, and CSV or JSON Lines, the last two also as .gz, .zst or "
    ".zip; - writes to a pipe";

bool is_query(std::string_view source) {
  source = trim(source);
  const size_t end = source.find_first_of(" \t\r\n*(");
  return source.starts_with('(') || source.starts_with("--") || source.starts_with("/*") ||
         (end != std::string_view::npos &&
          is_one_of(source.substr(0, end),
                    {"SELECT", "SEL", "WITH", "TABLE", "VALUES", "LOCKING", "LOCK"}));
}

// In parentheses, and without its last semicolon.
script::Text as_subquery(script::Text query) {
  plan::within(query, [&] {
    if (sql::parse_statements(query.value, {.is_postgres = true}).size() != 1) {
      throw usage_failure("JSON Lines are written from one query");
    }
    if (const auto nodes = sql::tokenize(query.value); nodes.back().is(";")) {
      query.value.resize(nodes.back().byte_offset);
    }
  });
  auto subquery = own_text("(");
  subquery.append(query);
  subquery.append(own_text("\n)"));
  return subquery;
}

script::Text from_item(const ExportRequest& request) {
  return is_query(request.source) ? as_subquery(script::given_sql("the query", request.source))
                                  : own_text(sql_name(table_named(request.source)));
}

// The server writes each object, whatever the columns are. Outside strings, where it escapes them,
// line ends are only blanks. Stored runs know every JSON export by this text, so it must not
// change.
script::Text objects_query(const ExportRequest& request) {
  auto query =
      own_text("SELECT translate(row_to_json(exported.*)::text, chr(10) || chr(13), '  ') FROM ");
  query.append(from_item(request));
  query.append(own_text(" AS exported"));
  return query;
}

script::Text plain_query(const ExportRequest& request) {
  return is_query(request.source) ? script::given_sql("the query", request.source)
                                  : own_text(query_of(request.source));
}

// Workers write the objects, which is several times faster. The server spells only the values of
// types that they do not know, such as arrays.
script::Text members_query(const ExportRequest& request) {
  const auto& columns = request.json_columns;
  if (std::ranges::count(columns, TypeKind::Other, &ExportRequest::Column::kind) == 0) {
    return plain_query(request);
  }
  std::vector<std::string> items;
  for (const auto& [name, kind] : columns) {
    const auto quoted = pg::quote_name(name);
    items.push_back(kind == TypeKind::Other ? fmt::format("to_json({0}) AS {0}", quoted) : quoted);
  }
  auto query = own_text(fmt::format("SELECT {} FROM ", join(items)));
  query.append(from_item(request));
  query.append(own_text(" AS exported"));
  return query;
}

script::Text select_of(const ExportRequest& request) {
  if (!request.writes_json) return plain_query(request);
  return request.json_columns.empty() ? objects_query(request) : members_query(request);
}

}  // namespace

void ExportRequest::aim_at(std::string file) {
  path = std::move(file);
  const auto ending =
      lower(std::filesystem::path(without_compression_ending(path)).extension().string());
  if (names_unwritable_format(path)) {
    throw usage_failure(printable(path) + ": convoy export cannot write bzip2, xz or tar files",
                        std::string(formats_hint));
  }
  if (is_one_of(ending, {".lz4", ".7z", ".xls"})) {
    throw usage_failure(fmt::format("convoy export cannot write {} files", ending),
                        std::string(formats_hint));
  }
  writes_json = is_one_of(ending, {".jsonl", ".ndjson", ".json"});
  file_format = file_format_of_path(path);
  if (ending == ".tsv") dialect.delimiter = "\t";
}

void ExportRequest::describe_json_columns(pg::Connection& session) {
  const auto query = fmt::format("SELECT * FROM {} AS exported", from_item(*this).value);
  pg::Description description;
  try {
    // As the job will, since that decides which table a name means.
    const auto statement = sql::parse_statements(query, {.is_postgres = true}).at(0);
    description = session.describe(
        catalog::compile_query(session, statement, catalog::Reader::OtherSessions).sql, {});
  } catch (const Failure&) {
    // The job runs into the same error, and can tell where in the query it is.
    return;
  }
  const auto& names = description.column_names;
  std::set<std::string> distinct;
  for (const auto& name : names) distinct.insert(lower(name));
  // Columns that share a name cannot be asked for by it.
  if (distinct.size() < names.size()) return;
  for (size_t i = 0; i < names.size(); ++i) {
    json_columns.push_back({names[i], kind_of(description.columns[i])});
  }
}

std::string query_of(const std::string& source) {
  return is_query(source) ? source : "SELECT * FROM " + sql_name(table_named(source));
}

script::Job export_job(const ExportRequest& request) {
  script::Reference writer{own_text("$FILE_WRITER")};
  set_text(writer, "FileName", request.path);
  if (request.file_format != nullptr) {
    set_text(writer, "Format", std::string(request.file_format->name));
    if (request.has_header) set_text(writer, "WriteHeader", "Yes");
  } else if (!request.json_columns.empty()) {
    set_text(writer, "Format", "JSONLines");
  } else if (request.writes_json) {
    // No JSON text has a control character, so the one field is written as it is.
    set_dialect(writer, {.delimiter = "\x1F"});
  } else {
    set_dialect(writer, request.dialect);
    if (request.has_header) set_text(writer, "WriteHeader", "Yes");
    if (request.is_for_spreadsheet) set_text(writer, "ForSpreadsheet", "Yes", "--excel");
  }
  script::Reference reader{own_text(std::string(export_operator))};
  script::set(reader, "SelectStmt", select_of(request));
  script::Query query{.producer = std::move(reader)};
  if (request.writes_json) query.known_as = objects_query(request).value;
  auto job = postgres_job("convoy_export", request.charset);
  job.steps.push_back({.name = own_text("export_rows"),
                       .clauses = {{.consumers = {std::move(writer)}}},
                       .queries = {std::move(query)}});
  return job;
}

}  // namespace convoy::one_line
