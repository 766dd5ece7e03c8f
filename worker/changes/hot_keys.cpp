#include "worker/changes/hot_keys.h"

#include <fmt/core.h>

#include <algorithm>

#include "common/text.h"
#include "worker/changes/keys.h"
#include "worker/changes/turns.h"

namespace convoy::changes {
namespace {

// A hot key has at least this many rows, and this many operations.
constexpr int hot_key_threshold = 100;
// A scan passes this many rows while a fold looks at one.
constexpr int scan_advantage = 10;

bool has(const std::vector<std::string>& names, const std::string& name) {
  return std::find(names.begin(), names.end(), name) != names.end();
}

// The value that a column has, and keeps, in every row that the statement touches.
const ColumnValue* fixed_value(const Change& change, const std::string& column) {
  const auto* value = find_value(change.values, column);
  if (change.verb == Verb::Insert) return value != nullptr && value->is_given ? value : nullptr;
  return value == nullptr ? find_value(change.matches, column) : nullptr;
}

// A unique index that is not contested must go on covering the key.
bool may_join_key(const ChangedTable& table, const TableColumn& column) {
  return !column.generated && !has(table.key, compared_column(stored_row, column)) &&
         std::all_of(table.unique_keys.begin(), table.unique_keys.end(), [&](const auto& key) {
           return has(key.columns, column.name) ||
                  std::any_of(table.contested.begin(), table.contested.end(),
                              [&](const auto& set) { return set.name == key.name; });
         });
}

bool is_unique(const ChangedTable& table) {
  return std::any_of(table.unique_keys.begin(), table.unique_keys.end(), [&](const auto& key) {
    return std::all_of(key.columns.begin(), key.columns.end(), [&](const auto& name) {
      return has(table.key, compared_column(stored_row, column_named(table, name)));
    });
  });
}

bool scans(const ChangedTable& table, const Change& change) {
  const bool inserts = change.verb == Verb::Insert;
  return (!inserts || change.seeks_twins) &&
         std::none_of(table.columns.begin(), table.columns.end(), [&](const TableColumn& column) {
           return column.is_indexed &&
                  (inserts || find_value(change.matches, column.name) != nullptr);
         });
}

// Whether it asks for nothing but the key. Row by row, it would leave a version of every row.
bool updates_all(const ChangedTable& table, const Change& change) {
  size_t slots = 0;
  for (size_t at = 0; (at = change.condition.find("convoy_row.", at)) != std::string::npos; ++at) {
    ++slots;
  }
  return change.verb == Verb::Update && std::max(slots, change.matches.size()) <= table.key.size();
}

}  // namespace

void widen_keys(ChangePlan& plan, const std::set<uint32_t>& busy_branches) {
  for (size_t number = 0; number < plan.targets.size(); ++number) {
    auto& table = plan.targets[number];
    std::vector<const Change*> busy;
    bool has_idle = false;
    for (const auto& change : plan.changes) {
      if (change.table != number) continue;
      has_idle |= !busy_branches.contains(change.branch);
      if (busy_branches.contains(change.branch)) busy.push_back(&change);
    }
    if (table.method != Method::Fold || !has_idle ||
        std::all_of(busy.begin(), busy.end(),
                    [](const Change* change) { return change->verb == Verb::Insert; })) {
      continue;
    }
    for (const auto& column : table.columns) {
      if (!may_join_key(table, column) ||
          std::any_of(busy.begin(), busy.end(), [&](const Change* change) {
            return fixed_value(*change, column.name) == nullptr;
          })) {
        continue;
      }
      table.key.push_back(compared_column(stored_row, column));
      for (auto& change : plan.changes) {
        if (change.table != number) continue;
        const auto* value = fixed_value(change, column.name);
        change.key.push_back(compared_value(value != nullptr ? value->sql : "NULL", column));
      }
    }
  }
}

void set_hot_keys_apart(const Scene& scene, size_t table, const std::string& turns) {
  const auto& target = scene.plan->changes.targets[table];
  if (target.key.empty() || is_unique(target)) return;
  const auto count = [&](const auto& test) {
    std::string listed = "-1";
    for (const size_t change_index : scene.change_indexes(table)) {
      if (test(scene.change(change_index))) listed += fmt::format(", {}", change_index);
    }
    return fmt::format("count(*) FILTER (WHERE convoy_change IN ({}))", listed);
  };
  const auto adding = count([](const Change& change) { return change.verb == Verb::Insert; });
  scene.session->run(fmt::format(
      R"(WITH convoy_busy AS (
        SELECT {keys}, count(*) AS convoy_all, {adding} - {deleting} AS convoy_added, {scanning} AS convoy_scans
        FROM {turns} WHERE convoy_turn > 0 GROUP BY {keys} HAVING count(*) >= {least} AND {sweeping} * 10 < count(*)),
      convoy_sized AS (
        SELECT {keys}, convoy_all, convoy_scans, convoy_added + count(convoy_stored.ctid) AS convoy_rows
        FROM convoy_busy LEFT JOIN {table} AS convoy_stored ON ({stored}) = ({keys})
        GROUP BY {keys}, convoy_all, convoy_scans, convoy_added)
      UPDATE {turns} SET convoy_turn = 0 WHERE ({keys}) IN (
        SELECT {keys} FROM convoy_sized WHERE CASE WHEN convoy_rows < {least} THEN false WHEN convoy_scans = 0 THEN true
          ELSE convoy_scans::float8 * (SELECT count(*) FROM {table}) < convoy_all::float8 * convoy_rows * {advantage} END))",
      fmt::arg("keys", join(key_columns(target))), fmt::arg("turns", turns),
      fmt::arg("table", target.name), fmt::arg("stored", join(target.key)),
      fmt::arg("least", hot_key_threshold), fmt::arg("advantage", scan_advantage),
      fmt::arg("adding", adding),
      fmt::arg("deleting", count([](const Change& change) { return change.verb == Verb::Delete; })),
      fmt::arg("scanning", count([&](const Change& change) { return scans(target, change); })),
      fmt::arg("sweeping",
               count([&](const Change& change) { return updates_all(target, change); }))));
}

}  // namespace convoy::changes
