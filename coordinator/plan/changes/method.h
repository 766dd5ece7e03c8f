#pragma once

#include "coordinator/catalog/catalog.h"

namespace convoy::plan {

// Finds out how far the changes to each table can be applied out of input order with the same
// result, and fills in their keys and the tables' methods. `words_read` are the names, in lower
// case, by which the statements may read other rows than they change.
void choose_methods(pg::Connection& session, const std::vector<catalog::Table>& tables,
                    const std::vector<std::string>& words_read, TargetPlan& target);

// A line for each table, such as "t is changed row by row".
std::vector<std::string> describe_methods(const ChangePlan& plan);

}  // namespace convoy::plan
