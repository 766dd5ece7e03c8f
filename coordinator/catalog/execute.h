#pragma once

#include "coordinator/catalog/names.h"
#include "coordinator/sql/bind/catalog.h"
#include "coordinator/sql/parse/statement.h"

namespace convoy::catalog {

class LiveCatalog;

// Who runs a query. Only this session has its instances of global temporary tables.
enum class Reader : bool { ThisSession, OtherSessions };

struct CompiledQuery {
  std::string sql;
  std::vector<sql::Column> columns;  // As the binder types them. None if it passes through.
  std::vector<sql::SummaryLine> summaries;
  bool is_document = false;  // Its rows are the lines of one text, as those of SHOW are.
};

struct Executed {
  int64_t rows = 0;  // That it has changed.
  // What a CALL, a HELP or a SHOW returns. Run them in the statement's own transaction.
  std::vector<CompiledQuery> answers;
};
// Compiles a statement against the catalog as it is now, and runs it. `known` may be what earlier
// statements have learnt, if no definition has changed since. Throws pg::Error, which may be an
// sql::BindError, or sql::Error.
Executed execute(pg::Connection& session, const sql::Statement& statement,
                 MissingSchema missing_schema, LiveCatalog* known = nullptr);

// A query of either dialect as PostgreSQL's SQL. These throw as `execute` does.
CompiledQuery compile_query(pg::Connection& session, const sql::Statement& query, Reader reader);
std::string query_sql(pg::Connection& session, const sql::Statement& query);

// Makes a schema the only one searched, so that no DROP can reach a namesake in another.
void use_database(pg::Connection& session, const std::string& name, MissingSchema missing_schema);

}  // namespace convoy::catalog
