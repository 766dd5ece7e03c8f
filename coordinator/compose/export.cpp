#include "coordinator/compose/export.h"

#include <fmt/core.h>

#include <filesystem>

#include "common/formats/output_names.h"
#include "coordinator/compose/script_text.h"
#include "coordinator/sql/parse/statement.h"

namespace convoy::compose {
namespace {

constexpr std::string_view formats_hint =
    "it writes CSV and JSON Lines, plain or as .gz, .zst or .zip; - writes to a pipe";

bool is_query(std::string_view source) {
  source = trim(source);
  const size_t end = source.find_first_of(" \t\r\n*(");
  return source.starts_with('(') || source.starts_with("--") || source.starts_with("/*") ||
         (end != std::string_view::npos &&
          is_one_of(source.substr(0, end),
                    {"SELECT", "SEL", "WITH", "TABLE", "VALUES", "LOCKING", "LOCK"}));
}

// The server writes each object, with its own types and nesting. Outside strings, where it escapes
// them, line ends are only blanks.
std::string json_query(const std::string& from) {
  return fmt::format(
      "SELECT translate(row_to_json(exported.*)::text, chr(10) || chr(13), '  ') FROM {} AS "
      "exported",
      from);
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
  if (is_one_of(ending, {".lz4", ".7z", ".xlsx", ".xls", ".parquet"})) {
    throw usage_failure(fmt::format("convoy export cannot write {} files", ending),
                        std::string(formats_hint));
  }
  writes_json = is_one_of(ending, {".jsonl", ".ndjson", ".json"});
  if (ending == ".tsv") dialect.delimiter = "\t";
}

std::string query_of(const std::string& source) {
  return is_query(source) ? source : "SELECT * FROM " + sql_name(table_named(source));
}

std::string export_script(const ExportRequest& request) {
  const auto table = is_query(request.source) ? "" : sql_name(table_named(request.source));
  auto query = query_of(request.source);
  OperatorText writer("$FILE_WRITER");
  writer.set("FileName", request.path);
  if (request.writes_json) {
    if (table.empty()) {
      const auto statements = sql::parse_statements(query, {.is_postgres = true});
      if (statements.size() != 1) throw usage_failure("JSON Lines are written from one query");
      if (const auto nodes = sql::tokenize(query); nodes.back().is(";")) {
        query.resize(nodes.back().byte_offset);
      }
    }
    query = json_query(table.empty() ? '(' + query + "\n)" : table);
    // No JSON text has a control character, so the one field is written as it is.
    writer.set_dialect({.delimiter = "\x1F"});
  } else {
    writer.set_dialect(request.dialect);
    if (request.has_header) writer.set("WriteHeader", "Yes");
    if (request.is_for_spreadsheet) writer.set("ForSpreadsheet", "Yes");
  }
  OperatorText reader{std::string(export_operator)};
  reader.set("SelectStmt", query);
  return job_text(
      "convoy_export", request.charset,
      std::string(postgres_dialect) +
          step_text("export_rows", {"APPLY TO " + writer.str(), "SELECT * FROM " + reader.str()}));
}

}  // namespace convoy::compose
