#include "worker/changes/change_sql.h"

#include <fmt/core.h>

#include <algorithm>

#include "common/pg/quote.h"
#include "common/pg/work_table.h"
#include "worker/changes/keys.h"
#include "worker/changes/outcomes.h"

namespace convoy::changes {
namespace {

using pg::quote_name;

std::string with_sources(const Change& change, const std::string& rows) {
  return change.sources.empty() ? rows : rows + ", " + change.sources;
}

Change among(Change change, const std::string& tids) {
  if (!tids.empty()) {
    change.condition += fmt::format(" AND {}.ctid = ANY ('{}')", change.alias, tids);
  }
  return change;
}

// What follows FROM, for the rows that an UPDATE or a DELETE finds.
std::string found_rows(const ChangedTable& table, const Change& change, const std::string& rows) {
  return fmt::format("{} AS {}, {} WHERE {}", table.name, change.alias, with_sources(change, rows),
                     change.condition);
}

// A select list for the row that the change makes. Columns that it leaves out matter only to twins.
std::string new_row(const ChangedTable& table, const Change& change) {
  std::vector<std::string> items;
  for (const auto& column : table.columns) {
    const auto* value = find_value(change.values, column.name);
    if (column.generated || (value == nullptr && !change.seeks_twins)) continue;
    const auto otherwise = change.verb == Verb::Insert
                               ? column.default_sql
                               : change.alias + "." + quote_name(column.name);
    items.push_back(fmt::format("{} AS {}", value != nullptr ? value->sql : otherwise,
                                quote_name(column.name)));
  }
  return join(items);
}

std::string has_twin(const ChangedTable& table, const std::string& row) {
  return fmt::format("EXISTS (SELECT FROM {} AS {} WHERE {})", table.name, stored_row,
                     is_twin(table, row));
}

// Up to FROM.
std::string insert_head(const ChangedTable& table, const Change& change,
                        const std::string& distinct = {}) {
  std::vector<std::string> columns;
  for (const auto& value : change.values) columns.push_back(value.column);
  return fmt::format("INSERT INTO {0} AS convoy_held ({1}) OVERRIDING SYSTEM VALUE SELECT {2} {1}",
                     table.name, pg::quote_names(columns), distinct);
}

std::string update_or_delete(const ChangedTable& table, const Change& change,
                             const std::string& rows) {
  if (change.verb == Verb::Delete) {
    return fmt::format("DELETE FROM {} AS {} USING {} WHERE {}", table.name, change.alias,
                       with_sources(change, rows), change.condition);
  }
  std::vector<std::string> items;
  for (const auto& value : change.values) {
    items.push_back(quote_name(value.column) + " = " + value.sql);
  }
  return fmt::format("UPDATE {} AS {} SET {} FROM {} WHERE {}", table.name, change.alias,
                     join(items), with_sources(change, rows), change.condition);
}

// A select list of the slots that a whole statement fetches. All of them may be too many for one.
std::string slots_in(const Scene& scene, const std::string& whole) {
  std::vector<std::string> names;
  for (size_t slot = 0; slot < scene.plan->slots.size(); ++slot) {
    auto name = "convoy_" + pg::slot_column(slot);
    if (whole.find(name + ' ') != std::string::npos) names.push_back(std::move(name));
  }
  return join(names);
}

// Builds one statement with a WITH query for each stage. All of them see the table as it was when
// the statement began.
class SetStatement {
 public:
  SetStatement(const Scene& scene, size_t change_index, const std::string& filter,
               const std::string& tids, std::optional<int64_t> count)
      : scene_(&scene), table_(&scene.table_of(change_index)), count_(count) {
    const auto& change = scene.change(change_index);
    if (change.verb == Verb::Insert) {
      add_insert(change_index, scene.rows(filter));
      counts_ = "(SELECT count(*) FROM convoy_inserted), 0";
      return;
    }
    add_update_or_delete(change_index, among(change, tids), scene.rows(filter));
    counts_ = "(SELECT count(*) FROM convoy_changed), ";
    counts_ += change.inserts_if_missing ? "(SELECT count(*) FROM convoy_inserted)" : "0";
    if (change.inserts_if_missing) {
      add_insert(change_index + 1,
                 fmt::format("(SELECT convoy_at FROM convoy_odd WHERE {}) AS convoy_missing, {}",
                             is_missing, scene.row_at("convoy_at")));
    }
  }

  std::string text() {
    if (notes_.empty()) return fmt::format("WITH {} SELECT {}, 0, 0, NULL", join(stages_), counts_);
    add("convoy_noted", fmt::format("INSERT INTO {} {} RETURNING *", outcomes_table(*scene_),
                                    join(notes_, " UNION ALL ")));
    return fmt::format(
        "WITH {} SELECT {}, count(*), count(*) FILTER (WHERE fate = 1), "
        "min(convoy_change) FILTER (WHERE fate = 3 OR sqlstate = '23505') FROM convoy_noted",
        join(stages_), counts_);
  }

 private:
  static constexpr std::string_view is_missing = "changed = 0 AND cause = 0";

  void add(std::string_view name, const std::string& sql) {
    stages_.push_back(fmt::format("{} AS ({})", name, sql));
  }

  // `from` has the column convoy_at.
  void note(size_t change_index, Event event, const std::string& from) {
    if (const auto note = note_for(*scene_, change_index, event)) {
      notes_.push_back(
          fmt::format("SELECT convoy_at, {}, {} FROM {}", change_index, note->sql(), from));
    }
  }

  // The rows whose UPDATE would make twins: of two rows that it changes, or of one and another row.
  void add_clashes(const Change& change, const std::string& rows) {
    add("convoy_fresh",
        fmt::format(
            "SELECT convoy_id, {0}.tableoid AS convoy_table, {0}.ctid AS convoy_tid, {1} FROM {2}",
            change.alias, new_row(*table_, change), found_rows(*table_, change, rows)));
    add("convoy_clashes",
        fmt::format(
            "SELECT convoy_id FROM convoy_fresh GROUP BY convoy_id, {0} HAVING count(*) > 1 "
            "UNION ALL SELECT convoy_id FROM (SELECT convoy_id, {1}.tableoid, {1}.ctid FROM "
            "convoy_fresh, {2} AS {1} "
            "WHERE {3} EXCEPT SELECT convoy_id, convoy_table, convoy_tid FROM convoy_fresh) AS "
            "convoy_others",
            row_value(*table_, "convoy_fresh").list(), stored_row, table_->name,
            is_twin(*table_, "convoy_fresh")));
  }

  // Counting shows that each row has changed one other, in a fraction of the time of grouping.
  std::string may_have_odd_rows() const {
    if (!count_) return "true";
    return fmt::format(
        "((SELECT count(*) FROM convoy_changed) <> {0} OR "
        "(SELECT count(DISTINCT convoy_id) FROM convoy_changed) <> {0})",
        *count_);
  }

  // Rows are matched with their results by grouping, which no misjudged plan can make quadratic.
  void add_update_or_delete(size_t change_index, const Change& change, const std::string& rows) {
    auto statement = update_or_delete(*table_, change, rows);
    auto signs = fmt::format(
        "SELECT convoy_id, 0, 0 FROM {} UNION ALL SELECT convoy_id, 1, 0 FROM convoy_changed",
        rows);
    if (table_->filters_rows) {
      signs += " UNION ALL SELECT convoy_id, 0, 1 FROM " + found_rows(*table_, change, rows);
      note(change_index, Event::SetAside, "convoy_odd WHERE changed = 0 AND cause = 1");
    }
    if (change.seeks_twins) {
      add_clashes(change, rows);
      statement += " AND convoy_id NOT IN (SELECT convoy_id FROM convoy_clashes)";
      signs += " UNION ALL SELECT convoy_id, 0, 2 FROM convoy_clashes";
      note(change_index, Event::Duplicate, "convoy_odd WHERE cause = 2");
    }
    add("convoy_changed", statement + " RETURNING convoy_row.convoy_id");
    add("convoy_odd",
        fmt::format("SELECT convoy_at, sum(changed) AS changed, max(cause) AS cause FROM ({}) "
                    "AS signs(convoy_at, changed, cause) WHERE {} GROUP BY convoy_at HAVING "
                    "sum(changed) <> 1",
                    signs, may_have_odd_rows()));
    note(change_index, Event::Missing, fmt::format("convoy_odd WHERE {}", is_missing));
    note(change_index, Event::Extra, "convoy_odd WHERE changed > 1");
  }

  void add_insert(size_t change_index, const std::string& rows) {
    const auto& change = scene_->change(change_index);
    add("convoy_given",
        fmt::format("SELECT convoy_id AS convoy_at, convoy_place, {} FROM {} ORDER BY convoy_place",
                    new_row(*table_, change), rows));
    std::string kept = "convoy_given";
    if (change.seeks_twins) {
      add("convoy_twins",
          "SELECT convoy_at FROM convoy_given WHERE " + has_twin(*table_, "convoy_given"));
      note(change_index, Event::Duplicate, "convoy_twins");
      kept += " WHERE convoy_at NOT IN (SELECT convoy_at FROM convoy_twins)";
    }
    if (!table_->filters_rows) {
      return add("convoy_inserted",
                 fmt::format("{} FROM {} RETURNING 1", insert_head(*table_, change), kept));
    }
    // RETURNING cannot name the source's columns. Rows pass through an INSERT one at a time, so a
    // setting carries each one's ctid across.
    add("convoy_inserted",
        fmt::format("{} FROM (SELECT * FROM {} OFFSET 0) AS convoy_kept "
                    "WHERE set_config('convoy.row', convoy_at::text, true) IS NOT NULL "
                    "RETURNING current_setting('convoy.row')::tid",
                    insert_head(*table_, change), kept));
    note(change_index, Event::SetAside,
         fmt::format("(SELECT convoy_at FROM {} EXCEPT TABLE convoy_inserted) AS convoy_left",
                     kept));
  }

  const Scene* scene_;
  const ChangedTable* table_;
  std::optional<int64_t> count_;
  std::vector<std::string> stages_;
  std::vector<std::string> notes_;
  std::string counts_;
};

}  // namespace

std::string plain_sql(const Scene& scene, size_t change_index, const std::string& filter) {
  const auto& change = scene.change(change_index);
  const auto& table = scene.table_of(change_index);
  const auto rows = filter.empty() ? "(SELECT) AS convoy_row" : scene.rows(filter);
  if (!change.whole.empty()) {
    return fmt::format("WITH convoy_row AS (SELECT {} FROM {}) {}",
                       filter.empty() ? "" : slots_in(scene, change.whole), rows, change.whole);
  }
  if (change.verb != Verb::Insert) return update_or_delete(table, change, rows);
  const bool may_repeat = change.seeks_twins && table.is_set && !change.sources.empty();
  return fmt::format(
      "{} FROM (SELECT {} FROM {} OFFSET 0) AS convoy_given WHERE NOT {}",
      insert_head(table, change,
                  may_repeat ? fmt::format("DISTINCT ON ({})",
                                           row_value(table, "convoy_given").distinct_on())
                             : ""),
      new_row(table, change), with_sources(change, rows),
      change.seeks_twins ? has_twin(table, "convoy_given") : "false");
}

bool is_plain(const Scene& scene, size_t change_index) {
  const auto& change = scene.change(change_index);
  const auto& table = scene.table_of(change_index);
  if (!change.whole.empty() || (change.verb == Verb::Insert && !change.sources.empty())) {
    return true;
  }
  if (change.inserts_if_missing) {
    const auto& insert = scene.change(change_index + 1);
    if (!insert.whole.empty() || !insert.sources.empty()) return true;
  }
  if (change.verb == Verb::Update && change.seeks_twins) return false;
  // Rules cannot rewrite a WITH query, and one that changes nothing would still fire its triggers.
  return table.sees_statements || (!change.inserts_if_missing && !table.filters_rows);
}

std::string set_sql(const Scene& scene, size_t change_index, const std::string& filter,
                    const std::string& tids, std::optional<int64_t> count) {
  return SetStatement(scene, change_index, filter, tids, count).text();
}

// A row that was updated keeps the lock that the statement took on it.
std::string upsert_sql(const Scene& scene, size_t change_index, const std::string& filter,
                       std::optional<int64_t> count) {
  const auto& table = scene.table_of(change_index);
  const auto& insert = scene.change(change_index + 1);
  return fmt::format(
      "WITH convoy_changed AS ({} FROM (SELECT {} FROM {}) AS convoy_given {} RETURNING xmax = 0 "
      "AS is_new) "
      "SELECT {} - count(*), count(*), 0, 0 FROM convoy_changed WHERE is_new",
      insert_head(table, insert), new_row(table, insert), scene.rows(filter),
      scene.change(change_index).on_conflict,
      count ? std::to_string(*count)
            : fmt::format("(SELECT count(*) FROM {})", scene.rows(filter)));
}

void record(const pg::Result& result, size_t change_index, Progress& progress) {
  const auto& row = result.front();
  progress.changed[change_index] += row.integer(0);
  if (row.integer(1) > 0) progress.changed[change_index + 1] += row.integer(1);
  progress.notes += row.integer(2);
  progress.rejects += row.integer(3);
}

std::optional<size_t> change_with_twin(const Scene& scene, size_t change_index,
                                       const pg::Result& result) {
  if (!is_plain(scene, change_index)) {
    const auto& row = result.front();
    return row.is_null(4) ? std::nullopt : std::optional<size_t>(row.integer(4));
  }
  const auto& change = scene.change(change_index);
  const bool met_twin = change.verb == Verb::Insert && change.seeks_twins &&
                        change.sources.empty() && result.affected() == 0;
  return met_twin ? std::optional(change_index) : std::nullopt;
}

std::string found_sql(const Scene& scene, size_t change_index, const std::string& filter,
                      const std::string& tids) {
  const auto change = among(scene.change(change_index), tids);
  return fmt::format(
      "SELECT convoy_id, {} FROM {}",
      scene.table_of(change_index).method == Method::RowByRow ? "NULL" : change.alias + ".ctid",
      found_rows(scene.table_of(change_index), change, scene.rows(filter)));
}

pg::RowValue row_value(const ChangedTable& table, const std::string& row) {
  pg::RowValue value;
  for (const auto& column : table.columns) {
    if (!column.generated) value.add(row + "." + quote_name(column.name), column.type);
  }
  return value;
}

// The equalities add nothing for a SET table, but let its indexes be used.
std::string is_twin(const ChangedTable& table, const std::string& row) {
  auto condition = row_value(table, stored_row).identical_to(row_value(table, row));
  const bool nulls_collide = has_colliding_nulls(table, table.twin_key);
  for (const auto& column : table.columns) {
    const bool is_key = std::find(table.twin_key.begin(), table.twin_key.end(), column.name) !=
                        table.twin_key.end();
    const bool helps = table.is_set && column.is_indexed && column.type.kind != TypeKind::Other;
    if (column.generated || (!is_key && !helps)) continue;
    const auto stored = compared_column(stored_row, column);
    const auto given = pg::comparable(row + "." + quote_name(column.name) + column.collation,
                                      column.type.equality);
    condition +=
        (is_key && !nulls_collide) || column.not_null
            ? fmt::format(" AND {} = {}", stored, given)
            : fmt::format(" AND ({0} = {1} OR {0} IS NULL AND {1} IS NULL)", stored, given);
  }
  return condition;
}

}  // namespace convoy::changes
