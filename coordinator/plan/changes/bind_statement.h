#pragma once

#include "coordinator/catalog/catalog.h"
#include "coordinator/catalog/letters.h"
#include "coordinator/sql/bind/bind.h"

namespace convoy::plan {

// Fills in the SQL of `change`, and adds the slots that it uses, for the rows of `slot_branch`.
// `settings` are the statement's. Throws sql::Error.
void fill_change(const sql::BoundChange& bound, const catalog::Table& table,
                 const sql::Settings& settings, int32_t slot_branch, std::vector<Slot>& slots,
                 catalog::Letters& letters, Change& change);

}  // namespace convoy::plan
