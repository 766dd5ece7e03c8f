#include "worker/changes/turns.h"

#include <fmt/core.h>

#include <algorithm>

#include "common/text.h"
#include "worker/changes/keys.h"

namespace convoy::changes {
namespace {

std::string union_of(const std::vector<std::string>& queries) {
  return join(queries, " UNION ALL ");
}

std::string any_null(const std::vector<std::string>& columns) {
  return fmt::format("({} IS NULL)", join(columns, " IS NULL OR "));
}

std::vector<std::string> numbered(std::string_view name, size_t count) {
  std::vector<std::string> names;
  for (size_t i = 1; i <= count; ++i) names.push_back(fmt::format("{}{}", name, i));
  return names;
}

class Turns {
 public:
  Turns(const Scene& scene, size_t table)
      : scene_(&scene),
        table_(&scene.plan->changes.targets[table]),
        change_indexes_(scene.change_indexes(table)),
        keys_(join(key_columns(*table_))) {
    for (const auto& columns : table_->contested) entangled_.push_back(contesting_keys(columns));
    for (const size_t change_index : change_indexes_) {
      if (!scene.change(change_index).inserts_if_missing ||
          key_of(change_index) == key_of(change_index + 1)) {
        continue;
      }
      for (const size_t either : {change_index, change_index + 1}) {
        entangled_.push_back(fmt::format("{} WHERE ROW({}) IS DISTINCT FROM ROW({})",
                                         select(key_of(either), change_index), key_of(change_index),
                                         key_of(change_index + 1)));
      }
    }
  }

  std::string recurrence() const {
    if (table_->key.empty()) return "SELECT WHERE false";
    if (!entangled_.empty()) return "SELECT";
    return fmt::format("SELECT FROM {} GROUP BY {} HAVING count(*) > 1 LIMIT 1",
                       keyed(operations()), keys_);
  }

  // A key that is entangled comes first in its partition, as an operation with no place. A NULL key
  // finds no row, so its operation is alone, unless it inserts a row that others could meet.
  std::string all() const {
    auto queries = operations();
    for (const auto& keys : entangled_) {
      queries.push_back(fmt::format("SELECT NULL, NULL, NULL, * FROM ({}) AS keys", keys));
    }
    const bool nulls_collide = std::ranges::any_of(
        table_->unique_keys, [&](const ColumnSet& key) { return is_for_nulls(*table_, key.name); });
    const bool may_meet =
        !table_->key.empty() && (table_->is_set || nulls_collide || !entangled_.empty());
    std::string inserts = "false";
    for (const size_t change_index : change_indexes_) {
      const auto& change = scene_->change(change_index);
      if (may_meet && (change.verb == Verb::Insert || change.inserts_if_missing)) {
        inserts += fmt::format(" OR convoy_change = {}", change_index);
      }
    }
    // first_value would keep a hot key's whole partition, and seek to its start for every row.
    return fmt::format(
        R"(SELECT * FROM (SELECT *,
  CASE WHEN {0} THEN CASE WHEN {1} THEN 0 ELSE 1 END
    WHEN bool_or(convoy_place IS NULL) OVER alike THEN 0 ELSE row_number() OVER alike END AS convoy_turn,
  NOT {0} AND (row_number() OVER alike > 1 OR lead(convoy_place) OVER alike IS NOT NULL) AS convoy_recurs,
  CASE WHEN {0} THEN convoy_place ELSE min(convoy_place) OVER alike END AS convoy_lead,
  CASE WHEN {0} THEN convoy_change ELSE (min(ARRAY[convoy_place, convoy_change]) OVER alike)[2]::integer END AS convoy_lead_change
  FROM {2} WINDOW alike AS (PARTITION BY {3} ORDER BY convoy_place NULLS FIRST, convoy_change ROWS UNBOUNDED PRECEDING))
  AS turns WHERE {4})",
        any_null(key_columns(*table_)), inserts, keyed(queries), keys_,
        likely("convoy_id IS NOT NULL"));
  }

 private:
  std::string key_of(size_t change_index) const {
    return table_->key.empty() ? "CAST(NULL AS integer)" : join(scene_->change(change_index).key);
  }

  std::string select(const std::string& list, size_t change_index) const {
    return fmt::format("SELECT {} FROM {}", list, scene_->rows(scene_->waiting_for(change_index)));
  }

  std::vector<std::string> operations() const {
    std::vector<std::string> queries;
    for (const size_t change_index : change_indexes_) {
      queries.push_back(
          select(fmt::format("convoy_id, convoy_place, {}, {}", change_index, key_of(change_index)),
                 change_index));
    }
    return queries;
  }

  std::string keyed(const std::vector<std::string>& queries) const {
    return fmt::format("({}) AS operations(convoy_id, convoy_place, convoy_change, {})",
                       union_of(queries), keys_);
  }

  // What the change puts into these columns; nothing if it leaves one alone or to a sequence.
  std::optional<std::string> claim(const Change& change, const ColumnSet& set) const {
    std::vector<std::string> values;
    for (const auto& name : set.columns) {
      const auto& column = column_named(*table_, name);
      const auto* value = find_value(change.values, name);
      if (value != nullptr ? !value->is_given : change.verb != Verb::Insert || column.varies) {
        return std::nullopt;
      }
      values.push_back(compared_value(value != nullptr ? value->sql : column.default_sql, column));
    }
    return join(values);
  }

  // The keys that hold or claim a value which another key holds or claims too.
  std::string contesting_keys(const ColumnSet& set) const {
    const auto held = compared_columns(*table_, stored_row, set.columns);
    std::vector queries{
        fmt::format("SELECT {0}, {1} FROM {2} AS {3} WHERE ({0}) IN (SELECT {4} FROM {5})",
                    join(table_->key), held, table_->name, stored_row, keys_, keyed(operations()))};
    for (const size_t change_index : change_indexes_) {
      for (size_t part = change_index;
           part <= change_index + (scene_->change(change_index).inserts_if_missing ? 1 : 0);
           ++part) {
        if (const auto values = claim(scene_->change(part), set)) {
          queries.push_back(select(key_of(change_index) + ", " + *values, change_index));
        }
      }
    }
    const auto values = numbered("convoy_u", set.columns.size());
    return fmt::format(
        "SELECT {0} FROM (SELECT {0}, min(ROW({0})::text COLLATE \"C\") OVER alike <> "
        "max(ROW({0})::text COLLATE \"C\") "
        "OVER alike AS shared FROM ({1}) AS claims({0}, {2}) WHERE NOT {3} WINDOW alike AS "
        "(PARTITION BY {2})) "
        "AS claims WHERE shared",
        keys_, union_of(queries), join(values),
        is_for_nulls(*table_, set.name) ? "false" : any_null(values));
  }

  const Scene* scene_;
  const ChangedTable* table_;
  std::vector<size_t> change_indexes_;
  std::string keys_;
  std::vector<std::string> entangled_;  // Queries for keys.
};

}  // namespace

std::string operations_sql(const Scene& scene, const std::vector<size_t>& change_indexes) {
  std::vector<std::string> queries;
  for (const size_t change_index : change_indexes) {
    queries.push_back(fmt::format("SELECT convoy_id, convoy_place, {} AS convoy_change FROM {}",
                                  change_index, scene.rows(scene.waiting_for(change_index))));
  }
  return union_of(queries);
}

std::string recurrence_sql(const Scene& scene, size_t table) {
  return Turns(scene, table).recurrence();
}

std::string turns_sql(const Scene& scene, size_t table) { return Turns(scene, table).all(); }

std::vector<std::string> key_columns(const ChangedTable& table) {
  return numbered("convoy_k", std::max<size_t>(table.key.size(), 1));
}

}  // namespace convoy::changes
