#include "coordinator/run/bteq/bulk_import.h"

#include "common/hash.h"
#include "common/pg/quote.h"
#include "coordinator/log/console.h"
#include "coordinator/program/requests.h"
#include "coordinator/run/bteq/activity.h"
#include "coordinator/script/build.h"

namespace convoy::run {
namespace {

// Load copies rows straight into the table, where Update would stage them first.
script::Job as_load(script::Job job) {
  auto& clause = job.steps.at(0).clauses.at(0);
  auto& consumer = clause.consumers.at(0);
  consumer.name.value = "$LOAD";
  script::set(consumer, "ExistingRows", {"Keep", clause.location});
  clause.branches.at(0).groups.at(0).options.clear();
  return job;
}

}  // namespace

std::optional<JobOutcome> import_in_bulk(const program::Request& request, Session& session,
                                         JobOptions options, bool stops_at_reject) {
  const auto& import = request.import.value();
  if (import.is_one_record || session.is_in_transaction()) return std::nullopt;
  const auto statements = program::compile_request(request, session.settings());
  if (statements.size() != 1 || !session.is_replaceable_for(statements) ||
      (change_made_by(statements[0]).empty() && statements[0].kind != sql::Statement::Kind::Exec)) {
    return std::nullopt;
  }
  auto job = *import.job;
  auto& consumer = job.steps.at(0).clauses.at(0).consumers.at(0);
  const auto place = request.sql.location();
  if (const auto database = session.default_database(); !database.empty()) {
    script::set(consumer, "WorkingDatabase", {pg::quote_name(database), place});
  }
  if (stops_at_reject) {
    script::set(consumer, "ErrorLimit", {"1", place});
    script::set(consumer, "ErrorLimitCountsAll", {"Yes", place});
  }
  // As in BTEQ, a record with the wrong number of fields costs only itself.
  auto& reader = job.steps[0].queries.at(0).producer;
  if (script::value_of(reader, "RecordErrorFileName") == nullptr) {
    script::set(reader, "RejectMalformed", {"Yes", place});
  }
  ExitCode reject_code = ExitCode::Warning;
  const auto is_taken = [&](script::Job candidate) {
    options.script.job = std::make_shared<const script::Job>(std::move(candidate));
    try {
      const auto plan =
          ScriptInput(options.script, state::Home(options.folders), options.in_sandbox).compile();
      if (!options.always_warns_of_rejects) reject_code = plan.reject_exit_code;
      return true;
    } catch (const Failure&) {
      return false;
    }
  };
  // Load does not stop at an identical row. Update takes fewer kinds of statement than the session.
  const bool may_load = !stops_at_reject && change_made_by(statements[0]) == "INSERT";
  if (!(may_load && is_taken(as_load(job))) && !is_taken(std::move(job))) return std::nullopt;
  session.try_binding(statements);
  // No later run is this job again. One that has the same input still finds what this one has left.
  options.identity = to_hex(random_number());
  options.is_brief = true;
  options.sums_up = SumsUp::Never;
  auto& console = log::console_style();
  const std::shared_ptr<void> restores(
      nullptr, [&, was_quiet = std::exchange(console.is_quiet, true)](auto) {
        console.is_quiet = was_quiet;
      });
  auto outcome = run_job(options);
  if (const auto forget = std::exchange(outcome.forget_run, {})) forget();
  // Load drops an identical row without a word, where BTEQ gets an error for it.
  if (outcome.rows().duplicates > 0) outcome.code = std::max(outcome.code, reject_code);
  return outcome;
}

}  // namespace convoy::run
