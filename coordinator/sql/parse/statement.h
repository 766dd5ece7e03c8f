#pragma once

// A script's text as statements, each with its dialect. No database is needed for this.

#include "coordinator/sql/parse/syntax.h"
#include "coordinator/sql/settings.h"

namespace convoy::sql {

struct Statement {
  enum class Kind : uint8_t {
    Postgres,        // `tokens` are for the server as they are, but for the case of names.
    Tree,            // `syntax` is for the binder.
    UseDatabase,     // `tokens` is its name.
    CreateMacro,     // `tokens` is the statement as written.
    DropMacro,       // `tokens` is its name.
    Exec,            // `tokens` is the statement as written.
    DeleteDatabase,  // `tokens` is its name.
    // For these four, see access.h.
    ChangeRole,
    Grant,
    Give,
    LogQueries,
    CreateProcedure,  // `tokens` is the statement as written.
    DropProcedure,    // `tokens` is its name.
    RenameRoutine,    // `tokens` is the statement as written.
    Describe,         // HELP or SHOW. `tokens` is the statement as written.
  };

  Tokens tokens;
  Kind kind = Kind::Postgres;
  std::shared_ptr<const Syntax> syntax;
  Settings settings;  // The job's, but that a form of PostgreSQL's sets `is_postgres`.
  std::optional<Token> postgres_form;
  std::vector<size_t> table_places;
  std::string password;  // Kept out of `tokens`, which are printed.

  size_t at() const { return tokens.at(0).byte_offset; }
  template <class Wanted>
  const Wanted* as() const {
    return std::get_if<Wanted>(syntax.get());
  }
  bool is_query() const;
  // For the log: why it has PostgreSQL's meaning in a job of Teradata's SQL. Empty if it has not.
  std::string dialect_note() const;
};
using Statements = std::vector<Statement>;

// Operators take their DML apart, so it needs a syntax tree in either dialect.
enum class Purpose : bool { Run, Apply };

// These throw Error.
std::vector<Span> split_statements(Span tokens);
Statements parse_statement(Span tokens, const Settings& settings, Purpose purpose = Purpose::Run);
Statements parse_statements(std::string_view text, const Settings& settings,
                            Purpose purpose = Purpose::Run);

}  // namespace convoy::sql
