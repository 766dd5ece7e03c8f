#pragma once

// The columns of a source's records, as far as they need a database.

#include <functional>

#include "coordinator/catalog/catalog.h"
#include "coordinator/plan/column.h"
#include "coordinator/plan/job_plan.h"

namespace convoy::plan {

using OpenSession = std::function<pg::Connection&(const Access&)>;

// As its schema has them; none if it has no schema. Throws Failure.
Columns schema_columns(const Source& source, const GeneratedTypes& types, const OpenSession& open);
// For a reader whose schema is generated from these.
Columns generated_columns(const Source& source, Columns model, const GeneratedTypes& types);
Columns columns_of(const catalog::Table& table);
// The schema names a query's columns and lays them out, but the query knows what they hold.
Columns query_columns(const Source& source, Columns declared, const Columns& described);

}  // namespace convoy::plan
