#include "coordinator/run/dry_run/transfer.h"

#include <fcntl.h>
#include <fmt/core.h>

#include <filesystem>

#include "common/hash.h"
#include "common/pg/error_rows.h"
#include "common/pg/ledger.h"
#include "common/pg/quote.h"
#include "common/pg/work_table.h"
#include "coordinator/plan/bind/bind_inserts.h"
#include "coordinator/plan/bind/bind_record.h"
#include "coordinator/run/context/own_tables.h"
#include "coordinator/run/dry_run/worker.h"
#include "coordinator/run/transfer/drive.h"
#include "coordinator/run/transfer/limit_failure.h"
#include "coordinator/run/transfer/progress_line.h"
#include "coordinator/run/transfer/query_spool.h"
#include "coordinator/run/transfer/sources.h"
#include "coordinator/run/transfer/staging.h"
#include "coordinator/run/transfer/tables.h"
#include "worker/sinks/table/reject_text.h"

namespace convoy::run {
namespace {

using Reason = schedule::Finish::Reason;

constexpr int64_t most_listed = 1000;

void check_possible(const plan::Transfer& transfer) {
  const bool pauses = std::ranges::any_of(transfer.targets, [](const plan::Target& target) {
    const auto* table = std::get_if<plan::TableOutput>(&target.output);
    return table != nullptr && table->pauses;
  });
  if (pauses || transfer.sources.empty()) throw NoDryRun{"it works on PauseAcq's rows"};
  for (const auto& source : transfer.sources) {
    if (std::holds_alternative<plan::OdbcInput>(source.input)) {
      throw NoDryRun{"its ODBC statement would run outside the transaction"};
    }
    const auto* files = std::get_if<plan::FileInput>(&source.input);
    if (files == nullptr) continue;
    if (files->archiving) throw NoDryRun{"it moves its files"};
    if (files->is_local) throw NoDryRun{"its files are on other hosts"};
  }
}

class TransferDryRun {
 public:
  TransferDryRun(Context& context, DryRunSessions& sessions, const plan::Step& step)
      : context_(&context),
        sessions_(&sessions),
        step_(&step),
        transfer_(&std::get<plan::Transfer>(step.work)),
        databases_(context, step),
        sources_(context, databases_, step),
        tables_(context, databases_, step) {}

  ExitCode run(StepOutcome& outcome) {
    bind();
    for (const auto& [number, plan] : sources_.queries(plan_)) spool_query(number, *plan);
    const auto finish = move_rows();
    for (uint32_t i = 0; i < finish.total.targets.size(); ++i) {
      outcome.targets.at(i).counts = finish.total.targets[i];
      outcome.targets.at(i).first_rejects = list_rejects(i, finish);
    }
    if (finish.reason == Reason::LimitReached || settings_.reaches_a_limit(finish.total)) {
      throw limit_failure(*transfer_, finish);
    }
    for (auto& table : tables_) {
      TargetResult lists;
      table.list_tables(false, lists);
      drop_own_tables(table.open(), lists);
    }
    const bool has_rejects = std::ranges::any_of(finish.total.targets, [](const Counts& counts) {
      return counts.bad() + counts.also_rejected + counts.also_violations > 0;
    });
    return has_rejects ? context_->reject_exit_code : ExitCode::Done;
  }

 private:
  void bind() {
    const auto check_pipe = [](const std::string& path) {
      if (path.starts_with("/dev/") || !std::filesystem::is_fifo(path)) return;
      throw NoDryRun{"it would use up what comes through its named pipe"};
    };
    sources_.list_files(check_pipe);
    for (const auto& file : sources_.files()) check_pipe(file.path);
    tables_.note_missing_tables();
    auto rows = sources_.bind([&] {
      return tables_.empty() ? plan::Columns() : plan::columns_of(tables_.begin()->first_table());
    });
    plan_.targets.resize(transfer_->targets.size());
    settings_.targets.assign(transfer_->targets.size(),
                             {.sink = traits_of(TargetKind::Files), .limits = {1}});
    for (size_t i = 0; i < plan_.targets.size(); ++i) {
      const auto& target = transfer_->targets[i];
      if (!std::holds_alternative<plan::FileOutput>(target.output)) continue;
      const auto columns = plan::columns_for(target, rows);
      auto& plan =
          plan_.targets[i] = {.kind = TargetKind::Files,
                              .branch = plan::bind_branch(target, columns),
                              .writer = plan::bind_writer(target, columns, transfer_->types),
                              .conversions = rows.sources.at(0).conversions};
      if (const auto& file = std::get<plan::FileOutput>(target.output);
          !file.mapping && !file.store) {
        prepare_staging(plan.writer, "", "");
      }
      plan.writer.staging = plan.writer.lobs.folder = context_->state_file.scratch_folder();
    }
    for (auto& table : tables_) {
      bind(table, plan::columns_for(transfer_->targets[table.number()], rows));
    }
    plan_.sources = std::move(rows.sources);
    for (const auto& column : rows.columns) plan_.columns.push_back(column.field.name);
    sources_.open_pipes();
    settings_.order.clear();
    for (const auto* table : tables_.parents_first()) settings_.order.push_back(table->number());
    for (uint32_t i = 0; i < settings_.targets.size(); ++i) {
      if (!settings_.targets[i].sink.is_database) settings_.order.push_back(i);
    }
    settings_.malformed_limits.clear();
    for (const auto& source : transfer_->sources) {
      settings_.malformed_limits.push_back(source.malformed_limit);
    }
  }

  // Its ledger and work table are temporary, to keep clear of those of an unfinished run.
  void bind(TableTarget& table, const plan::Columns& columns) {
    const auto number = table.number();
    table.bind(columns, {0, step_->name, fmt::format("{} {}", to_hex(random_number()), number)},
               taken_);
    table.check_rows({}, {});
    auto& plan = table.plan();
    auto& session = table.database().session();
    settings_.targets[number] = {traits_of(plan.kind), false, false, plan.limits,
                                 table.output().error_percent};
    plan.limits = {};
    if (plan.target.keyed || plan::restages_nulls(plan) || plan_.targets.size() > 1) {
      plan.path = Path::Staged;
    }
    const auto own = "pg_temp.convoy_" + to_hex(random_number());
    plan.tables.ledger = own + "_ledger";
    plan.tables.work = own + "_work";
    if (plan.kind == TargetKind::Inserts && plan.tables.rejects.empty()) {
      plan.tables.rejects = own + "_et";
    }
    session.run(fmt::format("CREATE TABLE {} ({})", plan.tables.ledger, pg::ledger_definition()));
    if (traits_of(plan.kind).can_stage) {
      session.run(
          fmt::format("CREATE TABLE {} ({})", plan.tables.work, pg::work_definition(plan.slots)));
    }
    table.prepare_error_tables(false);
    std::string sql;
    for (const auto& written : table.tables()) sql += written.sql() + ' ';
    if (const auto* dml = std::get_if<plan::Dml>(&table.output().dml)) sql += dml->text;
    for (const auto& column : plan.target.columns) sql += column.sql + ' ';
    sessions_->shield_sequences(session, sql);
    session.run("SET CONSTRAINTS ALL IMMEDIATE");
    plan_.targets[number] = plan;
    settings_.path = std::max(settings_.path, plan.path);
  }

  // In the dry run's session, which sees the earlier steps. It may also be the one that is to take
  // the rows, so they wait in a file.
  void spool_query(uint32_t source, SourcePlan& plan) {
    const auto& query = std::get<plan::QueryInput>(transfer_->sources[source].input);
    auto& session = databases_.open(query.access).session();
    File spool(spool_path(*context_, source), O_WRONLY | O_CREAT | O_TRUNC);
    session.run(
        "SAVEPOINT query; SET LOCAL transaction_read_only = on; SET LOCAL IntervalStyle = "
        "postgres");
    uint64_t rows_left = plan.most_rows;
    Buffer rows;
    for (const auto& input : sources_.inputs(source)) {
      session.begin_copy_out(fmt::format("COPY ({}) TO STDOUT", input.origin));
      for (size_t before = rows.size(); session.copy_out_row(rows); before = rows.size()) {
        rows_left == 0 ? rows.truncate(before) : void(--rows_left);
        if (rows.size() < (size_t{1} << 20)) continue;
        spool.write(rows.view());
        rows.truncate(0);
        context_->control.check();
      }
    }
    spool.write(rows.view());
    session.run("ROLLBACK TO query; RELEASE query");
    std::filesystem::permissions(spool.path(), std::filesystem::perms::owner_read);
    sources_.use_spool(source, spool.path(), plan);
  }

  schedule::Finish move_rows() {
    auto settings = settings_;
    settings.inputs = sources_.all_inputs();
    // It has no checkpoints, and goes past the limits so that it can list every bad row.
    settings.is_repeatable = false;
    for (auto& target : settings.targets) target.limits = {};
    std::ranges::fill(settings.malformed_limits, unlimited);
    ProgressLine progress({context_->expected_records, sources_.known_bytes()});
    const StepHooks hooks{
        .prepare = [](const auto&) { return schedule::Prepared(); },
        .end_input = [](const auto&) {},
        .watch = [&] { sources_.watch(); },
        .announce = [](const auto&, const auto&) {},
        .status =
            [&](std::string_view doing, const auto& total, const auto&) {
              return fmt::format("step {}: dry run, {}, {} rows read", step_->name, doing,
                                 total.targets[0].read);
            },
        .progress = [&](auto doing, const auto& total,
                        const auto& committed) { progress.show(doing, total, committed); }};
    DryRunWorker worker(context_->control, tables_);
    auto finish = drive(*context_, worker, databases_, std::move(settings), plan_, hooks);
    if (finish.reason == Reason::Terminated || finish.reason == Reason::Killed) throw Stopped();
    if (finish.reason > Reason::LimitReached) throw Failure(finish.message, finish.hint);
    return finish;
  }

  // The samples add the malformed records, which no error table has.
  std::vector<std::string> list_rejects(uint32_t number, const schedule::Finish& finish) {
    const auto& plan = plan_.targets[number];
    auto tables = plan.changes.error_tables;
    tables.insert(tables.end(), {plan.tables.rejects, plan.tables.violations});
    std::erase(tables, "");
    std::vector<std::string> lines;
    if (!tables.empty()) {
      const auto& access = std::get<plan::TableOutput>(transfer_->targets[number].output).access;
      auto& session = databases_.open(access).session();
      for (const auto& row : session.run(
               fmt::format("SELECT file, line, field, message FROM ({}) AS bad WHERE job = $1 "
                           "ORDER BY 1, 2 LIMIT {}",
                           pg::error_rows_sql(session, tables), most_listed),
               {plan.stamp.job_id})) {
        lines.push_back(describe_reject(row.text(0), row.integer(1),
                                        {.field = row.text(2), .message = row.text(3)}));
      }
    }
    const auto& counts = finish.total.targets[number];
    for (const auto& sample : finish.samples[number]) {
      const bool may_be_missing =
          tables.empty() || counts.malformed > 0 || finish.reason != Reason::Done;
      if (may_be_missing && std::ranges::count(lines, sample.text) == 0) {
        lines.push_back(sample.text);
      }
    }
    const auto& logger = transfer_->targets[number].logger;
    for (const auto& line : lines) context_->notice(logger, "rejected " + line);
    if (const auto more = counts.bad() - std::ssize(lines); more > 0) {
      context_->notice(logger, fmt::format("rejected {} more", more));
    }
    return lines;
  }

  Context* context_;
  DryRunSessions* sessions_;
  const plan::Step* step_;
  const plan::Transfer* transfer_;
  Databases databases_;
  Sources sources_;
  Tables tables_;
  std::set<std::string> taken_;
  StepPlan plan_;
  schedule::Settings settings_;
};

}  // namespace

ExitCode dry_run_transfer(Context& context, DryRunSessions& sessions, const plan::Step& step,
                          StepOutcome& outcome) {
  check_possible(std::get<plan::Transfer>(step.work));
  return TransferDryRun(context, sessions, step).run(outcome);
}

}  // namespace convoy::run
