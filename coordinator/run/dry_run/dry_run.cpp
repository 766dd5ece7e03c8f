#include "coordinator/run/dry_run/dry_run.h"

#include <fmt/core.h>

#include <filesystem>

#include "coordinator/catalog/execute.h"
#include "coordinator/plan/bind/input_files.h"
#include "coordinator/run/dry_run/transfer.h"

namespace convoy::run {
namespace {

using Status = StepOutcome::Status;

void dry_run_statement(Context& context, DryRunSessions& sessions, pg::Connection& session,
                       const sql::Statement& statement) {
  const auto& first = statement.tokens.at(0);
  const bool passes_through = statement.kind == sql::Statement::Kind::Postgres;
  if (passes_through && first.is_any({"BEGIN", "START", "COMMIT", "END"})) return;
  // Teradata's ABORT with a message or a condition is a check on the data, and is run.
  const bool is_bare = statement.tokens.size() == 1 || statement.tokens.back().is("WORK");
  if ((passes_through || is_bare) && first.is_any({"ROLLBACK", "ABORT", "PREPARE", "COPY"})) {
    throw NoDryRun{"a rollback would not undo it"};
  }
  const bool only_defines =
      first.is_any({"DROP", "ANALYZE", "GRANT", "COMMENT"}) ||
      (first.is("CREATE") && std::ranges::any_of(statement.tokens, [](const sql::Token& node) {
         return node.is_any({"FUNCTION", "PROCEDURE", "MACRO"});
       }));
  if (!only_defines) sessions.shield_sequences(session, sql::print(statement.tokens));
  catalog::execute(session, statement, context.database.missing_schema());
}

void dry_run_group(Context& context, DryRunSessions& sessions, pg::Connection& session,
                   const plan::Ddl& ddl, const plan::DdlGroup& group) {
  if (group.is_malformed) return;
  size_t statement = 0;
  const auto failure = [&](const Failure& cause) {
    return script::error_at(group.location_of(cause, statement), cause, ExitCode::Failed);
  };
  const auto undo = [&] { session.run("ROLLBACK TO convoy_group"); };
  session.run("SAVEPOINT convoy_group; SET CONSTRAINTS ALL DEFERRED");
  try {
    for (; statement < group.statements.size(); ++statement) {
      dry_run_statement(context, sessions, session, group.statements[statement]);
    }
    session.run("SET CONSTRAINTS ALL IMMEDIATE");
  } catch (const NoDryRun&) {
    undo();
    throw;
  } catch (const sql::Error& error) {
    throw failure(error);
  } catch (const pg::Error& error) {
    const bool needs_commit = is_one_of(error.fields.sqlstate, {"25001", "2D000", "55P04"});
    if (!needs_commit && !pg::is_listed(error, ddl.error_list)) throw failure(error);
    undo();
    if (needs_commit) throw NoDryRun{"it cannot run inside a transaction"};
    context.notice(ddl.logger, "ignored as requested in ErrorList: " + error.fields.message);
  }
  session.run("RELEASE convoy_group");
}

class DryRun {
 public:
  DryRun(Context& context, DryRunSessions& sessions) : context_(&context), sessions_(&sessions) {}

  ExitCode run(const plan::Step& step, StepOutcome& outcome) {
    for (const auto& note : step.notes) context_->log.notice(note);
    for (const auto& note : step.dialect_notes) context_->log.notice(note);
    const auto* transfer = std::get_if<plan::Transfer>(&step.work);
    auto code = ExitCode::Done;
    try {
      if (transfer != nullptr) {
        check_inputs(*transfer);
        code = dry_run_transfer(*context_, *sessions_, step, outcome);
      } else if (const auto* ddl = std::get_if<plan::Ddl>(&step.work)) {
        run_ddl(step, *ddl);
      } else {
        has_left_out_commands_ = true;
        throw NoDryRun{"it runs commands"};
      }
      outcome.status = Status::Done;
      context_->log.detail(fmt::format("Job step {} passed its dry run", step.name));
    } catch (const NoDryRun& refusal) {
      leave_out("Job step " + step.name, refusal);
    }
    for (size_t i = 0; transfer != nullptr && i < transfer->targets.size(); ++i) {
      if (const auto* file = std::get_if<plan::FileOutput>(&transfer->targets[i].output)) {
        unwritten_.push_back(std::filesystem::path(file->writer.path).lexically_normal());
      }
    }
    return code;
  }

  bool has_left_out() const { return has_left_out_; }

 private:
  void leave_out(const std::string& what, const NoDryRun& refusal) {
    has_left_out_ = true;
    context_->log.notice(fmt::format("{} is left out of the dry run: {}", what, refusal.reason));
  }

  void run_ddl(const plan::Step& step, const plan::Ddl& ddl) {
    auto& session = context_->database.open(ddl.access);
    for (size_t i = 0; i < ddl.groups.size(); ++i) {
      try {
        dry_run_group(*context_, *sessions_, session, ddl, ddl.groups[i]);
      } catch (const NoDryRun& refusal) {
        leave_out(fmt::format("Statement group {} of step {}", i + 1, step.name), refusal);
      }
    }
  }

  // Whether its files are those that it would read in a real run.
  void check_inputs(const plan::Transfer& transfer) const {
    for (const auto& source : transfer.sources) {
      const auto* input = std::get_if<plan::FileInput>(&source.input);
      if (input == nullptr) continue;
      const auto start = (std::filesystem::current_path() / plan::fixed_start_of(*input))
                             .lexically_normal()
                             .string();
      for (const auto& output : unwritten_) {
        // The start may lead into an archive that the earlier step writes.
        if (input->is_pattern() ? !output.starts_with(start) && !start.starts_with(output)
                                : output != start && !start.starts_with(output + '-') &&
                                      !start.starts_with(output + '/')) {
          continue;
        }
        throw NoDryRun{"it reads a file that an earlier step would write"};
      }
      try {
        if (has_left_out_commands_ && !input->archiving) {
          plan::list_input_files(*input, {[&] { context_->control.check(); }});
        }
      } catch (const Failure&) {
        throw NoDryRun{"its input is missing, and an earlier command might make it"};
      }
    }
  }

  Context* context_;
  DryRunSessions* sessions_;
  std::vector<std::string> unwritten_;
  bool has_left_out_ = false;
  bool has_left_out_commands_ = false;
};

}  // namespace

ExitCode dry_run_steps(Context& context, DryRunSessions& sessions, const plan::JobPlan& plan,
                       StepChoice choice) {
  DryRun run(context, sessions);
  auto highest = ExitCode::Done;
  std::vector<std::string> advanced;
  for (size_t i = choice.first;
       i < plan.steps.size() && (highest < ExitCode::Failed || choice.goes_on_after_failure); ++i) {
    auto& outcome = context.outcome.steps.at(i);
    context.log.enter_step(plan.steps[i].name);
    const Stopwatch clock;
    try {
      sessions.begin_step();
      try {
        highest = std::max(highest, run.run(plan.steps[i], outcome));
      } catch (const Failure& failure) {
        outcome.status = Status::Failed;
        highest = ExitCode::Failed;
        context.log.notice(context.outcome.failure.emplace(failure));
        if (run.has_left_out()) {
          context.log.notice("note: what was left out might have prevented that");
        }
      }
      outcome.seconds = clock.seconds();
      for (auto& name : sessions.end_step(outcome.status == Status::Done)) {
        advanced.push_back(std::move(name));
      }
    } catch (const Stopped&) {
      throw Failure("the dry run was told to stop");
    }
  }
  context.aftermath = {
      "This was a dry run: nothing was changed" +
      (advanced.empty() ? "." : ", except that numbers were drawn from " + join(advanced) + ".")};
  return highest;
}

}  // namespace convoy::run
