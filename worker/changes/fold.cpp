#include "worker/changes/fold.h"

#include <fmt/core.h>

#include <algorithm>

#include "common/pg/quote.h"
#include "worker/changes/change_sql.h"
#include "worker/changes/fold_program.h"
#include "worker/changes/keys.h"
#include "worker/changes/outcomes.h"
#include "worker/changes/turns.h"

namespace convoy::changes {
namespace {

using namespace fold_program;
using pg::quote_literal;
using pg::quote_name;

std::string columns_of(std::string_view row, const std::vector<std::string>& names) {
  std::vector<std::string> columns;
  for (const auto& name : names) columns.push_back(fmt::format("{}.{}", row, quote_name(name)));
  return join(columns);
}

std::string raise_if(const std::string& condition, std::string_view sqlstate,
                     const std::string& message, const std::string& field = {}) {
  return fmt::format(
      "IF ({}) THEN convoy_field := {}; RAISE USING ERRCODE = '{}', MESSAGE = {}; END IF;\n",
      condition, quote_literal(field), sqlstate, quote_literal(message));
}

std::string conflict_if(const std::string& condition, const ColumnSet& key) {
  return raise_if(condition, "23505",
                  fmt::format(R"(duplicate key value violates unique constraint "{}")", key.name));
}

class Folder {
 public:
  Folder(const Scene& scene, size_t table)
      : scene_(&scene), number_(table), table_(&scene.plan->changes.targets[table]) {}

  std::string text(const std::string& turns) const {
    std::string cases;
    for (const size_t change_index : scene_->change_indexes(number_)) {
      cases += fmt::format("ELSIF convoy_row.convoy_change = {} THEN {}\n", change_index,
                           run(change_index));
    }
    const auto rows = fmt::format(
        query, fmt::arg("turns", turns), fmt::arg("table", table_->name),
        fmt::arg("same_key", table_->key.empty() ? "false"
                                                 : fmt::format("({}) = ({})", join(table_->key),
                                                               join(key_columns(*table_)))),
        fmt::arg("is_first", likely("convoy_turn = 1")),
        fmt::arg("locking", has(Verb::Update) || has(Verb::Delete)
                                ? "FOR NO KEY UPDATE OF convoy_stored"
                                : ""),
        fmt::arg("row", scene_->row_at("convoy_at")));
    return fmt::format(
        program, fmt::arg("table", table_->name),
        fmt::arg("counts", scene_->progress.changed.size() + 2), fmt::arg("query", rows),
        fmt::arg("writes", writes()), fmt::arg("cases", cases),
        fmt::arg("rejects_allowed", scene_->rejects_allowed - scene_->progress.rejects));
  }

 private:
  bool has(Verb verb, const std::string& column = {}) const {
    const auto& changes = scene_->plan->changes.changes;
    return std::any_of(changes.begin(), changes.end(), [&](const Change& change) {
      return change.table == number_ && change.verb == verb &&
             (column.empty() || find_value(change.values, column) != nullptr);
    });
  }

  std::string writes() const {
    std::vector<std::string> names;
    std::vector<std::string> items;
    for (const auto& column : table_->columns) {
      if (!column.generated) names.push_back(column.name);
      if (has(Verb::Update, column.name)) {
        items.push_back(fmt::format("{0} = convoy_item.{0}", quote_name(column.name)));
      }
    }
    const auto* same_row =
        "convoy_target.ctid = convoy_tids[convoy_at] AND convoy_target.tableoid = "
        "convoy_oids[convoy_at]";
    std::string sql;
    if (has(Verb::Delete)) {
      sql += fmt::format(
          "DELETE FROM {} AS convoy_target USING unnest(convoy_deleted) AS convoy_at WHERE {};",
          table_->name, same_row);
    }
    if (has(Verb::Update)) {
      sql += fmt::format(
          "UPDATE {} AS convoy_target SET {} FROM unnest(convoy_updated_at, convoy_updated) AS "
          "convoy_item(convoy_at) WHERE {};",
          table_->name, join(items), same_row);
    }
    if (has(Verb::Insert)) {
      sql += fmt::format(
          "INSERT INTO {0} ({1}) OVERRIDING SYSTEM VALUE SELECT {1} FROM unnest(convoy_inserted);",
          table_->name, pg::quote_names(names));
    }
    return sql;
  }

  // A block in which the columns that `code` may name are variables, with the values of `row`.
  std::string with_columns(std::string_view row, const std::string& code,
                           const std::string& label = {}) const {
    if (code.empty()) return code;
    const auto searched = lower(replace_all(code, "\"\"", "\""));
    std::string variables;
    for (const auto& column : table_->columns) {
      if (searched.find(lower(column.name)) == std::string::npos) continue;
      variables += fmt::format("{0} {1}{2} := {3}.{0}; ", quote_name(column.name), column.type.name,
                               column.collation, row);
    }
    return fmt::format("{} DECLARE {} BEGIN {} END;\n", label.empty() ? "" : "<<" + label + ">>",
                       variables, code);
  }

  std::string assignments(const Change& change) const {
    std::string code;
    for (const auto& column : table_->columns) {
      const auto* value = find_value(change.values, column.name);
      if (value == nullptr && (change.verb == Verb::Update || column.generated)) continue;
      code +=
          fmt::format("convoy_field := {}; convoy_new.{} := ({});\n",
                      quote_literal(value != nullptr ? value->field : ""), quote_name(column.name),
                      value != nullptr ? value->sql : column.default_sql);
    }
    return code + "convoy_field := '';";
  }

  std::string row_checks(const Change& change) const {
    std::string generated;
    std::string nulls;
    for (const auto& column : table_->columns) {
      const auto* value = find_value(change.values, column.name);
      if (column.generated) {
        generated +=
            fmt::format("convoy_new.{} := ({});", quote_name(column.name), column.default_sql);
      }
      if (!column.not_null ||
          (value == nullptr && change.verb == Verb::Update && !column.generated)) {
        continue;
      }
      nulls += raise_if(
          fmt::format("num_nulls(convoy_new.{}) > 0", quote_name(column.name)), "23502",
          fmt::format(R"(null value in column "{}" violates not-null constraint)", column.name),
          value != nullptr ? value->field : "");
    }
    std::string checks;
    for (const auto& rule : table_->rules) {
      if (rule.columns.empty()) {
        checks += raise_if(fmt::format("NOT ({})", rule.condition), rule.sqlstate, rule.message);
      }
    }
    return with_columns("convoy_new", generated) + nulls + with_columns("convoy_new", checks);
  }

  // Against the rows of other keys, and of other tables.
  std::string outer_checks(const Change& change) const {
    std::string code;
    const auto add = [&](const std::vector<std::string>& columns, const std::string& check) {
      code += change.verb == Verb::Insert
                  ? check
                  : fmt::format("IF ROW({}) IS DISTINCT FROM ROW({}) THEN {} END IF;",
                                columns_of("convoy_new", columns),
                                columns_of("convoy_old", columns), check);
    };
    const auto stored_key = join(table_->key);
    for (const auto& key : table_->unique_keys) {
      if (std::none_of(table_->contested.begin(), table_->contested.end(),
                       [&](const auto& set) { return set.name == key.name; })) {
        continue;
      }
      add(key.columns,
          conflict_if(
              fmt::format("EXISTS (SELECT FROM {} AS convoy_other WHERE {} AND "
                          "ROW({}) IS DISTINCT FROM ROW({}))",
                          table_->name, conflict_in(*table_, key, "convoy_other", "convoy_new"),
                          replace_all(stored_key, stored_row, "convoy_other"),
                          replace_all(stored_key, stored_row, "convoy_new")),
              key));
    }
    for (const auto& rule : table_->rules) {
      if (!rule.columns.empty()) {
        add(rule.columns,
            raise_if(fmt::format("NOT ({})", rule.condition), rule.sqlstate, rule.message));
      }
    }
    return code;
  }

  std::string insert(const Change& change) const {
    std::string key_checks;
    for (const auto& key : table_->unique_keys) {
      key_checks += conflict_if(conflict_in(*table_, key, stored_row, "convoy_new"), key);
    }
    return fmt::format(
        insert_work, fmt::arg("assignments", assignments(change)),
        fmt::arg("row_checks", row_checks(change)),
        fmt::arg("compares", change.seeks_twins || !key_checks.empty()),
        fmt::arg("is_twin", change.seeks_twins ? is_twin(*table_, "convoy_new") : "false"),
        fmt::arg("key_checks", key_checks), fmt::arg("outer_checks", outer_checks(change)));
  }

  std::string update(const Change& change) const {
    const auto repeats = [](const std::string& values, const std::string& condition) {
      return fmt::format(
          "EXISTS (SELECT FROM unnest(convoy_hit, convoy_next) AS convoy_other(convoy_is_hit) "
          "WHERE {} "
          "GROUP BY {} HAVING count(*) > 1 AND bool_or(convoy_is_hit))",
          condition, values);
    };
    std::string key_checks;
    for (const auto& key : table_->unique_keys) {
      const auto is_held =
          fmt::format("num_nulls({}) {} 0", columns_of("convoy_other", key.columns),
                      is_for_nulls(*table_, key.name) ? ">" : "=");
      key_checks += conflict_if(
          repeats(compared_columns(*table_, "convoy_other", key.columns), is_held), key);
    }
    const auto code = fmt::format("CONTINUE WHEN ({}) IS NOT TRUE; convoy_new := convoy_old; {}",
                                  change.condition, assignments(change));
    return fmt::format(
        update_work, fmt::arg("assignments", with_columns("convoy_old", code, change.alias)),
        fmt::arg("row_checks", row_checks(change)), fmt::arg("outer_checks", outer_checks(change)),
        fmt::arg("has_twins", change.seeks_twins
                                  ? repeats(row_value(*table_, "convoy_other").list(), "true")
                                  : "false"),
        fmt::arg("key_checks", key_checks));
  }

  std::string remove(const Change& change) const {
    const auto code = fmt::format(
        "IF ({}) THEN convoy_gone := convoy_gone || abs(convoy_origins[convoy_i]); CONTINUE; END "
        "IF;",
        change.condition);
    return fmt::format(delete_work,
                       fmt::arg("test", with_columns("convoy_old", code, change.alias)));
  }

  std::string note(size_t change_index, Event event) const {
    const auto found = note_for(*scene_, change_index, event);
    if (!found) return "";
    return fmt::format(
        "INSERT INTO {} VALUES (convoy_row.convoy_id, {}, {}); convoy_counts[1] := "
        "convoy_counts[1] + 1; {}",
        outcomes_table(*scene_), change_index, found->sql(),
        found->fate == Fate::Rejected ? "convoy_counts[2] := convoy_counts[2] + 1;" : "");
  }

  std::string run(size_t change_index) const {
    const auto& change = scene_->change(change_index);
    return fmt::format(
        statement,
        fmt::arg("work", change.verb == Verb::Insert   ? insert(change)
                         : change.verb == Verb::Update ? update(change)
                                                       : remove(change)),
        fmt::arg("outcomes", outcomes_table(*scene_)), fmt::arg("change_index", change_index),
        fmt::arg("conflict", static_cast<int>(conflict_fate(*scene_, change_index))),
        fmt::arg("on_twin", note(change_index, Event::Duplicate)),
        fmt::arg("on_missing", note(change_index, Event::Missing) +
                                   (change.inserts_if_missing ? run(change_index + 1) : "")),
        fmt::arg("on_extra", note(change_index, Event::Extra)));
  }

  const Scene* scene_;
  size_t number_;
  const ChangedTable* table_;
};

}  // namespace

void fold(Scene& scene, size_t table, const std::string& turns) {
  const auto result = scene.session->run(
      fmt::format("DO {}; SELECT unnest(current_setting('convoy.counts')::bigint[])",
                  quote_literal(Folder(scene, table).text(turns))));
  auto row = result.begin();
  auto& progress = scene.progress;
  for (auto* count : {&progress.notes, &progress.rejects}) *count += row++->integer(0);
  for (auto& count : progress.changed) count += row++->integer(0);
}

}  // namespace convoy::changes
