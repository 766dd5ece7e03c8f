#pragma once

// The statements that an operator applies to each row.

#include "coordinator/plan/values/fields.h"

namespace convoy::plan {

// An INSERT, UPDATE, DELETE or MERGE, without any LOCKING before it. Throws sql::Error.
sql::Statement parse_dml(sql::Span written, const sql::Settings& settings);
// What $INSERT stands for.
sql::Statement generated_insert(const sql::TableName& table, const sql::Settings& settings);
// Whether it is an INSERT that takes the fields by their names.
bool is_generated(const sql::Statement& statement);

// The table that it changes, and then that of its ELSE INSERT.
std::vector<sql::TableName> targets_of(const sql::Statement& statement);
// Gives the schema of `declared` to the targets that have its name and no schema.
void give_schema(const sql::TableName& declared, sql::Statement& statement);
size_t start_of(const sql::Statement& statement);

// Finds the mistakes that show without a database. `fields` is null if they are not yet known.
// These two throw sql::Error and sql::BindError.
void check_statement(const sql::Statement& statement, const Fields* fields);
std::vector<sql::BoundChange> bind_dml(const sql::Statement& statement, sql::Catalog& catalog,
                                       const Fields& fields, bool uses_column_formats);

}  // namespace convoy::plan
