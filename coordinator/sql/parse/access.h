#pragma once

// The syntax of statements about users, roles, profiles and rights. Parsing only checks them,
// since what they do depends on the catalog. It leaves their tokens as written, but for a password.

#include "coordinator/sql/parse/plain_statements.h"

namespace convoy::sql {

// CREATE, MODIFY or DROP.
struct RoleChange {
  enum class Action : uint8_t { Create, Modify, Drop };
  enum class Sort : uint8_t { User, Role, Profile };

  Action action = Action::Create;
  Sort sort = Sort::User;
  std::string name;
  // These three are empty for NULL.
  std::optional<std::string> default_database;
  std::optional<std::string> default_role;
  std::optional<std::string> profile;
  const Token* password = nullptr;
  bool has_space = false;
};
RoleChange read_role_change(Span statement);

// GRANT or REVOKE, with the privileges as PostgreSQL names them.
struct Grant {
  bool revokes = false;
  bool with_option = false;  // WITH GRANT OPTION, or GRANT OPTION FOR.
  bool is_logon = false;
  bool makes_databases = false;
  bool makes_objects = false;
  bool executes = false;
  std::vector<std::pair<std::string, Tokens>> on_tables;  // With their columns.
  TableName object;
  std::vector<std::string> grantees;
};
Grant read_grant(Span statement);

struct QueryLogging {
  std::optional<bool> is_on;       // Nothing for END.
  std::vector<std::string> users;  // None for ALL.
};
QueryLogging read_query_logging(Span statement);

// Nothing for another statement.
std::optional<Statements> access_statement(Span whole, const Settings& settings,
                                           const IsPostgres& is_postgres);

}  // namespace convoy::sql
