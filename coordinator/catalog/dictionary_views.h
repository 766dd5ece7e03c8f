#pragma once

#include "coordinator/catalog/catalog.h"

namespace convoy::catalog {

// Replaces each DBC or SYS_CALENDAR view by its query, unless a real table has the name.
void inline_dictionary_views(pg::Connection& session, sql::Tokens& statement);

}  // namespace convoy::catalog
