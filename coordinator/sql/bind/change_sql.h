#pragma once

// The parts of a change, put together as PostgreSQL's statements.

#include "coordinator/sql/bind/bind.h"

namespace convoy::sql {

struct BoundMerge {
  struct Action {
    const Merge::Action* written;
    std::optional<Bound> condition;
    std::vector<BoundChange::Value> values;
  };

  BoundChange target;  // With the source, and the conditions of ON.
  std::vector<Action> actions;
};

// Whether it has at most one action for rows that match and one for others, with no conditions.
bool is_simple(const Merge& merge);

Bound target_sql(const BoundChange& change);
Bound set_list_sql(std::vector<BoundChange::Value> values);
// Up to its rows.
std::string insert_head(const BoundChange& change, bool overrides_identity);
// With `condition`, only the rows that meet it.
Bound insert_sql(const BoundChange& change, bool overrides_identity = false,
                 std::optional<Bound> condition = {});
// Of an UPDATE or a DELETE.
Bound change_sql(const BoundChange& change, bool is_only = false);
Bound merge_sql(const BoundMerge& merge);

// With what keeps the rules of a SET table, and of a joined UPDATE.
std::vector<Command> compile_change(const Change& written, const Context& context);
std::vector<Command> compile_merge(const Merge& written, const Context& context);

}  // namespace convoy::sql
