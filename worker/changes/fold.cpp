#include "worker/changes/fold.h"

#include <fmt/core.h>

#include <algorithm>

#include "common/pg/quote.h"
#include "worker/changes/change_sql.h"
#include "worker/changes/outcomes.h"
#include "worker/changes/turns.h"

namespace convoy::changes {
namespace {

using pg::quote_literal;
using pg::quote_name;

// `convoy_rows` are the current key's. For each, `convoy_origins` has 0 if it is new, else the
// stored row's place in `convoy_tids`, negated once it has changed. Results are written for many
// keys at once. `convoy_counts` has the notes, the rejects, and each step's changed rows.
constexpr std::string_view program = R"(
#variable_conflict use_column
DECLARE
  convoy_row record; convoy_first bigint; convoy_first_step integer;
  convoy_rows {table}[] := '{{}}'; convoy_origins integer[] := '{{}}';
  convoy_next {table}[]; convoy_next_origins integer[]; convoy_gone integer[]; convoy_hit boolean[];
  convoy_old {table}; convoy_new {table}; convoy_stored {table};
  convoy_tids tid[] := '{{}}'; convoy_oids oid[] := '{{}}'; convoy_deleted integer[] := '{{}}';
  convoy_updated {table}[] := '{{}}'; convoy_updated_at integer[] := '{{}}'; convoy_inserted {table}[] := '{{}}';
  convoy_hits integer; convoy_has_twin boolean; convoy_field text; convoy_state text; convoy_message text;
  convoy_counts bigint[] := array_fill(0, ARRAY[{counts}]);
BEGIN
  FOR convoy_row IN {query} LOOP
    IF convoy_row.convoy_lead IS DISTINCT FROM convoy_first OR convoy_row.convoy_lead_step <> convoy_first_step THEN
      FOR convoy_i IN 1 .. cardinality(convoy_rows) LOOP
        IF convoy_origins[convoy_i] = 0 THEN
          convoy_inserted := convoy_inserted || convoy_rows[convoy_i];
        ELSIF convoy_origins[convoy_i] < 0 THEN
          convoy_updated := convoy_updated || convoy_rows[convoy_i];
          convoy_updated_at := convoy_updated_at || -convoy_origins[convoy_i];
        END IF;
      END LOOP;
      IF convoy_row.convoy_lead IS NULL OR cardinality(convoy_tids) + cardinality(convoy_inserted) >= 500 THEN
        SET LOCAL enable_seqscan = off;
        {writes}
        convoy_tids := '{{}}'; convoy_oids := '{{}}'; convoy_deleted := '{{}}';
        convoy_updated := '{{}}'; convoy_updated_at := '{{}}'; convoy_inserted := '{{}}';
      END IF;
      convoy_rows := '{{}}'; convoy_origins := '{{}}';
      convoy_first := convoy_row.convoy_lead; convoy_first_step := convoy_row.convoy_lead_step;
    END IF;
    IF convoy_row.convoy_turn = 0 THEN
      convoy_tids := convoy_tids || convoy_row.convoy_tid; convoy_oids := convoy_oids || convoy_row.convoy_oid;
      convoy_rows := convoy_rows || convoy_row.convoy_held; convoy_origins := convoy_origins || cardinality(convoy_tids);
    {steps}
    END IF;
    EXIT WHEN convoy_counts[2] >= {rejects_allowed};
  END LOOP;
  SET LOCAL enable_seqscan TO DEFAULT;
  PERFORM set_config('convoy.counts', convoy_counts::text, true);
END)";

// The operations by key, each key's after its stored rows, and at last a row that ends the last
// key.
constexpr std::string_view query = R"(
  WITH convoy_held AS (
    SELECT convoy_lead, convoy_lead_step, 0, NULL::integer, NULL::tid, convoy_stored, convoy_stored.ctid, convoy_stored.tableoid
    FROM {turns} JOIN {table} AS convoy_stored ON {same_key} WHERE {is_first} {locking})
  SELECT convoy_items.*, convoy_row.* FROM (
    SELECT convoy_lead, convoy_lead_step, convoy_turn, convoy_step, convoy_id AS convoy_at,
      NULL::{table} AS convoy_held, NULL::tid AS convoy_tid, NULL::oid AS convoy_oid FROM {turns} WHERE convoy_turn > 0
    UNION ALL TABLE convoy_held UNION ALL SELECT NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL
    ORDER BY 1, 2, 3) AS convoy_items LEFT JOIN {row} ON true
  ORDER BY convoy_lead, convoy_lead_step, convoy_turn)";

// A statement changes the key's rows only at its very end, so an error leaves them as they were.
constexpr std::string_view statement = R"(
  convoy_hits := 0; convoy_has_twin := false; convoy_field := ''; convoy_state := NULL;
  BEGIN
    {work}
  EXCEPTION WHEN data_exception OR integrity_constraint_violation OR plpgsql_error THEN
    convoy_state := SQLSTATE; convoy_message := left(SQLERRM, 1000);
  END;
  IF convoy_state IS NOT NULL THEN
    INSERT INTO {outcomes} VALUES (convoy_row.convoy_id, {step}, CASE convoy_state WHEN '23505' THEN {conflict} ELSE 1 END,
      false, 0, convoy_state, convoy_message, convoy_field);
    convoy_counts[1] := convoy_counts[1] + 1;
    convoy_counts[2] := convoy_counts[2] + (convoy_state <> '23505' OR {conflict} = 1)::integer;
  ELSIF convoy_has_twin THEN
    {on_twin}
  ELSIF convoy_hits = 0 THEN
    {on_missing}
  ELSE
    convoy_counts[{step} + 3] := convoy_counts[{step} + 3] + convoy_hits;
    IF convoy_hits > 1 THEN {on_extra} END IF;
  END IF;)";

constexpr std::string_view insert_work = R"(
    convoy_new := NULL; {assignments} {row_checks}
    IF cardinality(convoy_rows) > 0 AND {compares} THEN
      FOREACH convoy_stored IN ARRAY convoy_rows LOOP convoy_has_twin := convoy_has_twin OR ({is_twin}) IS TRUE; END LOOP;
      FOREACH convoy_stored IN ARRAY convoy_rows LOOP EXIT WHEN convoy_has_twin; {key_checks} END LOOP;
    END IF;
    IF NOT convoy_has_twin THEN
      {outer_checks}
      convoy_rows := convoy_rows || convoy_new; convoy_origins := convoy_origins || 0; convoy_hits := 1;
    END IF;)";

constexpr std::string_view update_work = R"(
    convoy_next := convoy_rows; convoy_next_origins := convoy_origins;
    IF cardinality(convoy_rows) > 1 THEN convoy_hit := array_fill(false, ARRAY[cardinality(convoy_rows)]); END IF;
    FOR convoy_i IN 1 .. cardinality(convoy_rows) LOOP
      convoy_old := convoy_rows[convoy_i];
      {assignments} {row_checks} {outer_checks}
      convoy_next[convoy_i] := convoy_new; convoy_next_origins[convoy_i] := -abs(convoy_origins[convoy_i]);
      convoy_hit[convoy_i] := true; convoy_hits := convoy_hits + 1;
    END LOOP;
    IF convoy_hits > 0 AND cardinality(convoy_next) > 1 THEN
      convoy_has_twin := {has_twins};
      IF NOT convoy_has_twin THEN {key_checks} END IF;
    END IF;
    IF NOT convoy_has_twin THEN convoy_rows := convoy_next; convoy_origins := convoy_next_origins; END IF;)";

constexpr std::string_view delete_work = R"(
    convoy_next := '{{}}'; convoy_next_origins := '{{}}'; convoy_gone := '{{}}';
    FOR convoy_i IN 1 .. cardinality(convoy_rows) LOOP
      convoy_old := convoy_rows[convoy_i];
      {test}
      convoy_next := convoy_next || convoy_old; convoy_next_origins := convoy_next_origins || convoy_origins[convoy_i];
    END LOOP;
    convoy_hits := cardinality(convoy_gone); convoy_rows := convoy_next; convoy_origins := convoy_next_origins;
    FOR convoy_i IN 1 .. convoy_hits LOOP
      IF convoy_gone[convoy_i] > 0 THEN convoy_deleted := convoy_deleted || convoy_gone[convoy_i]; END IF;
    END LOOP;)";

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
    std::string steps;
    for (const size_t step : scene_->steps(number_)) {
      steps += fmt::format("ELSIF convoy_row.convoy_step = {} THEN {}\n", step, run(step));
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
        fmt::arg("writes", writes()), fmt::arg("steps", steps),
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
      if (has(Verb::Update, column.name))
        items.push_back(fmt::format("{0} = convoy_item.{0}", quote_name(column.name)));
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
      if (column.generated)
        generated +=
            fmt::format("convoy_new.{} := ({});", quote_name(column.name), column.default_sql);
      if (!column.not_null ||
          (value == nullptr && change.verb == Verb::Update && !column.generated))
        continue;
      nulls += raise_if(
          fmt::format("num_nulls(convoy_new.{}) > 0", quote_name(column.name)), "23502",
          fmt::format(R"(null value in column "{}" violates not-null constraint)", column.name),
          value != nullptr ? value->field : "");
    }
    std::string checks;
    for (const auto& rule : table_->rules) {
      if (rule.columns.empty())
        checks += raise_if(fmt::format("NOT ({})", rule.condition), rule.sqlstate, rule.message);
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
          conflict_if(fmt::format("EXISTS (SELECT FROM {} AS convoy_other WHERE ({}) = ({}) AND "
                                  "ROW({}) IS DISTINCT FROM ROW({}))",
                                  table_->name, columns_of("convoy_other", key.columns),
                                  columns_of("convoy_new", key.columns),
                                  replace_all(stored_key, stored_row, "convoy_other"),
                                  replace_all(stored_key, stored_row, "convoy_new")),
                      key));
    }
    for (const auto& rule : table_->rules) {
      if (!rule.columns.empty())
        add(rule.columns,
            raise_if(fmt::format("NOT ({})", rule.condition), rule.sqlstate, rule.message));
    }
    return code;
  }

  std::string insert(const Change& change) const {
    std::string key_checks;
    for (const auto& key : table_->unique_keys) {
      key_checks += conflict_if(fmt::format("({}) = ({})", columns_of(stored_row, key.columns),
                                            columns_of("convoy_new", key.columns)),
                                key);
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
      const auto values = columns_of("convoy_other", key.columns);
      key_checks += conflict_if(repeats(values, fmt::format("num_nulls({}) = 0", values)), key);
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

  std::string note(size_t step, Event event) const {
    const auto found = note_for(*scene_, step, event);
    if (!found) return "";
    return fmt::format(
        "INSERT INTO {} VALUES (convoy_row.convoy_id, {}, {}); convoy_counts[1] := "
        "convoy_counts[1] + 1; {}",
        outcomes_table(*scene_), step, found->sql(),
        found->fate == Fate::Rejected ? "convoy_counts[2] := convoy_counts[2] + 1;" : "");
  }

  std::string run(size_t step) const {
    const auto& change = scene_->change(step);
    return fmt::format(statement,
                       fmt::arg("work", change.verb == Verb::Insert   ? insert(change)
                                        : change.verb == Verb::Update ? update(change)
                                                                      : remove(change)),
                       fmt::arg("outcomes", outcomes_table(*scene_)), fmt::arg("step", step),
                       fmt::arg("conflict", static_cast<int>(conflict_fate(*scene_, step))),
                       fmt::arg("on_twin", note(step, Event::Duplicate)),
                       fmt::arg("on_missing", note(step, Event::Missing) +
                                                  (change.inserts_if_missing ? run(step + 1) : "")),
                       fmt::arg("on_extra", note(step, Event::Extra)));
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
