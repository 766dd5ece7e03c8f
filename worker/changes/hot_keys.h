#pragma once

// A fold looks at all the rows of a key for each of its changes. These keep that from being slow
// when a key has many of both.

#include <set>

#include "worker/changes/scene.h"

namespace convoy::changes {

// Adds to the key of each folded table the columns that only idle branches kept out of it.
void widen_keys(ChangePlan& plan, const std::set<uint32_t>& busy_branches);

// Gives turn 0 to the keys in `turns` whose operations cost less row by row.
void set_hot_keys_apart(const Scene& scene, size_t table, const std::string& turns);

}  // namespace convoy::changes
