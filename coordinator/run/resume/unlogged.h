#pragma once

// A crash of the server empties an unlogged table, though an earlier step has loaded it.

#include "coordinator/run/context/databases.h"

namespace convoy::run {

// Throws if that has happened in this database, which is open for `access`.
void check_unlogged_targets(Context& context, Database& database, const plan::Access& access);
// Those that the job itself has emptied need no more watching.
void forget_emptied_targets(Context& context, Databases& databases, const plan::Access& access);

}  // namespace convoy::run
