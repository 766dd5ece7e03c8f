#pragma once

#include <string>

#include "common/formats/file_format.h"
#include "common/pg/connection.h"
#include "coordinator/script/syntax.h"

namespace convoy::one_line {

constexpr std::string_view export_operator = "$EXPORT";

struct ExportRequest {
  struct Column {
    std::string name;
    TypeKind kind;
  };

  std::string source;  // A table's name, or a query.
  std::string path;
  bool writes_json = false;
  const FileFormat* file_format = nullptr;
  Dialect dialect{.delimiter = ",", .quoting = Quoting::Optional};
  bool has_header = true;
  bool is_for_spreadsheet = false;
  std::string charset;
  std::vector<Column> json_columns;  // Empty if they are not known.

  // Sets the path, and the format that its ending asks for. Throws Failure.
  void aim_at(std::string file);
  void describe_json_columns(pg::Connection& session);
};

// `source` if it is a query, and else one for all of that table.
std::string query_of(const std::string& source);
// Its logon comes from the Source variables. Throws Failure.
script::Job export_job(const ExportRequest& request);

}  // namespace convoy::one_line
