#pragma once

#include "coordinator/catalog/catalog.h"
#include "coordinator/plan/changes/dml_statement.h"
#include "coordinator/plan/values/fields.h"

namespace convoy::plan {

struct BindingContext {
  pg::Connection* session;
  const Fields* fields;
  bool uses_column_formats;
  TargetPlan* plan;
};

// Fills in the SQL of `change`, with slots of `slot_branch` added to the plan. Adds to `words_read`
// the functions that it calls and the names in its subqueries. Throws sql::Error.
void bind_statement(const BindingContext& context, const catalog::Table& table,
                    const DmlStatement& statement, int32_t slot_branch, Change& change,
                    std::vector<std::string>& words_read);

}  // namespace convoy::plan
