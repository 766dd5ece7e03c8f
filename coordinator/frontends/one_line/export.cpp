#include "coordinator/frontends/one_line/export.h"

#include <fmt/core.h>

#include <filesystem>

#include "common/formats/output_names.h"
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

// The server writes each object, with its own types and nesting. Outside strings, where it escapes
// them, line ends are only blanks. This text is in the fingerprint of each stored run, so a change
// to it needs a migration.
script::Text json_query(const script::Text& from) {
  auto query =
      own_text("SELECT translate(row_to_json(exported.*)::text, chr(10) || chr(13), '  ') FROM ");
  query.append(from);
  query.append(own_text(" AS exported"));
  return query;
}

script::Text select_of(const ExportRequest& request) {
  if (is_query(request.source)) {
    const auto query = script::given_sql("the query", request.source);
    return request.writes_json ? json_query(as_subquery(query)) : query;
  }
  return request.writes_json ? json_query(own_text(sql_name(table_named(request.source))))
                             : own_text(query_of(request.source));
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

std::string query_of(const std::string& source) {
  return is_query(source) ? source : "SELECT * FROM " + sql_name(table_named(source));
}

script::Job export_job(const ExportRequest& request) {
  script::Reference writer{own_text("$FILE_WRITER")};
  set_text(writer, "FileName", request.path);
  if (request.file_format != nullptr) {
    set_text(writer, "Format", std::string(request.file_format->name));
    if (request.has_header) set_text(writer, "WriteHeader", "Yes");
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
  auto job = postgres_job("convoy_export", request.charset);
  job.steps.push_back({.name = own_text("export_rows"),
                       .clauses = {{.consumers = {std::move(writer)}}},
                       .queries = {{.producer = std::move(reader)}}});
  return job;
}

}  // namespace convoy::one_line
