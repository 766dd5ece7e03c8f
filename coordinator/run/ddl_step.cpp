// The journal has a group's transaction id before it commits. If the coordinator never hears the
// outcome, the server can tell it by that id.
#include "coordinator/run/ddl_step.h"

#include <fmt/core.h>

#include <algorithm>

#include "coordinator/catalog/execute.h"
#include "coordinator/catalog/global_temporary.h"
#include "coordinator/catalog/planner.h"
#include "coordinator/catalog/procedure_call.h"
#include "coordinator/journal/state_object.h"
#include "coordinator/run/context/own_tables.h"
#include "coordinator/run/resume/unlogged.h"
#include "coordinator/sql/parse/volatile_tables.h"

namespace convoy::run {
namespace {

class DdlStep {
 public:
  DdlStep(Context& context, Databases& databases, const plan::Step& step, const plan::Ddl& ddl)
      : context_(&context),
        databases_(&databases),
        database_(&databases.of(ddl.access)),
        step_(&step),
        ddl_(&ddl),
        state_(&context.journal.step(step.name)) {}

  void run() {
    context_->control.status = [name = step_->name, control = &context_->control] {
      return fmt::format("step {}: {}", name,
                         control->is_paused() ? "paused" : "running statements");
    };
    context_->detail(ddl_->logger, "connecting sessions");
    databases_->persist([&] { run_groups(); });
    context_->detail(ddl_->logger, "disconnecting sessions");
  }

 private:
  void notice(const std::string& text) const { context_->notice(ddl_->logger, text); }

  void settle(size_t groups_done) {
    context_->journal.settle_groups(*state_, step_->fingerprints, groups_done);
  }

  // Of the group in doubt. Nothing if that cannot be told.
  std::optional<bool> has_committed() {
    auto& session = database_->session();
    if (!state_->scratch_tables.empty()) {
      return own_table_exists(session, state_->scratch_tables[0], OwnTable::Ledger);
    }
    if (state_->transaction == 0) return std::nullopt;
    const auto status = session.run("SELECT pg_xact_status($1::text::xid8)", {state_->transaction});
    if (!status.front().is_null(0)) return status.front().text(0) == "committed";
    throw DeadEnd(
        fmt::format(
            "the server no longer knows whether statement group {} of step {} has committed",
            state_->groups_done + 1, step_->name),
        "check what it has done, and start the job over after " + context_->give_up_command);
  }

  // A procedure commits statement by statement, so a second run could double its rows.
  void refuse_second_call() {
    if (state_->groups_done >= ddl_->groups.size()) return;
    const auto& statements = ddl_->groups[state_->groups_done].statements;
    if (statements.size() != 1 || statements[0].as<sql::Invocation>() == nullptr ||
        !catalog::calls_procedure(database_->session(), statements[0])) {
      return;
    }
    throw DeadEnd(
        fmt::format("the CALL in statement group {} of step {} was interrupted, and may have "
                    "committed part of its work",
                    state_->groups_done + 1, step_->name),
        "check what it has done, and start the job over after " + context_->give_up_command);
  }

  void settle_doubt() {
    database_->fence();
    if (state_->groups_done > 0 || state_->may_have_committed) {
      context_->check_unchanged(*state_, {step_->fingerprints[0]});
    }
    const auto outcome = state_->may_have_committed ? has_committed() : false;
    if (!outcome) {
      refuse_second_call();
      notice(fmt::format("note: statement group {} was interrupted, and may now run a second time",
                         state_->groups_done + 1));
    }
    const size_t done = state_->groups_done + (outcome.value_or(false) ? 1 : 0);
    auto finished = *state_;
    finished.fingerprints.resize(1 + done);
    if (done > 0) context_->check_unchanged(finished, step_->fingerprints);
    if (state_->may_have_committed) settle(done);
    TargetResult lists{.scratch_tables = std::exchange(state_->scratch_tables, {})};
    drop_own_tables(*database_, lists);
  }

  // The groups that made the lost session's volatile tables, or filled its global temporary ones,
  // run again if they did nothing else.
  void recover_volatile_tables() {
    if (state_->groups_done == 0) return;
    const auto names = catalog::tables_with_session_rows(database_->session());
    const sql::VolatileTables global_tables(names.begin(), names.end());
    sql::VolatileTables tables;
    std::optional<size_t> first;
    bool can_repeat = true;
    for (size_t i = 0; i < ddl_->groups.size(); ++i) {
      for (const auto& statement : ddl_->groups[i].statements) {
        if (i < state_->groups_done) {
          sql::note_volatile_table(statement, tables);
          sql::note_session_rows(statement, global_tables, tables);
          if (!first && !tables.empty()) first = i;
        } else if (const auto name = sql::find_mention(statement, tables); name && first) {
          if (can_repeat) return settle(*first);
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
    databases_->open(ddl_->access);
    settle_doubt();
    recover_volatile_tables();
    check_unlogged_targets(*context_, *database_, ddl_->access);
    auto session = database_->open_member(catalog::planner_settings(ddl_->settings));
    for (size_t i = 0; i < ddl_->groups.size(); ++i) {
      const auto& group = ddl_->groups[i];
      if (i < state_->groups_done) {
        restore_session(session, group);
        continue;
      }
      context_->control.rest();
      context_->aftermath = {fmt::format("Step {} has finished {} of its {} statement groups.",
                                         step_->name, i, ddl_->groups.size())};
      run_group(session, group, i);
      settle(i + 1);
    }
  }

  // A finished group's settings were lost with its session.
  void restore_session(pg::Connection& session, const plan::DdlGroup& group) const {
    for (const auto& statement : group.statements) {
      try {
        if (sql::is_setting(statement)) {
          catalog::execute(session, statement, database_->missing_schema());
        }
      } catch (const pg::Error& error) {
        if (!pg::is_listed(error, ddl_->error_list)) throw;
      }
    }
  }

  void commit(pg::Connection& session) {
    session.run("SET CONSTRAINTS ALL IMMEDIATE");
    const auto facts = session.run(
        "SELECT pg_current_xact_id_if_assigned(), EXISTS (SELECT FROM pg_locks WHERE pid = "
        "pg_backend_pid() AND classid = 'pg_largeobject'::regclass)");
    auto transaction = static_cast<uint64_t>(facts.front().integer(0));
    // It has written nothing, so it may as well run twice.
    if (transaction == 0) return session.commit();
    // After DROP OWNED, a write to the journal would wait for this very transaction.
    if (const auto& state = context_->journal.state();
        facts.front().flag(1) && state.version > 0 &&
        !journal::find_state_object(session, state.run)) {
      return session.commit();
    }
    try {
      // After a crash, the server hands out again the ids that its log does not show. Any later
      // commit that writes puts this one behind it.
      database_->session().run("SELECT lo_unlink(lo_create(0))");
    } catch (const pg::Error& error) {
      if (error.fault_kind() != FaultKind::Fatal) throw;
      transaction = 0;
    }
    context_->journal.commit_group(*state_, step_->fingerprints, transaction,
                                   [&] { session.commit(); });
  }

  void execute(pg::Connection& session, const plan::DdlGroup& group, size_t& statement) {
    if (group.is_malformed) throw pg::Error({"42601", "Syntax error."});
    const auto missing_schema = database_->missing_schema();
    const auto run_alone = [&] {
      context_->journal.commit_group(*state_, step_->fingerprints, 0, [&] {
        catalog::execute(session, group.statements[0], missing_schema);
      });
    };
    if (group.statements.size() == 1 && catalog::calls_procedure(session, group.statements[0])) {
      return run_alone();
    }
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
      return run_alone();
    }
    commit(session);
  }

  // Scripts drop and create their tables on every run, and expect one of the two to fail.
  void pass_over(const pg::Error& error, const script::Location& place, size_t index) {
    const bool is_expected =
        pg::is_listed(error, ddl_->error_list) || pg::is_listed(error, {"3803", "3804", "3805"});
    state_->last_code = error.fields.code;
    if (!is_expected) state_->exit_code = static_cast<uint8_t>(ExitCode::Warning);
    settle(index + 1);
    context_->log.notice(
        fmt::format("**** UTY1008 RDBMS failure: {}, {}\n     at {}; the script goes on",
                    error.fields.code, error.fields.message, place.describe()));
  }

  void run_group(pg::Connection& session, const plan::DdlGroup& group, size_t index) {
    size_t statement = 0;
    state_->last_code = 0;
    try {
      execute(session, group, statement);
    } catch (const sql::Error& error) {
      throw script::error_at(group.location_of(error, statement), error, ExitCode::Failed);
    } catch (const pg::Error& error) {
      // The group has committed, and it is the journal that has failed.
      if (state_->groups_done > index) throw;
      const bool is_listed = pg::is_listed(error, ddl_->error_list);
      if (error.fault_kind() != FaultKind::Fatal && !is_listed) throw;
      if (state_->may_have_committed && state_->transaction == 0) {
        context_->aftermath.push_back(fmt::format(
            "Group {} ran outside a transaction, and may have committed part of its work.",
            index + 1));
      }
      session.run("ROLLBACK");
      if (ddl_->goes_on_after_error) {
        return pass_over(error, group.location_of(error, statement), index);
      }
      settle(index);
      notice(fmt::format("TPT10508: RDBMS error {}: {}", error.fields.code, error.fields.message));
      if (!is_listed) {
        throw script::error_at(
            group.location_of(error, statement), error.what(),
            error.hint.empty()
                ? fmt::format("if that is expected, add '{}' to the ErrorList",
                              error.fields.code == 9999 ? error.fields.sqlstate
                                                        : std::to_string(error.fields.code))
                : error.hint,
            ExitCode::Failed);
      }
      notice("TPT18046: Error is ignored as requested in ErrorList");
    }
  }

  Context* context_;
  Databases* databases_;
  Database* database_;
  const plan::Step* step_;
  const plan::Ddl* ddl_;
  StepState* state_;
};

}  // namespace

void run_ddl_step(Context& context, Databases& databases, const plan::Step& step,
                  const plan::Ddl& ddl) {
  DdlStep(context, databases, step, ddl).run();
}

}  // namespace convoy::run
