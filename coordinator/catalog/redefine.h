#pragma once

// Definitions that Teradata changes in place, where PostgreSQL would refuse.

#include "coordinator/catalog/catalog.h"

namespace convoy::catalog {

// Runs CREATE OR REPLACE VIEW. If the columns change, the view is made anew with the old one's
// owner, grants and comment.
void replace_view(pg::Connection& session, sql::Span statement);

// In ALTER TABLE, ADD of a column that is there already, with a wider type, widens it.
void widen_added_columns(pg::Connection& session, sql::Nodes& statement);

}  // namespace convoy::catalog
