#include "coordinator/run/transfer/step_ledger.h"

#include <fmt/core.h>

#include <algorithm>

#include "common/hash.h"
#include "common/pg/ledger_object.h"
#include "coordinator/run/context/dead_end.h"
#include "coordinator/run/context/own_tables.h"
#include "coordinator/run/resume/dead_runs.h"

namespace convoy::run {

bool StepLedger::exists() { return ledger_exists(session(), *plan_); }

void StepLedger::create() {
  if (exists()) return;
  is_object() ? pg::create_ledger_object(session(), plan_->tables.ledger_object)
              : create_own_table(session(), plan_->tables.ledger, OwnTable::Ledger,
                                 pg::ledger_definition());
}

LedgerContents StepLedger::read() {
  return exists() ? read_contents(session(), *plan_) : LedgerContents();
}

bool StepLedger::is_unused() {
  return is_object()
             ? read().recorded.empty()
             : !exists() ||
                   session().run("SELECT FROM " + plan_->tables.ledger + " LIMIT 1").empty();
}

// Dead runs are settled before the step begins. This is for earlier steps of the run itself, which
// -n or -s has passed over, and for a run that has come and gone while the job had no session.
bool StepLedger::clear_out_others(const LedgerContents& contents) {
  std::vector<Stamp> others;
  for (const auto& [name, other] : contents.others) {
    const auto& [run, step] = name;
    if (other.is_paused) continue;
    others.push_back({run, step});
    if (!other.has_committed || run == plan_->stamp.run) continue;
    throw DeadEnd(
        fmt::format(
            "the ledger {} holds rows that another, unfinished run has committed in its step {}",
            plan_->tables.ledger, step),
        fmt::format("finish that job, or remove its rows and give it up with: {}",
                    give_up_command(*database_, run)));
  }
  for (const auto& stamp : others) {
    remove_entries(session(), {.tables = plan_->tables, .stamp = stamp});
  }
  return !others.empty();
}

// Staged rows can be applied only by a plan that gives their columns the same meaning.
std::string StepLedger::shape() const {
  auto text = plan_->target.table + pg::work_definition(plan_->slots);
  for (const auto& column : plan_->target.columns) text += column.name + column.sql;
  return to_hex(hash_bytes(text + dml_));
}

bool StepLedger::work_table_fits() {
  return own_table_exists(session(), plan_->tables.work, OwnTable::Work) &&
         session()
                 .run("SELECT col_description($1::regclass, 1)", {plan_->tables.work})
                 .front()
                 .text(0) == shape();
}

// A crash of the server empties an unlogged table, and leaves the ledger as it was.
bool StepLedger::work_table_is_whole(const LedgerContents& contents) {
  return work_table_fits() &&
         session().run("SELECT count(*) FROM " + plan_->tables.work).front().integer(0) ==
             contents.work_rows;
}

void StepLedger::discard_staged(uint32_t first_file) {
  const auto& tables = plan_->tables;
  if (is_object()) return pg::discard_staged_records(session(), tables.ledger_object);
  const bool has_work_table = own_table_exists(session(), tables.work, OwnTable::Work);
  session().begin();
  session().run(
      fmt::format("DELETE FROM {} WHERE run = $1 AND step = $2 AND NOT direct", tables.ledger),
      {plan_->stamp.run, plan_->stamp.step});
  if (has_work_table) {
    session().run(first_file == 0 ? "DROP TABLE " + tables.work
                                  : fmt::format("DELETE FROM {} WHERE place >= {}", tables.work,
                                                pg::position_of(first_file, 0)));
  }
  session().commit();
}

LedgerContents StepLedger::open(Path path, bool discards_staged) {
  const auto& tables = plan_->tables;
  create();
  auto contents = read();
  if (clear_out_others(contents)) contents = read();
  if (contents.are_all_applied) return contents;
  // Rows that were staged in a temporary table went with their session.
  if (!is_object() && !discards_staged && work_table_is_whole(contents)) return contents;

  discard_staged(std::exchange(contents, {}).first_file);
  contents = read();
  if (is_object()) return contents;
  if (contents.has_paused_rows && !work_table_is_whole(contents)) {
    throw Failure(
        fmt::format(
            "the rows that PauseAcq left in {} were staged for another table or other DML, or "
            "some are gone",
            tables.work),
        fmt::format(
            "use the same DML and schema as the paused job, or give its rows up: DROP TABLE {}, {}",
            tables.ledger, tables.work));
  }
  if (!contents.has_paused_rows && path == Path::Staged && traits_of(plan_->kind).can_stage) {
    create_own_table(session(), tables.work, OwnTable::Work, pg::work_definition(plan_->slots));
    session().run(fmt::format("COMMENT ON COLUMN {}.place IS '{}'", tables.work, shape()));
  }
  return contents;
}

void StepLedger::pause() {
  const auto& tables = plan_->tables;
  session().begin();
  session().run(fmt::format("ALTER TABLE {} SET LOGGED", tables.work));
  if (!work_table_is_whole(read())) {
    throw Failure("a crash of the server has emptied the work table", "run the job again");
  }
  session().run(fmt::format("UPDATE {} SET paused = true", tables.ledger));
  session().commit();
}

void StepLedger::clear() { remove_entries(session(), *plan_); }

void StepLedger::take(const TargetPlan& other) {
  create();
  const auto& ledger = plan_->tables.ledger;
  session().begin();
  if (is_object()) {
    clear();
    pg::read_records(session(), other.tables.ledger_object, [&](const LedgerRecord& record) {
      pg::append_record(session(), plan_->tables.ledger_object, record);
    });
    remove_entries(session(), other);
  } else {
    // What this step has staged itself would be there twice.
    session().run(fmt::format("DELETE FROM {} WHERE (run, step) = ($1, $2)", ledger),
                  {plan_->stamp.run, plan_->stamp.step});
    session().run(
        fmt::format(
            "WITH moved AS (DELETE FROM {1} WHERE (run, step) = ($3, $4) RETURNING *) INSERT "
            "INTO {0} SELECT entry.* FROM moved, jsonb_populate_record(NULL::{0}, to_jsonb(moved) "
            "|| jsonb_build_object('run', $1::bigint, 'step', $2::text)) AS entry",
            ledger, other.tables.ledger),
        {plan_->stamp.run, plan_->stamp.step, other.stamp.run, other.stamp.step});
  }
  session().commit();
}

}  // namespace convoy::run
