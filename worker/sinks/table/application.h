#pragma once

#include "common/messages/control.h"
#include "common/pg/connection.h"

namespace convoy {

// Moves the work table's rows into the target and the error tables, in the session's open
// transaction, with the result that inserting them one by one in input order would give.
Written apply_staged_rows(pg::Connection& session, const TargetPlan& plan, const Counts& so_far);

// For a Load that replaces the rows.
void empty_target(pg::Connection& session, const Insertion& target);

}  // namespace convoy
