#include "coordinator/run/resume/dead_runs.h"

#include <fmt/core.h>

#include "common/pg/large_object.h"
#include "common/pg/quote.h"
#include "common/process.h"
#include "coordinator/journal/state_format.h"
#include "coordinator/run/context/own_tables.h"

namespace convoy::run {

TargetPlan ledger_plan(uint64_t run, const std::string& step, const TableState& table) {
  return {
      .tables = {.ledger = table.ledger, .work = table.work, .ledger_object = table.ledger_object},
      .stamp = {run, step}};
}

bool ledger_exists(pg::Connection& session, const TargetPlan& plan) {
  const auto& tables = plan.tables;
  return tables.ledger_object != 0 ? pg::object_exists(session, tables.ledger_object)
                                   : own_table_exists(session, tables.ledger, OwnTable::Ledger);
}

std::optional<LedgerContents> read_ledger_if_any(pg::Connection& session, const TargetPlan& plan) {
  try {
    if (ledger_exists(session, plan)) return read_contents(session, plan);
  } catch (const pg::Error& error) {
    // Its own run has dropped it just now.
    if (!is_one_of(error.fields.sqlstate, {"42P01", "42704"})) throw;
  }
  return std::nullopt;
}

void remove_entries(pg::Connection& session, const TargetPlan& plan) {
  const auto& tables = plan.tables;
  if (tables.ledger_object != 0) return pg::truncate_object(session, tables.ledger_object, 0);
  const bool has_work_table =
      !tables.work.empty() && own_table_exists(session, tables.work, OwnTable::Work);
  const auto removal = fmt::format(
      "DELETE FROM {0} WHERE (run, step) = ($1, $2) OR paused AND EXISTS (SELECT FROM {0} WHERE "
      "(run, step, file) = ($1, $2, {1}) HAVING count(*) >= max(bytes))",
      tables.ledger, application_id.file);
  session.run(
      has_work_table
          ? fmt::format("WITH gone AS ({} RETURNING file, direct) DELETE FROM {} WHERE place "
                        ">> {} IN (SELECT file FROM gone WHERE NOT direct)",
                        removal, tables.work, pg::line_bits)
          : removal,
      {plan.stamp.run, plan.stamp.step});
}

void release_ledger(Database& database, const TargetPlan& plan) {
  auto& session = database.session();
  const auto& tables = plan.tables;
  if (tables.ledger_object != 0) return pg::remove_object(session, tables.ledger_object);
  const auto claim = database.borrow_name(tables.ledger);
  if (!claim || !own_table_exists(session, tables.ledger, OwnTable::Ledger)) return;
  remove_entries(session, plan);
  if (!session.run(fmt::format("SELECT FROM {} LIMIT 1", tables.ledger)).empty()) return;
  TargetResult lists{.scratch_tables = {tables.ledger}};
  if (!tables.work.empty() && database.borrow_name(tables.work)) {
    lists.scratch_tables.push_back(tables.work);
  }
  drop_own_tables(database, lists);
}

void give_up(Database& database, const journal::StateObject& object, const JobState& run) {
  database.fence(run.run);
  for (const auto& step : run.steps) {
    for (const auto& table : step.tables) {
      if (table.is_with_journal) release_ledger(database, ledger_plan(run.run, step.name, table));
    }
  }
  pg::remove_object(database.session(), object.oid);
}

size_t give_up_runs(pg::Connection& session, const Waiting& waiting, const std::string& name) {
  Database database({.lend = [&](const plan::Access&) -> pg::Connection& { return session; }},
                    waiting);
  database.open({});
  size_t count = 0;
  for (const auto& object : journal::list_state_objects(session)) {
    const bool is_named = journal::run_named(name) == object.run;
    if (is_named && !object.is_ours) {
      throw Failure(fmt::format("{} belongs to the role {}", name, object.role),
                    "log on as that role");
    }
    const auto run = object.is_ours ? journal::read_state_object(session, object) : std::nullopt;
    if (!run || (!is_named && run->key != name && run->name != name)) continue;
    const auto claim = database.claim_run(object.run, Database::lock_patience);
    if (!claim) {
      throw Failure(fmt::format("the run that began as {} is still running", run->first_job_id));
    }
    give_up(database, object, journal::read_state_object(session, object).value_or(*run));
    ++count;
  }
  return count;
}

std::string give_up_command(const Database& database, uint64_t run) {
  std::vector<std::string> words;
  for (const auto& [name, value] : database.resolved_logon().parameters) {
    if (!is_one_of(name, {"host", "port", "dbname", "user"})) continue;
    const bool is_plain = value.find_first_of(" '\\") == std::string::npos;
    words.push_back(
        name + '=' +
        (is_plain ? value : "'" + replace_all(replace_all(value, "\\", "\\\\"), "'", "\\'") + "'"));
  }
  return fmt::format("convoy job {} abandon --db {}", journal::run_name(run),
                     process::shell_word(join(words, " ")));
}

}  // namespace convoy::run
