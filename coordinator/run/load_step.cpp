#include "coordinator/run/load_step.h"

#include <fcntl.h>
#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <thread>

#include "coordinator/plan/input_files.h"
#include "coordinator/run/drive.h"
#include "coordinator/run/own_tables.h"
#include "coordinator/run/resume_checks.h"

namespace convoy::run {
namespace {

using Reason = schedule::Finish::Reason;

constexpr Seconds cleanup_patience{10};
// Less than this does not pay for a session.
constexpr uint64_t bytes_per_session = uint64_t{8} << 20;
constexpr uint64_t usual_packing = 4;

uint32_t choose_sessions(const plan::Load& load, const std::vector<FileStamp>& files) {
  uint64_t bytes = 0;
  for (const auto& file : files) {
    bytes +=
        file.size * (file.path.ends_with(".gz") || file.path.ends_with(".zst") ? usual_packing : 1);
  }
  // The server's cores cannot be seen from here, so this machine's stand in for them.
  const uint32_t cores = std::max(std::thread::hardware_concurrency(), 2U);
  const uint32_t most =
      load.max_sessions ? std::min(*load.max_sessions, cores * 2) : std::min(cores, 8U);
  const auto worthwhile =
      static_cast<uint32_t>(std::clamp<uint64_t>(bytes / bytes_per_session, 1, most));
  return std::max({worthwhile, load.instances, load.min_sessions});
}

// Found out now, rather than after the rows are committed.
void check_writable(const std::string& path) {
  if (path.empty() || std::filesystem::is_character_file(path)) return;
  if (std::filesystem::is_fifo(path)) {
    throw Failure(printable(path) + ": RecordErrorFileName cannot be a pipe");
  }
  try {
    if (std::filesystem::exists(path)) const File existing(path, O_WRONLY);
    const PendingFile trial(path, 0666);
  } catch (const Failure& failure) {
    throw Failure(replace_all(failure.what(), ".convoy-part", ""),
                  "RecordErrorFileName must be a file in a folder that can be written to");
  }
}

class LoadStep {
 public:
  LoadStep(Context& context, const plan::Step& step, const plan::Load& load)
      : context_(&context),
        step_(&step),
        load_(&load),
        state_(&context.store.step(step.name)),
        report_(context, load),
        ledger_(context, bound_.plan) {}

  ExitCode run() {
    try {
      return attempt();
    } catch (const Failure& failure) {
      report_.failure(failure);
      clean_up();
      throw;
    } catch (const Stopped&) {
      clean_up();
      throw;
    }
  }

 private:
  void persist(const std::function<void(pg::Connection&)>& work) {
    context_->persist(load_->speaker, load_->access, work);
  }

  ExitCode attempt() {
    if (load_->source) {
      files_ = plan::list_input_files(load_->source->input);
      check_writable(load_->source->input.error_file);
    }
    // They start up while the coordinator logs on.
    for (schedule::WorkerId worker = 0; worker < choose_sessions(*load_, files_); ++worker) {
      context_->workers.launch(worker);
    }
    report_.say("connecting sessions");
    persist([&](pg::Connection& session) { bind(session); });
    report_.say("entering Acquisition Phase");
    const StepHooks hooks{[&](const auto& action) { return prepare(action); },
                          [&](const auto& action) { store(action); }};
    const auto finish = drive(*context_, settings(), bound_.plan, hooks, report_);
    report_.samples(finish);
    if (finish.reason != Reason::Done) fail(finish);
    return complete(finish.counts);
  }

  void claim_tables() {
    auto& database = context_->database;
    if (!load_->is_inserter && !database.claim_name("load " + bound_.plan.target.table)) {
      throw pg::Error(
          {.sqlstate = "55006",
           .message = fmt::format("{} is already being loaded by another job.", bound_.table.name),
           .code = 2652});
    }
    if (!database.claim_name(bound_.plan.tables.ledger)) {
      throw Failure(fmt::format("another running job is already using the LogTable {}",
                                bound_.plan.tables.ledger),
                    "give each job its own");
    }
  }

  void bind(pg::Connection& session) {
    auto& database = context_->database;
    for (const auto& name : {std::optional(load_->table), load_->log_table, load_->error_table1,
                             load_->error_table2}) {
      if (name && !name->schema.empty() &&
          database.missing_schema() == catalog::MissingSchema::Create) {
        catalog::create_missing_schema(session, name->schema);
      }
    }
    state_->lacks_target =
        !state_->may_have_committed && !catalog::find_relation(session, load_->table);
    bound_ = plan::bind_load(session, *load_);
    auto& plan = bound_.plan;
    plan.tables = name_own_tables(session, *load_, bound_, context_->store.key());
    plan.stamp = {context_->store.state().run, step_->name, context_->log.job_id()};
    report_.say("preparing target table");
    claim_tables();

    database.fence();
    auto fingerprints = check_resumable(*context_, *step_, *load_, bound_, files_, ledger_);
    const bool is_mended = state_->fingerprints != fingerprints;
    owns_tables_ = true;
    const auto contents = ledger_.open(plan.path, is_mended);
    first_file_ = contents.first_file;
    if (contents.has_paused_rows) plan.path = Path::Staged;
    if (!load_->source && !contents.has_paused_rows) {
      throw Failure(
          "there are no rows to apply: the step has no SELECT, and no job with PauseAcq has left "
          "any");
    }
    keeps_staged_ |= !contents.prepared.recorded.empty();
    state_->inputs = files_;
    state_->fingerprints = std::move(fingerprints);
    state_->may_have_committed = contents.has_committed();
    context_->store.save();
  }

  schedule::Prepared prepare(const schedule::Prepare& action) {
    auto& database = context_->database;
    database.open(load_->access);
    auto& plan = bound_.plan;
    claim_tables();
    plan.stamp.attempt_lock = database.begin_attempt();
    plan.logon = database.resolved_logon();
    // Text that only the server can read is then not taken for a date by guessing at its order.
    plan.logon.settings.push_back({"DateStyle", "ISO, YMD"});
    auto contents = ledger_.open(action.path, action.discards_staged);
    context_->check_unlogged_targets(load_->access);
    check_target(*context_, *load_, bound_.table, contents);
    if (bound_.table.is_unlogged) crash_mark_ = database.crash_mark();
    prepare_error_tables(database, plan);
    return std::move(contents.prepared);
  }

  void store(const schedule::Store& action) {
    state_->may_have_committed = action.may_have_committed;
    state_->counts = action.committed;
    keeps_staged_ |= action.was_asked_for;
    context_->store.save();
  }

  schedule::Settings settings() const {
    const auto& plan = bound_.plan;
    schedule::Settings settings{.first_file = first_file_,
                                .sessions = choose_sessions(*load_, files_),
                                .min_sessions = load_->min_sessions,
                                .path = plan.path,
                                .keyed = plan.target.keyed,
                                .stops_before_application = load_->pauses,
                                .limits = plan.limits,
                                .checkpoint_interval = context_->checkpoint_interval,
                                .restarts = context_->restarts};
    settings.workers = settings.sessions;
    for (const auto& file : files_) settings.files.push_back(file.path);
    if (const auto& source = load_->source) {
      settings.skip_rows = source->input.skip_rows;
      settings.skip_in_every_file = source->input.skip_in_every_file;
      settings.workers = std::max(settings.workers, source->instances);
    }
    return settings;
  }

  Failure limit_failure(const schedule::Finish& finish) const {
    const auto& limits = load_->limits;
    const bool by_reader = static_cast<uint64_t>(finish.counts.malformed) >= limits.malformed;
    const auto first =
        finish.samples.empty() ? "" : "; the first bad row is " + finish.samples[0].text;
    if (by_reader && !bound_.plan.reader.has_error_file) {
      return Failure(
          "a record is malformed" + first,
          "mend the file, or set RecordErrorFileName to keep such records there and load the rest");
    }
    if (!by_reader && load_->is_inserter) {
      return Failure("a row was refused" + first,
                     "Inserter has no error table: mend the row, or use the Load operator");
    }
    return Failure(
        fmt::format("the ErrorLimit of {} is reached in {}{}",
                    by_reader ? limits.malformed : limits.rejected,
                    by_reader ? load_->source.value().speaker.name : load_->speaker.name, first),
        "mend the rows, or raise ErrorLimit");
  }

  [[noreturn]] void fail(const schedule::Finish& finish) {
    keeps_staged_ |= finish.reason == Reason::Terminated || finish.reason == Reason::OutOfRestarts;
    switch (finish.reason) {
      case Reason::Terminated:
      case Reason::Killed: throw Stopped();
      case Reason::LimitReached: throw limit_failure(finish);
      case Reason::InputChanged: throw context_->cannot_resume(finish.message);
      default: throw Failure(finish.message, finish.hint);
    }
  }

  void list_tables(bool with_scratch) {
    const auto& tables = bound_.plan.tables;
    state_->scratch_tables =
        with_scratch ? std::vector{tables.ledger, tables.work} : std::vector<std::string>();
    state_->error_tables.clear();
    for (const auto& table : {tables.rejects, tables.violations}) {
      if (!table.empty() && !load_->keeps_error_tables) state_->error_tables.push_back(table);
    }
  }

  // Everything is committed, so a request to stop can wait until the step is recorded as done.
  ExitCode complete(const Counts& counts) {
    keeps_staged_ = true;
    if (!load_->pauses) report_.enter_application();
    const auto code = counts.rejected + counts.violations + counts.malformed > 0
                          ? context_->reject_exit_code
                          : ExitCode::Done;
    context_->steering.clean_up(std::chrono::hours(24), [&] {
      persist([&](pg::Connection&) {
        if (load_->source && counts.malformed + counts.logged > 0) {
          ledger_.publish_error_file(load_->source->input.error_file, *state_);
        }
        if (load_->pauses) ledger_.pause();
      });
      owns_tables_ = false;
      list_tables(!load_->pauses);
      state_->status = StepStatus::Done;
      state_->exit_code = static_cast<uint8_t>(code);
      state_->counts = counts;
      if (bound_.table.is_unlogged && bound_.table.may_select && counts.applied > 0) {
        state_->unlogged = {bound_.table.sql(), crash_mark_};
      }
      context_->store.save();
      report_.totals(counts, files_.size(), bound_.plan.tables);
      report_.say("disconnecting sessions");
    });
    return code;
  }

  // Finds out what the failed step has left, and drops what is of no use for resuming it.
  void clean_up() {
    const auto table = load_->table.describe();
    auto& aftermath = context_->aftermath;
    const auto describe_target = [&](std::string_view how_many) {
      aftermath = {
          state_->may_have_committed
              ? fmt::format("{} holds {} {} rows that this step has committed so far.", table,
                            how_many, state_->counts.applied)
              : fmt::format("{} is as it was: this step has committed no rows to it.", table)};
    };
    describe_target("at least");
    if (!owns_tables_) return;
    try {
      context_->steering.clean_up(cleanup_patience, [&] {
        auto& database = context_->database;
        database.open(load_->access);
        claim_tables();
        database.fence();
        const auto contents = ledger_.read();
        state_->may_have_committed = contents.has_committed();
        state_->counts = contents.total();
        context_->store.save();
        describe_target("the");
        if (!contents.has_committed() && !keeps_staged_ && !contents.prepared.recorded.empty()) {
          ledger_.discard_staged(contents.first_file);
        }
        list_tables(ledger_.is_unused());
        drop_own_tables(database, *state_);
        database.release_names();
      });
    } catch (const Failure& failure) {
      aftermath.push_back(
          fmt::format("The step's own tables were left as they are: {}", failure.what()));
    } catch (const Stopped&) {
      aftermath.emplace_back("The step's own tables were left as they are.");
    }
  }

  Context* context_;
  const plan::Step* step_;
  const plan::Load* load_;
  StepState* state_;
  LoadReport report_;
  std::vector<FileStamp> files_;
  plan::BoundLoad bound_;
  StepLedger ledger_;
  std::string crash_mark_;
  uint32_t first_file_ = 0;
  bool owns_tables_ = false;
  bool keeps_staged_ = context_->checkpoint_interval.count() > 0;
};

}  // namespace

ExitCode run_load_step(Context& context, const plan::Step& step, const plan::Load& load) {
  return LoadStep(context, step, load).run();
}

}  // namespace convoy::run
