#pragma once

// The order of the operations on one table. Each has a turn: its number among those with its key.
// Turn 0 is for keys that may bear on others, whose operations all keep their input order.

#include "worker/changes/scene.h"

namespace convoy::changes {

// These changes' operations, with the columns convoy_id, convoy_place and convoy_change.
std::string operations_sql(const Scene& scene, const std::vector<size_t>& change_indexes);

// Has a row unless every operation on the table has the first turn.
std::string recurrence_sql(const Scene& scene, size_t table);

// The table's operations, with these columns as well: convoy_turn; convoy_recurs; convoy_lead and
// convoy_lead_change, which are the place and change of the key's first operation; and
// `key_columns`.
std::string turns_sql(const Scene& scene, size_t table);
std::vector<std::string> key_columns(const ChangedTable& table);

}  // namespace convoy::changes
