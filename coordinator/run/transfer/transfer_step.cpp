#include "coordinator/run/transfer/transfer_step.h"

#include <fmt/core.h>
#include <malloc.h>
#include <filesystem>
#include "common/stores/store.h"
#include "coordinator/plan/bind/bind_record.h"
#include "coordinator/run/resume/finished_steps.h"
#include "coordinator/run/resume/same_input.h"
#include "coordinator/run/transfer/drive.h"
#include "coordinator/run/transfer/error_files.h"
#include "coordinator/run/transfer/files.h"
#include "coordinator/run/transfer/limit_failure.h"
#include "coordinator/run/transfer/progress_line.h"
#include "coordinator/run/transfer/publishing.h"
#include "coordinator/run/transfer/query_spool.h"
#include "coordinator/run/transfer/session_sizing.h"
#include "coordinator/run/transfer/shortcuts.h"
#include "coordinator/run/transfer/tables.h"
#include "coordinator/run/transfer/totals.h"
#include "coordinator/run/watcher/directory_watcher.h"

namespace convoy::run {
namespace {

using Reason = schedule::Finish::Reason;

// Small, since a Stream's transactions are.
constexpr uint64_t stream_split_bytes = uint64_t{1} << 20;
constexpr Seconds usual_latency{1};

// Each phase frees its own list of the files, in pieces that are too small for the next to use.
void return_freed_memory() { ::malloc_trim(0); }

class TransferStep {
 public:
  TransferStep(Context& context, Databases& databases, const plan::Step& step,
               const plan::Transfer& transfer)
      : context_(&context),
        step_(&step),
        transfer_(&transfer),
        state_(&context.journal.step(step.name)),
        report_(context, transfer),
        databases_(&databases),
        sources_(context, databases, step),
        tables_(context, databases, step),
        files_(context, step),
        watcher_(context, step),
        error_files_(context, step, sources_, tables_, files_),
        rates_(transfer),
        shortcuts_(context, transfer) {}

  ExitCode run() {
    try {
      watcher_.prepare();
      if (state_->result.is_publishing) {
        context_->check_unchanged(*state_, step_->fingerprints);
        check_inputs_unchanged(*context_, *step_, *state_);
      } else {
        bind();
        report_.enter_acquisition();
        watcher_.has_passes() ? load_passes() : load_once();
      }
      return publish();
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
  void bind() {
    return_freed_memory();
    sources_.list_files();
    // They start up while the coordinator logs on.
    schedule::Settings guess;
    const auto& cluster = context_->workers.cluster();
    context_->workers.keep_first_here(false);
    if (files_.empty()) choose_sessions(*transfer_, sources_.estimated_bytes(), cluster, guess);
    for (schedule::WorkerId worker = 0; worker < guess.workers; ++worker) {
      context_->workers.launch(worker);
    }
    report_.log_sessions("connecting sessions");
    sources_.check_none_is_gone(*state_);
    state_->inputs = sources_.files();
    state_->file_names = hash_of_file_names(*step_);
    databases_->persist([&] { bind_plan(); });
    state_->column_choices = column_choices_of(plan_);
    watcher_.resume();
    context_->journal.begin_transfer();
    if (!cluster.hosts.empty() && tables_.has_local_logon()) {
      context_->notice(
          tables_.begin()->logger(),
          "note: the server is named as local to this machine, so one worker runs here; "
          "for other hosts to write, name it as they know it");
    }
    sources_.open_pipes();
  }

  void bind_plan() {
    tables_.note_missing_tables();
    auto rows = sources_.bind([&] {
      return tables_.empty() ? plan::Columns() : plan::columns_of(tables_.begin()->first_table());
    });
    files_.bind(rows);
    tables_.bind(rows, sources_.files());
    plan_ = {std::move(rows.sources)};
    for (const auto& column : rows.columns) plan_.columns.push_back(column.field.name);
    for (auto& source : plan_.sources) {
      source.reader.job_id = context_->journal.state().first_job_id;
    }
    for (auto& source : plan_.sources) {
      if (context_->latency) {
        source.reader.latency_ms = std::max<uint64_t>(Milliseconds(*context_->latency).count(), 1);
      }
    }
    for (auto& table : tables_) {
      table.plan().blames_files =
          watcher_.is_active() && table.logger().type == plan::OperatorType::Inserter;
      for (size_t i = 0; table.plan().kind == TargetKind::Stream && i < plan_.sources.size(); ++i) {
        auto& reader = plan_.sources[i].reader;
        reader.split_bytes = stream_split_bytes;
        reader.latency_ms =
            std::max<uint64_t>(Milliseconds(context_->latency.value_or(usual_latency)).count(), 1);
        reader.pack_records = table.output().pacing.pack;
      }
    }
  }

  // From an earlier run, which has committed some of their rows.
  bool has_spools() {
    return state_->may_have_committed &&
           std::ranges::all_of(sources_.queries(plan_), [&](const auto& query) {
             return std::filesystem::exists(spool_path(*context_, query.first));
           });
  }

  // Under one snapshot, so if that is lost they all start over.
  void spool_queries() {
    const auto queries = sources_.queries(plan_);
    for (const auto& [number, plan] : queries) spools_.push_back(spool_path(*context_, number));
    const bool are_kept = has_spools();
    databases_->persist([&] {
      if (are_kept) return;
      sources_.prepare(queries);
      for (const auto& [number, plan] : queries) {
        const auto finish = spool_query(*context_, *databases_, sources_, number, *plan, report_);
        if (finish.reason != Reason::Done) fail(finish);
      }
    });
    sources_.close();
    for (const auto& [number, plan] : queries) {
      sources_.use_spool(number, spool_path(*context_, number), *plan);
    }
  }

  schedule::Settings settings() {
    schedule::Settings settings{.inputs = sources_.all_inputs(),
                                .malformed_limits = {},
                                .is_repeatable = !sources_.has_query(),
                                .checkpoint_interval = context_->checkpoint_interval,
                                .rate = rates_.lowest(),
                                .has_pipe = sources_.has_pipe(),
                                .restarts = context_->restarts};
    settings.targets.assign(transfer_->targets.size(),
                            {.sink = traits_of(TargetKind::Files), .limits = {1}});
    tables_.describe(settings);
    settings.is_one_session |= shortcuts_.replaces_directly();
    const auto& cluster = context_->workers.cluster();
    choose_sessions(*transfer_, sources_.estimated_bytes(), cluster, settings);
    if (shortcuts_.rebuilds_indexes()) {
      settings.workers = settings.sessions = settings.most_sessions = 1;
    }
    for (uint32_t i = 0; i < plan_.sources.size(); ++i) {
      settings.malformed_limits.push_back(transfer_->sources[i].malformed_limit);
      settings.workers = std::max({settings.workers, sources_.readers(i), std::min(i + 1, 4U)});
    }
    watcher_.describe(settings);
    place_workers(context_->workers, !files_.empty() || tables_.has_local_logon(), settings);
    return settings;
  }

  schedule::Finish move_rows() {
    sources_.use_claims(state_->passes.claims);
    context_->metrics.carry_over();
    databases_->persist([&] {
      if (!watcher_.empty() && tables_.are_altered()) bind_plan();
      shortcuts_.choose(sources_, tables_);
    });
    if (!tables_.commit_as_one() || has_spools()) spool_queries();
    ProgressLine progress({context_->expected_records, sources_.known_bytes()});
    const StepHooks hooks{
        .prepare = [&](const auto& action) { return prepare(action); },
        .let_go = [&](const auto&) { sources_.close(); },
        .end_input = [&](schedule::EndOfInput end) { end_input(std::move(end)); },
        .store = [&](const auto& action) { store(action); },
        .pass_over =
            [&](const schedule::PassOver& damage) {
              auto& claim = sources_.claim_of(damage.input);
              claim.fate = Fate::SetAside;
              claim.reason = damage.reason;
            },
        .has_deadlock = [&] { return tables_.has_deadlock(); },
        .lacks_sessions = [&](size_t opened) { return tables_.has_fewer_sessions(opened); },
        .watch = [&] { sources_.watch(); },
        .announce = [&](const auto& announcement,
                        const auto& committed) { announce(announcement, committed); },
        .written = [&](auto worker, const auto& written) { report_.written(worker, written); },
        .has_new_rows = [&](const Written& written) { return shortcuts_.has_new_rows(written); },
        .obstacle_to_commit =
            [&](const auto& total) {
              return shortcuts_.obstacle_to_commit(total, has_input_ended_);
            },
        .status =
            [&](auto doing, const auto& total, const auto& committed) {
              return report_.status(doing, watcher_.with_earlier(total),
                                    watcher_.with_earlier(committed));
            },
        .progress = [&](auto doing, const auto& total,
                        const auto& committed) { progress.show(doing, total, committed); },
        .change_rate =
            [&](const Request& request) {
              rates_.change(request);
              return rates_.lowest();
            }};
    return_freed_memory();
    auto finish = drive(*context_, context_->workers, *databases_, settings(), plan_, hooks);
    return_freed_memory();
    sources_.close();
    report_.samples(finish);
    if (finish.reason == Reason::Done) count_committed(finish.total);
    finish.total = watcher_.with_earlier(finish.total);
    if (finish.reason != Reason::Done) fail(finish);
    return finish;
  }

  void announce(const schedule::Announce& announcement, const schedule::Progress& committed) {
    report_.announce(announcement, watcher_.with_earlier(committed));
    if (announcement.kind != schedule::Announce::Kind::Checkpoint) return;
    count_committed(committed);
    if (!has_input_ended_) tables_.after_checkpoint(committed);
  }

  void count_committed(const schedule::Progress& committed) const {
    metrics::Work work{.bytes = committed.bytes};
    for (const auto& counts : committed.targets) work.rows += counts;
    context_->metrics.set_committed(work);
  }

  // What is wrong with the target should show now, and not when a file comes.
  void check_targets() {
    if (!watcher_.is_active() || !state_->passes.claims.empty()) return;
    databases_->persist([&] { tables_.prepare({settings().path, false}); });
  }

  void load_once() {
    check_targets();
    if (!watcher_.empty()) watcher_.gather();
    const auto finish = move_rows();
    for (const auto& table : tables_) {
      state_->result.targets.at(table.number()).counts = finish.total.targets[table.number()];
    }
    complete([&] {
      error_files_.publish();
      tables_.keep_rejects();
    });
  }

  void finish_pass() {
    context_->journal.finish_pass(
        *state_, {.keep_bad_records =
                      [&] {
                        databases_->persist([&] {
                          error_files_.append();
                          tables_.keep_rejects();
                        });
                      },
                  .archive = [&] { watcher_.put_away(); },
                  .clear_ledgers = [&] { databases_->persist([&] { tables_.forget_pass(); }); },
                  .forget_claims = [&] { watcher_.end_pass(); }});
  }

  void load_passes() {
    auto& passes = state_->passes;
    check_targets();
    while (watcher_.gather()) {
      if (!passes.is_committed) {
        watcher_.commit(move_rows().total);
        error_files_.measure();
      }
      context_->control.clean_up(std::chrono::hours(24), [&] { finish_pass(); });
      report_.end_pass();
    }
    auto& result = state_->result = {.sources = passes.sources};
    for (const auto& counts : passes.targets) result.targets.push_back({counts});
    complete([&] { error_files_.keep(); });
  }

  // Whether the ledgers have all that an earlier attempt had read when the input ended.
  bool is_complete(const schedule::Prepared& prepared) {
    const auto& targets = state_->result.targets;
    return std::ranges::all_of(prepared.counts, [&](const auto& entry) {
      const auto& [number, counts] = entry;
      return number < targets.size() && counts.read == targets[number].counts.read &&
             (counts.staged == 0 || watcher_.empty());
    });
  }

  schedule::Prepared prepare(const schedule::Prepare& action) {
    sources_.close();
    shortcuts_.begin_attempt(action.path);
    has_input_ended_ = false;
    auto prepared = tables_.prepare(action);
    const bool has_committed =
        std::any_of(prepared.recorded.begin(), prepared.recorded.end(),
                    [](const auto& entry) { return entry.path == Path::Direct; });
    // The tables are then complete, and the files that were written with them are the ones to keep.
    // A pass's files are not read again, since their senders may have added to them.
    prepared.is_complete =
        has_committed && (sources_.has_query() || !watcher_.empty()) && is_complete(prepared);
    if (prepared.is_complete) return prepared;
    if (has_committed && sources_.has_query()) {
      throw context_->cannot_resume(fmt::format(
          "step {} has committed only some of its query's rows, and their spool is gone",
          step_->name));
    }
    files_.prepare();
    // Workers cannot renew their keys, so each attempt starts with new ones.
    for (auto& source : plan_.sources) {
      renew_credentials(source.reader.store, [&] { context_->control.check(); });
    }
    sources_.prepare(sources_.queries(plan_));
    plan_.targets.resize(transfer_->targets.size());
    for (auto& table : tables_) plan_.targets[table.number()] = table.plan();
    for (const auto& [number, plan] : files_.plans()) plan_.targets[number] = plan;
    sources_.choose_formats(plan_, action.path);
    return prepared;
  }

  void end_input(schedule::EndOfInput end) {
    has_input_ended_ = true;
    auto& result = state_->result = {};
    for (uint32_t i = 0; i < end.total.sources.size(); ++i) {
      result.sources.push_back({end.total.sources[i], sources_.count_read(i)});
    }
    end.finished_files.outputs.resize(end.total.targets.size());
    for (size_t i = 0; i < end.total.targets.size(); ++i) {
      result.targets.push_back(
          {.counts = end.total.targets[i], .outputs = std::move(end.finished_files.outputs[i])});
    }
    if (sources_.has_pipe()) state_->inputs = sources_.files();
    sources_.close();
    is_result_new_ = true;
  }

  void before_commit() {
    // A job with one commit is hardly ever resumed, and PostgreSQL 14 is slow to give statistics.
    const bool is_only_commit = has_input_ended_ && context_->outcome.steps.size() == 1;
    if (!state_->may_have_committed && !is_only_commit && watcher_.empty()) {
      databases_->persist([&] { tables_.note_row_changes(); });
    }
    context_->journal.before_commit(*state_, std::exchange(is_result_new_, false));
  }

  void store(const schedule::Store& action) {
    if (tables_.empty()) return;
    state_->counts = {};
    for (const auto& table : tables_) state_->counts += action.committed.targets[table.number()];
    keeps_staged_ |= action.was_asked_for;
    if (action.precedes_commit) {
      // A TERMINATE that comes now is for the scheduler, which lets this commit end.
      context_->control.clean_up(std::chrono::hours(24), [&] { before_commit(); });
    } else if (action.was_asked_for || saving_.due()) {
      // A Stream would have them saved many times a second.
      context_->journal.note_counts();
    }
  }

  [[noreturn]] void fail(const schedule::Finish& finish) {
    keeps_staged_ |= finish.reason == Reason::Terminated ||
                     finish.reason == Reason::OutOfRestarts || finish.reason == Reason::HostLost;
    switch (finish.reason) {
      case Reason::Terminated:
      case Reason::Killed: throw Stopped();
      case Reason::LimitReached: throw limit_failure(*transfer_, finish);
      case Reason::InputChanged: throw context_->cannot_resume(finish.message);
      default: throw Failure(finish.message, finish.hint);
    }
  }

  // Everything is committed, so a request to stop can wait until that is recorded.
  void complete(const std::function<void()>& settle_error_files) {
    keeps_staged_ = true;
    report_.enter_application();
    auto& result = state_->result;
    context_->control.clean_up(std::chrono::hours(24), [&] {
      databases_->persist([&] {
        settle_error_files();
        tables_.complete(result);
      });
      return_freed_memory();
      if (files_.empty() && state_->passes.claims.empty()) return;
      for (auto& target : result.targets) note_times(target.outputs);
      context_->journal.begin_publishing(*state_);
    });
  }

  ExitCode publish() {
    auto& result = state_->result;
    context_->journal.publish([&](const auto& save) { files_.publish(result, save); });
    context_->control.clean_up(std::chrono::hours(24), [&] {
      watcher_.put_away();
      watcher_.end();
    });
    Counts all;
    for (const auto& target : result.targets) all += target.counts;
    const int64_t rejects = all.bad() + all.also_rejected + all.also_violations;
    const auto code =
        rejects > 0 || state_->passes.troubles > 0 ? context_->reject_exit_code : ExitCode::Done;
    state_->counts = all;
    context_->control.clean_up(std::chrono::hours(24), [&] {
      context_->journal.finish_step(*state_, static_cast<uint8_t>(code), [&] {
        remove_scratch_files();
        drop_ledgers(*context_, *databases_, *step_);
      });
    });
    log_totals(*context_, *transfer_, *state_);
    for (auto& table : tables_) table.log_error_tables(result.targets[table.number()].counts);
    report_.end(result);
    report_.log_sessions("disconnecting sessions");
    return code;
  }

  void remove_scratch_files() const {
    files_.remove_staging();
    for (const auto& path : spools_) std::filesystem::remove(path);
  }

  void clean_up() {
    sources_.close();
    auto& aftermath = context_->aftermath;
    if (state_->status == StepStatus::Done) {
      aftermath = {fmt::format("Step {} is done, and will not run again.", step_->name)};
      return;
    }
    files_.release_readers();
    if (state_->result.is_publishing) {
      aftermath = {fmt::format(
          "Step {} has moved all its rows, but its {}.", step_->name,
          files_.empty() ? "files are not all archived" : "output files are not all in place")};
      for (const auto& table : tables_) {
        aftermath.push_back(fmt::format(
            "{} is complete: giving the job up and running it again would load it twice.",
            table.output().describe()));
      }
      return;
    }
    aftermath = tables_.clean_up(keeps_staged_ && watcher_.empty());
    for (auto& line : watcher_.clean_up()) aftermath.push_back(std::move(line));
    if (sources_.has_pipe()) {
      aftermath.emplace_back(
          "What came through a pipe is not kept: send the same bytes again, from the start.");
    }
    for (const auto& [number, plan] : files_.plans()) {
      if (transfer_->targets[number].logger.type != plan::OperatorType::FileWriter) continue;
      aftermath.push_back(fmt::format("{} is as it was: this step has written no rows to it.",
                                      printable(plan.writer.path)));
    }
    if (!state_->may_have_committed) remove_scratch_files();
  }

  Context* context_;
  const plan::Step* step_;
  const plan::Transfer* transfer_;
  StepState* state_;
  StepReport report_;
  Databases* databases_;
  Sources sources_;
  Tables tables_;
  Files files_;
  DirectoryWatcher watcher_;
  ErrorFiles error_files_;
  Rates rates_;
  Shortcuts shortcuts_;
  StepPlan plan_;
  std::vector<std::string> spools_;
  bool has_input_ended_ = false;  // In the current attempt.
  bool keeps_staged_ = context_->checkpoint_interval.count() > 0;
  bool is_result_new_ = false;  // Since the journal last had it.
  Pace saving_{Seconds(1)};
};

}  // namespace

ExitCode run_transfer_step(Context& context, Databases& databases, const plan::Step& step,
                           const plan::Transfer& transfer) {
  return TransferStep(context, databases, step, transfer).run();
}

}  // namespace convoy::run
