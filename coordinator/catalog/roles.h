#pragma once

// Teradata's users, roles and profiles are all roles here.

#include "coordinator/catalog/catalog.h"
#include "coordinator/sql/parse/statement.h"

namespace convoy::catalog {

// Quoted. Throws Teradata's error 3802.
std::string require_role(pg::Connection& session, const std::string& name);

void change_role(pg::Connection& session, const sql::Statement& statement);
void give_database(pg::Connection& session, const std::string& database, const std::string& owner);
void log_queries(pg::Connection& session, sql::Span statement);

}  // namespace convoy::catalog
