// A row of the work table is waiting while its `sqlstate` is NULL. Each phase marks the rows that
// it refuses; the last one copies marked rows to the error tables.
#include "worker/sinks/table/application.h"

#include <fmt/core.h>

#include <algorithm>

#include "common/hint.h"
#include "common/pg/error_table.h"
#include "common/pg/identical_rows.h"
#include "common/pg/ledger.h"
#include "common/pg/quote.h"
#include "worker/sinks/table/narrow.h"
#include "worker/sinks/table/reject_text.h"

namespace convoy {
namespace {

constexpr size_t page_rows = 100'000;
constexpr std::string_view conflicting = "sqlstate IN ('23505', '23P01')";

// Rows by their place in the input, both ends included.
struct Range {
  int64_t first;
  int64_t last;
  int64_t rows;

  std::string waiting() const {
    return fmt::format("place BETWEEN {} AND {} AND sqlstate IS NULL", first, last);
  }
};

// Those of a table that has a value for each column of the INSERT.
std::vector<Slot> slots_for(const Insertion& target) {
  std::vector<Slot> slots;
  slots.reserve(target.columns.size());
  for (const auto& column : target.columns) slots.push_back({.type = column.type});
  return slots;
}

class Application {
 public:
  Application(pg::Connection& session, const TargetPlan& plan, const Counts& so_far)
      : session_(&session),
        plan_(&plan),
        target_(&plan.target),
        server_text_(session),
        rejected_before_(so_far.rejected),
        table_(plan.tables.work),
        layout_(slots_for(plan.target)) {
    for (size_t i = 0; i < target_->columns.size(); ++i) {
      names_.push_back(target_->columns[i].name);
      values_.push_back(layout_.value(i));
    }
  }

  Written run() {
    session_->run("SET LOCAL work_mem = '64MB'; SET LOCAL jit = off");
    index();
    written_.counts.staged = -all_waiting().rows;
    if (target_->replaces()) empty_target(*session_, *target_);
    if (target_->computed) compute();
    if (target_->drops_identical && may_go_on()) drop_identical();
    if (target_->self_references.empty()) {
      insert_waiting(false);
    } else {
      insert_self_referring();
    }
    if (has_violations()) settle_violations();
    publish_rejects();
    if (target_->existing_rows == ExistingRows::Replace && written_.counts.applied == 0 &&
        may_go_on()) {
      throw Failure(
          fmt::format("there are no rows to put in place of those in {}", target_->table),
          hint_for_each("to empty the table all the same, set ExistingRows = 'ReplaceEvenWithNone'",
                        "to empty the table all the same, add --allow-empty"));
    }
    // Another target may follow in this transaction.
    if (target_->computed) session_->run("DROP TABLE " + table_);
    return written_;
  }

 private:
  using WriteRange = std::function<void(const Range&)>;
  using RefuseRow = std::function<void(int64_t place, const pg::Error&)>;

  bool has_violations() const { return !plan_->tables.violations.empty(); }
  bool may_go_on() const {
    return plan_->blames_files ||
           static_cast<uint64_t>(rejected_before_ + written_.counts.rejected) <
               plan_->limits.rejected;
  }

  void index() {
    session_->run(
        fmt::format("CREATE INDEX ON {0} (place); ANALYZE {0} (place, sqlstate)", table_));
  }

  Range all_waiting() {
    const auto result = session_->run(fmt::format(
        "SELECT min(place), max(place), count(*) FROM {} WHERE sqlstate IS NULL", table_));
    return {result.front().integer(0), result.front().integer(1), result.front().integer(2)};
  }

  pg::RowValue row_value() const {
    pg::RowValue value;
    for (size_t i = 0; i < values_.size(); ++i) {
      value.add("staged." + values_[i], target_->columns[i].type);
    }
    return value;
  }

  // `condition` may call the table `staged`.
  int64_t mark(const Cause& cause, const std::string& condition) {
    return session_
        ->run(fmt::format("UPDATE {} AS staged SET errorcode = $1, errorfieldname = $2, sqlstate = "
                          "$3, errormsg = $4 WHERE {}",
                          table_, condition),
              {cause.code, server_text_(cause.field), cause.sqlstate, server_text_(cause.message)})
        .affected();
  }

  void reject(int64_t place, const Cause& cause, bool is_violation) {
    const int64_t rest_of_file = plan_->blames_files ? pg::position_of(1, 0) - 1 : 0;
    mark(cause, fmt::format("place BETWEEN {} AND {}", place, place | rest_of_file));
    ++(is_violation ? written_.counts.violations : written_.counts.rejected);
  }

  void narrow_waiting(const WriteRange& write, const RefuseRow& refuse) {
    for (int64_t after = -1; may_go_on();) {
      std::vector<int64_t> places;
      for (const auto& row : session_->run(fmt::format(
               "SELECT place FROM {} WHERE place > {} AND sqlstate IS NULL ORDER BY place LIMIT {}",
               table_, after, page_rows))) {
        places.push_back(row.integer(0));
      }
      if (places.empty()) return;
      narrow(places.size(),
             {[&](size_t begin, size_t end) {
                return try_writing(*session_, [&] {
                  write({places[begin], places[end - 1], static_cast<int64_t>(end - begin)});
                });
              },
              [&](size_t row, const pg::Error& error) {
                refuse(places[row], error);
                return may_go_on();
              }});
      after = places.back();
    }
  }

  // A FROM item in which each slot goes by its name.
  std::string slots() const { return table_ + pg::WorkLayout(plan_->slots).unpacking(); }

  // The field of the first column whose expression fails for this row.
  std::string blame_field(int64_t place) {
    std::string field;
    const auto from = slots();
    session_->run("SAVEPOINT blame");
    for (size_t i = 0; i < values_.size() && field.empty(); ++i) {
      const auto& column = target_->columns[i];
      const auto sql = fmt::format(
          "INSERT INTO pg_temp.convoy_computed (place, {}) SELECT place, {} FROM {} WHERE place = "
          "{}",
          values_[i], column.sql, from, place);
      if (try_writing(*session_, [&] { session_->run(sql); })) field = column.field;
    }
    session_->run("ROLLBACK TO blame; RELEASE blame");
    return field;
  }

  // Goes on in a second table, whose values are the target's. Each expression runs once a row.
  void compute() {
    std::vector<std::string> expressions;
    for (const auto& column : target_->columns) expressions.push_back(column.sql);
    session_->run(fmt::format("CREATE TEMP TABLE convoy_computed ({}) ON COMMIT DROP",
                              pg::work_definition(slots_for(*target_))));
    narrow_waiting(
        [&](const Range& range) {
          session_->run(
              fmt::format("INSERT INTO pg_temp.convoy_computed (place, dataparcel, {}) SELECT "
                          "place, dataparcel, {} FROM {} WHERE {} ORDER BY place",
                          join(values_), join(expressions), slots(), range.waiting()));
        },
        [&](int64_t place, const pg::Error& error) {
          auto cause = cause_of(error, *plan_);
          cause.field = blame_field(place);
          reject(place, cause, false);
        });
    publish_rejects();
    table_ = "pg_temp.convoy_computed";
    index();
  }

  // No index serves this join, so a nested loop would scan the target for each row. The planner
  // chooses one when it expects few rows, as it does of those that have just been marked.
  void drop_if_in_target(std::string_view condition) {
    session_->run("SET LOCAL enable_nestloop = off");
    written_.counts.duplicates +=
        session_
            ->run(fmt::format("DELETE FROM {} AS staged WHERE {} AND {}", table_, condition,
                              pg::in_target(*target_, row_value())))
            .affected();
    session_->run("SET LOCAL enable_nestloop TO DEFAULT");
  }

  // Hashes find the few rows that are worth comparing.
  void drop_identical() {
    const auto value = row_value();
    written_.counts.duplicates +=
        session_
            ->run(fmt::format("DELETE FROM {0} WHERE place IN (SELECT place FROM ("
                              "SELECT place, row_number() OVER (PARTITION BY {2} ORDER BY place) "
                              "AS nth FROM {0} AS staged "
                              "WHERE sqlstate IS NULL AND {1} IN (SELECT {1} FROM {0} AS staged "
                              "WHERE sqlstate IS NULL GROUP BY 1 HAVING count(*) > 1)"
                              ") AS alike WHERE nth > 1)",
                              table_, value.hash(), value.list()))
            .affected();
    if (!session_->run(fmt::format("SELECT FROM {} LIMIT 1", target_->table)).empty()) {
      drop_if_in_target("sqlstate IS NULL");
    }
  }

  void insert(const Range& range) {
    const auto insert_from =
        fmt::format("INSERT INTO {} ({}) OVERRIDING SYSTEM VALUE SELECT {} FROM", target_->table,
                    pg::quote_names(names_), join(values_));
    const auto rows = fmt::format("{} WHERE {} ORDER BY place", table_, range.waiting());
    auto& counts = written_.counts;
    if (!target_->skips_conflicts) {
      const int64_t inserted = session_->run(insert_from + " " + rows).affected();
      counts.applied += inserted;
      if (target_->filters_rows) counts.filtered += range.rows - inserted;
      session_->run(pg::note_xids_sql(*plan_));
      return;
    }
    // RETURNING cannot name the source's columns. Rows pass through an INSERT one at a time, so a
    // setting carries each one's place across.
    const auto result = session_->run(fmt::format(
        "WITH inserted AS ({0} (SELECT place, {1} FROM {2} OFFSET 0) AS ordered "
        "WHERE set_config('convoy.place', place::text, true) IS NOT NULL ON CONFLICT DO NOTHING "
        "RETURNING current_setting('convoy.place')::bigint AS place), "
        "skipped AS (UPDATE {3} SET errorcode = 2801, sqlstate = '23505', errormsg = '{5} the same "
        "key' "
        "WHERE place = ANY (ARRAY(SELECT place FROM {3} WHERE {4} EXCEPT SELECT place FROM "
        "inserted)) RETURNING 1) "
        "SELECT (SELECT count(*) FROM inserted), (SELECT count(*) FROM skipped)",
        insert_from, join(layout_.column_names()), rows, table_, range.waiting(),
        target_->existing_rows == ExistingRows::Keep
            ? "a row of the table, or an earlier one of the input, has"
            : "an earlier row has"));
    counts.applied += result.front().integer(0);
    counts.violations += result.front().integer(1);
    session_->run(pg::note_xids_sql(*plan_));
  }

  bool lacks_parent(const pg::Error& error) const {
    const auto& references = target_->self_references;
    return std::any_of(references.begin(), references.end(),
                       [&](const auto& key) { return key.name == error.fields.constraint; });
  }

  // With `postpone`, a row whose parent is missing goes on waiting, and inserted rows do not.
  void insert_waiting(bool postpone) {
    narrow_waiting(
        [&](const Range& range) {
          insert(range);
          if (postpone) {
            session_->run(fmt::format("DELETE FROM {} WHERE {}", table_, range.waiting()));
          }
        },
        [&](int64_t place, const pg::Error& error) {
          if (!postpone || !lacks_parent(error)) {
            reject(place, cause_of(error, *plan_), error.is_conflict() && has_violations());
          }
        });
  }

  // Rejects the rows that are bad in themselves, and inserts none: a row that is inserted while an
  // earlier one waits for its parent could take that one's key.
  void reject_by_trial() {
    const auto counts = written_.counts;
    std::vector<std::pair<int64_t, Cause>> bad;
    session_->run("SAVEPOINT trial");
    narrow_waiting([&](const Range& range) { insert(range); },
                   [&](int64_t place, const pg::Error& error) {
                     if (!lacks_parent(error) && !error.is_conflict() && bad.size() < page_rows) {
                       bad.emplace_back(place, cause_of(error, *plan_));
                     }
                   });
    session_->run("ROLLBACK TO trial; RELEASE trial");
    written_.counts = counts;
    for (const auto& [place, cause] : bad) reject(place, cause, false);
  }

  // Rejects rows whose parent is neither in the target nor waiting.
  int64_t reject_orphans(const SelfReference& key) {
    if (key.columns.empty()) return 0;
    const auto index_of = [&](const std::string& name) {
      return static_cast<size_t>(std::find(names_.begin(), names_.end(), name) - names_.begin());
    };
    std::string condition = "sqlstate IS NULL";
    std::string waiting_parent = "parent.sqlstate IS NULL";
    std::string stored_parent = "true";
    for (size_t i = 0; i < key.columns.size(); ++i) {
      const size_t column = index_of(key.columns[i]);
      const size_t parent = index_of(key.parents[i]);
      if (column == names_.size() || parent == names_.size()) return 0;
      condition += fmt::format(" AND staged.{} IS NOT NULL", values_[column]);
      waiting_parent += fmt::format(" AND parent.{} = staged.{}", values_[parent], values_[column]);
      stored_parent += fmt::format(" AND parent.{} = staged.{}", pg::quote_name(key.parents[i]),
                                   values_[column]);
    }
    const int64_t orphans =
        mark({target_->columns[index_of(key.columns[0])].field, "23503", pg::error_code("23503"),
              fmt::format("foreign key {} finds no parent row", pg::quote_name(key.name))},
             fmt::format("{} AND NOT EXISTS (SELECT FROM {} AS parent WHERE {}) AND NOT EXISTS "
                         "(SELECT FROM {} AS parent WHERE {})",
                         condition, table_, waiting_parent, target_->table, stored_parent));
    written_.counts.rejected += orphans;
    return orphans;
  }

  // A foreign key is checked when a statement ends, so one statement lets children come before
  // their parents. Each round clears away some of what keeps that statement from succeeding.
  void insert_self_referring() {
    bool has_tried = false;
    for (int64_t left = -1; may_go_on();) {
      for (const auto& key : target_->self_references) {
        while (!target_->filters_rows && reject_orphans(key) > 0) {
        }
      }
      const auto all = all_waiting();
      if (!may_go_on() || !try_writing(*session_, [&] { insert(all); })) return;
      if (!std::exchange(has_tried, true)) {
        reject_by_trial();
        continue;
      }
      const bool stuck = std::exchange(left, all.rows) == all.rows;
      insert_waiting(!stuck);
      if (stuck) return;
    }
  }

  std::string with_paths() const {
    return fmt::format(
        "{} JOIN (SELECT DISTINCT file, path FROM {} WHERE part = 0 AND NOT direct) AS files ON "
        "file = place >> {}",
        table_, plan_->tables.ledger, pg::line_bits);
  }
  static std::string line_number() {
    return fmt::format("place & {}", (int64_t{1} << pg::line_bits) - 1);
  }
  // What both error tables say about a row, in the order of `violation_columns`.
  std::vector<pg::ErrorValue> account() const {
    return {{"errorcode", "errorcode"},
            {"dataparcel", "dataparcel"},
            {"sqlstate", "sqlstate"},
            {"errormsg", "errormsg"},
            {"sourcefile", "path"},
            {"sourceline", line_number()},
            {"jobid", pg::quote_literal(server_text_(plan_->stamp.job_id))}};
  }

  // A row that conflicts with its identical twin is a duplicate, not a violation.
  void settle_violations() {
    auto& counts = written_.counts;
    if (counts.violations == 0) return;
    const int64_t duplicates_before = counts.duplicates;
    drop_if_in_target(conflicting);
    counts.violations -= counts.duplicates - duplicates_before;
    auto added = account();
    for (size_t i = 0; i < added.size(); ++i) added[i].column = plan_->tables.violation_columns[i];
    std::vector<pg::ErrorValue> values;
    for (size_t i = 0; i < names_.size(); ++i) {
      values.push_back({names_[i], values_[i], target_->columns[i].type.name});
    }
    const auto write = [&] {
      session_->run(
          fmt::format("{} FROM {} WHERE {} ORDER BY place",
                      pg::insert_errors_sql(*session_, plan_->tables.violations, added, values),
                      with_paths(), conflicting));
    };
    if (!try_writing(*session_, write)) return;
    // A row that nearly fills a page leaves no room for the account. Its record has the values.
    for (auto& value : values) value.sql = "NULL";
    write();
  }

  void publish_rejects() {
    const auto bad =
        fmt::format("file, path, {}, errorfieldname, errormsg FROM {} WHERE sqlstate IS NOT NULL",
                    line_number(), with_paths());
    const auto samples = session_->run(
        plan_->blames_files ? fmt::format("SELECT DISTINCT ON (file) {} ORDER BY file, place", bad)
                            : fmt::format("SELECT {} ORDER BY place LIMIT {}", bad, max_samples));
    for (const auto& row : samples) {
      const auto line = static_cast<uint64_t>(row.integer(2));
      Sample sample{
          static_cast<uint32_t>(row.integer(0)), line,
          describe_reject(row.text(1), line, {.field = row.text(3), .message = row.text(4)})};
      plan_->blames_files ? written_.samples.push_back(std::move(sample))
                          : add_sample(written_.samples, std::move(sample));
    }
    if (samples.empty() || plan_->tables.rejects.empty()) return;
    auto values = account();
    values.push_back({"errorfieldname", "errorfieldname"});
    session_->run(fmt::format(
        "{} FROM {} WHERE sqlstate IS NOT NULL AND NOT ({} AND {}) ORDER BY place",
        pg::insert_errors_sql(*session_, plan_->tables.rejects, values), with_paths(),
        has_violations() && !(target_->computed && table_ == plan_->tables.work), conflicting));
  }

  pg::Connection* session_;
  const TargetPlan* plan_;
  const Insertion* target_;
  ServerText server_text_;
  int64_t rejected_before_;
  std::string table_;
  pg::WorkLayout layout_;  // Of `table_`, once its values are the target's.
  std::vector<std::string> names_;
  std::vector<std::string> values_;  // Likewise.
  Written written_{.split = application_id};
};

}  // namespace

// Unlike TRUNCATE, this lets other clients read the old rows until the commit.
void empty_target(pg::Connection& session, const Insertion& target) {
  session.run(
      fmt::format("LOCK TABLE {0} IN SHARE ROW EXCLUSIVE MODE; DELETE FROM {0}", target.table));
}

Written apply_staged_rows(pg::Connection& session, const TargetPlan& plan, const Counts& so_far) {
  return Application(session, plan, so_far).run();
}

}  // namespace convoy
