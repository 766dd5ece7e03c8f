#pragma once

// Runs the definitions that views must follow, or that need more of the catalog than the binder
// sees. All of these run inside the caller's transaction.

#include "coordinator/catalog/catalog.h"
#include "coordinator/sql/bind/bind.h"

namespace convoy::catalog {

void create_table(pg::Connection& session, const sql::CreateTable& table,
                  const sql::Compiled& compiled);
void create_view(pg::Connection& session, const sql::CreateView& view,
                 const sql::Compiled& compiled);
void alter_table(pg::Connection& session, const sql::AlterTable& table,
                 const sql::Compiled& compiled);
void drop_or_rename(pg::Connection& session, const sql::Removal& removal);
void drop_index(pg::Connection& session, const sql::DropIndex& drop);

// Throws the command's failure if it has not the outcome that it must have. Returns the rows that
// it has changed.
int64_t run_command(pg::Connection& session, const sql::Command& command);

}  // namespace convoy::catalog
