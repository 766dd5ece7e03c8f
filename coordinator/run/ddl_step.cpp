// A group's transaction also makes a small ledger table. If the coordinator never hears the outcome
// of its commit, that table tells. It is dropped as soon as the job's state knows better, so it is
// never in the way of the script's own statements.
#include "coordinator/run/ddl_step.h"

#include <fmt/core.h>

#include <algorithm>

#include "common/hash.h"
#include "common/pg/ledger.h"
#include "coordinator/catalog/execute.h"
#include "coordinator/run/context/own_tables.h"
#include "coordinator/sql/volatile_tables.h"

namespace convoy::run {
namespace {

class DdlStep {
 public:
  DdlStep(Context& context, const plan::Step& step, const plan::Ddl& ddl)
      : context_(&context), step_(&step), ddl_(&ddl), state_(&context.store.step(step.name)) {}

  void run() {
    context_->steering.status = [name = step_->name, steering = &context_->steering] {
      return fmt::format("step {}: {}", name,
                         steering->is_paused() ? "paused" : "running statements");
    };
    context_->recite(ddl_->speaker, "connecting sessions");
    context_->persist(ddl_->speaker, ddl_->access, [&](pg::Connection&) { run_groups(); });
    context_->recite(ddl_->speaker, "disconnecting sessions");
  }

 private:
  void say(const std::string& text) const { context_->say(ddl_->speaker, text); }

  // With `in_doubt`, the group after those that are done is about to commit.
  void store(size_t groups_done, bool in_doubt) {
    state_->groups_done = static_cast<uint32_t>(groups_done);
    state_->may_have_committed = in_doubt;
    // The first is the database's.
    state_->fingerprints = step_->fingerprints;
    state_->fingerprints.resize(1 + groups_done + (in_doubt ? 1 : 0));
    context_->store.save();
  }

  void settle_doubt() {
    auto& database = context_->database;
    database.fence();
    if (state_->may_have_committed) {
      const auto& ledgers = state_->scratch_tables;
      if (ledgers.empty()) {
        say(fmt::format("note: statement group {} was interrupted, and may now run a second time",
                        state_->groups_done + 1));
      }
      context_->check_unchanged(*state_, {step_->fingerprints[0]});
      if (!ledgers.empty() && own_table_exists(database.session(), ledgers[0], OwnTable::Ledger)) {
        ++state_->groups_done;
      }
      state_->fingerprints.resize(1 + state_->groups_done);
      state_->may_have_committed = false;
      context_->store.save();
    }
    if (state_->groups_done > 0) context_->check_unchanged(*state_, step_->fingerprints);
    drop_own_tables(database, *state_);
  }

  // The groups that made the lost session's volatile tables run again, if they did nothing else.
  void recover_volatile_tables() {
    sql::VolatileTables tables;
    std::optional<size_t> first;
    bool can_repeat = true;
    for (size_t i = 0; i < ddl_->groups.size(); ++i) {
      for (const auto& statement : ddl_->groups[i].statements) {
        if (i < state_->groups_done) {
          sql::note_volatile_table(statement, tables);
          if (!first && !tables.empty()) first = i;
        } else if (const auto name = sql::find_mention(statement, tables); name && first) {
          if (can_repeat) return store(*first, false);
          throw DeadEnd(
              fmt::format("step {} cannot go on: its volatile table {} was lost with its session",
                          step_->name, *name),
              fmt::format(
                  "check what its first {} groups have done, and start the job over after {}",
                  state_->groups_done, context_->give_up_command));
        }
      }
      const auto& statements = ddl_->groups[i].statements;
      if (first && i < state_->groups_done) {
        can_repeat &= std::all_of(statements.begin(), statements.end(), [&](const auto& statement) {
          return sql::is_confined_to_session(statement, tables);
        });
      }
    }
  }

  void run_groups() {
    settle_doubt();
    recover_volatile_tables();
    context_->check_unlogged_targets(ddl_->access);
    auto session = context_->database.open_member();
    for (size_t i = 0; i < ddl_->groups.size(); ++i) {
      const auto& group = ddl_->groups[i];
      if (i < state_->groups_done) {
        restore_session(session, group);
        continue;
      }
      context_->steering.rest();
      context_->aftermath = {fmt::format("Step {} has finished {} of its {} statement groups.",
                                         step_->name, i, ddl_->groups.size())};
      run_group(session, group, i);
      store(i + 1, false);
      drop_own_tables(context_->database, *state_);
    }
  }

  // A finished group's settings were lost with its session.
  void restore_session(pg::Connection& session, const plan::DdlGroup& group) const {
    for (const auto& statement : group.statements) {
      try {
        if (sql::is_setting(statement)) {
          catalog::execute(session, statement, context_->database.missing_schema());
        }
      } catch (const pg::Error& error) {
        if (!pg::is_listed(error, ddl_->error_list)) throw;
      }
    }
  }

  // In any schema that the role may write to. A role with none must do without.
  void write_ledger(pg::Connection& session, size_t group) {
    session.run("SET CONSTRAINTS ALL IMMEDIATE");
    const auto schemas = session.run(
        "SELECT nspname FROM pg_namespace WHERE nspname !~ '^(pg_|information_schema$)' AND "
        "has_schema_privilege(oid, 'CREATE') "
        "AND has_schema_privilege(oid, 'USAGE') AND current_user = session_user ORDER BY nspname = "
        "current_schema DESC, nspname LIMIT 1");
    if (schemas.empty()) return;
    TargetPlan plan{.stamp = {context_->store.state().run, step_->name}};
    plan.tables.ledger = catalog::Relation{.schema = schemas.front().text(0),
                                           .name = "convoy_ledger_" + to_hex(random_number())}
                             .sql();
    create_own_table(session, plan.tables.ledger, OwnTable::Ledger, pg::ledger_definition());
    pg::write_ledger(
        session, plan,
        {.id = {static_cast<uint32_t>(group)}, .hash = step_->fingerprints[group + 1].hash}, {});
    state_->scratch_tables = {plan.tables.ledger};
  }

  void execute(pg::Connection& session, const plan::DdlGroup& group, size_t index,
               size_t& statement) {
    if (group.is_malformed) throw pg::Error({"42601", "Syntax error."});
    const auto missing_schema = context_->database.missing_schema();
    session.begin();
    try {
      for (; statement < group.statements.size(); ++statement) {
        catalog::execute(session, group.statements[statement], missing_schema);
      }
    } catch (const pg::Error& error) {
      // VACUUM, CREATE INDEX CONCURRENTLY and procedures that commit will not run in a transaction.
      if (!is_one_of(error.fields.sqlstate, {"25001", "2D000"}) || group.statements.size() > 1) {
        throw;
      }
      session.run("ROLLBACK");
      store(index, true);
      return catalog::execute(session, group.statements[0], missing_schema);
    }
    write_ledger(session, index);
    store(index, true);
    session.commit();
  }

  void run_group(pg::Connection& session, const plan::DdlGroup& group, size_t index) {
    size_t statement = 0;
    state_->scratch_tables.clear();
    try {
      execute(session, group, index, statement);
    } catch (const sql::Error& error) {
      throw script::error_at(group.locations.at(statement), error.what(), error.hint,
                             ExitCode::Failed);
    } catch (const pg::Error& error) {
      const bool is_listed = pg::is_listed(error, ddl_->error_list);
      if (error.fault_kind() != FaultKind::Fatal && !is_listed) throw;
      if (state_->may_have_committed && state_->scratch_tables.empty()) {
        context_->aftermath.push_back(fmt::format(
            "Group {} ran outside a transaction, and may have committed part of its work.",
            index + 1));
      }
      session.run("ROLLBACK");
      store(index, false);
      say(fmt::format("TPT10508: RDBMS error {}: {}", error.fields.code, error.fields.message));
      if (!is_listed) {
        throw script::error_at(
            statement < group.locations.size() ? group.locations[statement] : group.location,
            error.what(),
            error.hint.empty()
                ? fmt::format("if that is expected, add '{}' to the ErrorList",
                              error.fields.code == 9999 ? error.fields.sqlstate
                                                        : std::to_string(error.fields.code))
                : error.hint,
            ExitCode::Failed);
      }
      say("TPT18046: Error is ignored as requested in ErrorList");
    }
  }

  Context* context_;
  const plan::Step* step_;
  const plan::Ddl* ddl_;
  StepState* state_;
};

}  // namespace

void run_ddl_step(Context& context, const plan::Step& step, const plan::Ddl& ddl) {
  DdlStep(context, step, ddl).run();
}

}  // namespace convoy::run
