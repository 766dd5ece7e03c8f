#pragma once

// A procedure of Teradata's is kept as a PL/pgSQL procedure of its name, whose body starts with its
// source in a comment. docs/formats.md describes it.

#include "coordinator/catalog/names.h"
#include "coordinator/sql/bind/procedure/procedure.h"

namespace convoy::catalog {

// Answers the compiler from a database. The session must outlive it.
class LiveLibrary : public sql::ProcedureLibrary {
 public:
  LiveLibrary(pg::Connection& session, const sql::Settings& settings)
      : session_(&session), settings_(settings) {}

  // With no search path, the session's own is used.
  std::optional<sql::StoredProcedure> find(const sql::TableName& name,
                                           const std::vector<std::string>& search_path) override;
  std::vector<std::string> session_path() override;
  std::optional<std::string> evaluate(const std::string& sql) override;
  std::string instance_code(const sql::Table& definition) override;

  // One that is being made, and may call itself.
  std::optional<sql::StoredProcedure> unfinished;

 private:
  pg::Connection* session_;
  sql::Settings settings_;
};

// Teradata's error 5495.
pg::Error missing_procedure(const sql::TableName& name);

// As it was written; for one of PostgreSQL's, as the server prints it.
std::string procedure_source(pg::Connection& session, const sql::TableName& name,
                             const sql::Settings& settings);

// These run inside the caller's transaction.
void create_procedure(pg::Connection& session, const sql::Statement& statement,
                      MissingSchema missing_schema);
void rename_procedure(pg::Connection& session, const sql::TableName& from, const std::string& to);
void drop_procedure(pg::Connection& session, const sql::TableName& name);

}  // namespace convoy::catalog
