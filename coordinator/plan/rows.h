#pragma once

// From the sources' records to the one stream of rows that the targets take.

#include "coordinator/plan/column.h"
#include "coordinator/plan/job_plan.h"
#include "coordinator/plan/values/fields.h"

namespace convoy::plan {

struct Rows {
  Columns columns;
  std::vector<SourcePlan> sources;  // Still without their logons.
  bool are_selected = false;        // The columns have their names from a select list.
};

// Of a schema that lists its columns.
Columns declared_columns(const script::Schema& schema, RecordFormat format,
                         const std::string& charset);
// `records` has the columns of each source. Throws Failure.
Rows bind_rows(const Transfer& transfer, const std::vector<Columns>& records);
// Nothing unless the script itself lists the columns of every source.
std::optional<Rows> declared_rows(const Transfer& transfer);

// A consumer with a schema of its own knows the columns by that.
Columns columns_for(const Target& target, const Rows& rows);
// As TargetPlan has it.
Expression bind_branch(const Target& target, const Columns& columns);
// Applies what only the schema knows of the fields in a value that is to be read as `type`.
void adapt_fields(const Columns& columns, Expression& value, const ValueType& type);
WriterPlan bind_writer(const Target& target, const Columns& columns, const GeneratedTypes& types);

}  // namespace convoy::plan
