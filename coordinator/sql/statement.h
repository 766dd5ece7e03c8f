#pragma once

#include "coordinator/sql/types.h"

namespace convoy::sql {

// One statement in PostgreSQL's SQL. Its names are still as the script spelt them.
struct Statement {
  enum class Kind : uint8_t {
    Plain,
    UseDatabase,     // `nodes` is its name.
    DropIndex,       // `nodes` is the table; the catalog must find the index.
    CreateMacro,     // `nodes` is the statement as written.
    DropMacro,       // `nodes` is its name.
    Exec,            // `nodes` is the statement as written.
    DeleteDatabase,  // `nodes` is its name.
    // For these four, see access.h.
    ChangeRole,
    Grant,
    Give,
    LogQueries,
  };

  Nodes nodes;
  Kind kind = Kind::Plain;
  std::string index_name;
  std::vector<std::string> index_columns;
  std::string password;  // Kept out of `nodes`, which are printed.
};

// Any number of statements, in Teradata's SQL or PostgreSQL's. Throws Error.
std::vector<Statement> translate(std::string_view text);

// The same for one statement that is already parsed.
std::vector<Statement> translate_statement(Span statement);

// One statement that may have fields. Its casts are not yet lowered, nor its syntax checked.
std::vector<Statement> translate_with_fields(Span statement);

// Index names belong to a table in Teradata, and to a schema in PostgreSQL.
std::string index_name(const std::string& table, const std::string& name);

}  // namespace convoy::sql
