#include "coordinator/run/resume_checks.h"

#include <fmt/core.h>

#include <algorithm>

#include "common/hash.h"
#include "coordinator/run/own_tables.h"

namespace convoy::run {
namespace {

int64_t count_rows(pg::Connection& session, const catalog::Table& table, int64_t most) {
  return session
      .run(fmt::format("SELECT count(*) FROM (SELECT FROM {} LIMIT {}) AS counted", table.sql(),
                       most))
      .front()
      .integer(0);
}

// The same however the server's name is spelt, and another if the table is dropped and made again.
Fingerprint fingerprint_of(pg::Connection& session, const plan::BoundLoad& bound) {
  auto text = fmt::format(
      "{} {}",
      session.run("SELECT oid FROM pg_database WHERE datname = current_database()").front().text(0),
      bound.table.oid);
  for (const auto& column : bound.plan.target.columns) text += " " + column.name;
  return {"the table " + bound.table.name, hash_bytes(text)};
}

// These decide only the fate of bad records.
Fingerprint fingerprint_of_tolerances(const ReaderPlan& reader) {
  auto text =
      fmt::format("{} {} {}", static_cast<int>(reader.excess_fields),
                  static_cast<int>(reader.missing_fields), static_cast<int>(reader.long_fields));
  for (const auto& field : reader.fields) text += fmt::format(" {}", field.max_characters);
  return {"a size in the schema", hash_bytes(text)};
}

// Mending a target's name makes an unnamed job another job, which must not repeat the first's rows.
void check_other_runs(Context& context, const Fingerprint& target, const catalog::Table& table,
                      const std::vector<FileStamp>& files) {
  for (const auto& [key, run] : context.store.other_unnamed_runs()) {
    for (const auto& step : run.steps) {
      const bool has_rows = step.may_have_committed || step.counts.applied > 0;
      const auto shared = std::find_first_of(
          files.begin(), files.end(), step.inputs.begin(), step.inputs.end(),
          [](const FileStamp& a, const FileStamp& b) { return a.path == b.path; });
      if (!has_rows || shared == files.end() ||
          std::count(step.fingerprints.begin(), step.fingerprints.end(), target) == 0) {
        continue;
      }
      if (table.may_select && count_rows(context.database.session(), table, 1) == 0) return;
      const auto otherwise =
          state::is_left_half_done(key)
              ? "remove those rows, and"
              : fmt::format("if this is that job, mended, resume it by adding -j {}; otherwise",
                            key);
      throw Failure(fmt::format("the unfinished run {} has already loaded rows of {} into {}",
                                run.first_job_id, printable(shared->path), table.name),
                    fmt::format("{} give it up with twbrmcp {}", otherwise, key));
    }
  }
}

}  // namespace

std::vector<Fingerprint> check_resumable(Context& context, const plan::Step& step,
                                         const plan::Load& load, const plan::BoundLoad& bound,
                                         const std::vector<FileStamp>& files, StepLedger& ledger) {
  auto& session = context.database.session();
  const auto& stored = context.store.step(step.name);
  const auto& ledger_name = bound.plan.tables.ledger;
  auto fingerprints = step.fingerprints;
  fingerprints.push_back(fingerprint_of(session, bound));
  if (load.is_inserter && !stored.may_have_committed) {
    check_other_runs(context, fingerprints.back(), bound.table, files);
  }
  fingerprints.push_back({"the LogTable", hash_bytes(ledger_name)});
  if (stored.may_have_committed) {
    const bool has_ledger = own_table_exists(session, ledger_name, OwnTable::Ledger);
    if (!has_ledger || ledger.read().has_committed()) context.check_unchanged(stored, fingerprints);
    if (!has_ledger) {
      throw context.cannot_resume(fmt::format(
          "step {} has committed rows, and its ledger {} is gone", step.name, ledger_name));
    }
  }
  // Last, because it may change in the middle of a load; what is only staged is then staged again.
  fingerprints.push_back(fingerprint_of_tolerances(bound.plan.reader));
  return fingerprints;
}

void check_target(Context& context, const plan::Load& load, const catalog::Table& table,
                  const StepLedger::Contents& contents) {
  if (!table.may_select) return;
  auto& session = context.database.session();
  const int64_t applied = contents.total().applied;
  const bool shows_its_rows = table.kind != 'v' && !table.has_rules && !table.has_row_security;
  if (const int64_t present =
          shows_its_rows && applied > 0 ? count_rows(session, table, applied) : applied;
      present < applied) {
    throw context.cannot_resume(fmt::format(
        "{} rows were committed to {}, and it has {} now{}", applied, table.name, present,
        table.is_unlogged ? "; a crash of the server empties an unlogged table" : ""));
  }
  if (load.is_inserter || contents.has_committed() || count_rows(session, table, 1) == 0) return;
  throw pg::Error(
      {.sqlstate = "55000",
       .message =
           fmt::format("{} is not empty, and the Load operator needs an empty table.", table.name),
       .hint = "empty it in an earlier DDL step, or append to it with the Inserter operator",
       .code = 2636});
}

}  // namespace convoy::run
