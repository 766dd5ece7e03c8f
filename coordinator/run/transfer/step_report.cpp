#include "coordinator/run/transfer/step_report.h"

#include <fmt/core.h>
#include "common/hash.h"
#include "common/pg/error.h"
#include "coordinator/run/context/notify.h"

namespace convoy::run {
namespace {

using plan::OperatorType;
using Level = plan::Notify::Level;

bool has_application(const plan::Target& target) {
  return (target.logger.type == OperatorType::Load || target.logger.type == OperatorType::Update) &&
         !std::get<plan::TableOutput>(target.output).pauses;
}

bool speaks_of_sessions(const plan::Source& source) {
  return !std::holds_alternative<plan::FileInput>(source.input) && !source.logger.name.empty();
}

}  // namespace

StepReport::StepReport(Context& context, const plan::Transfer& transfer)
    : context_(&context), transfer_(&transfer), started_(log::timestamp()) {
  for (schedule::WorkerId worker = 0; worker < launch::most_workers; ++worker) {
    if (const double seconds = context.workers.cpu_seconds(worker); seconds > 0) {
      instances_[worker].cpu_seconds_before = seconds;
    }
  }
  for (const auto& target : transfer.targets) {
    record_event(target.logger, 0, "OperatorEnter", started_);
  }
  record_status(context.is_resumed ? "RESTART" : "INITIATE", "all", 0, {});
}

void StepReport::record_status(std::string_view method, const std::string& instance,
                               double cpu_seconds, const Instance& work) const {
  const auto& name = first().name;
  context_->log.record(
      "TWB_STATUS", name,
      fmt::format("{} {} {} {} {} {} {:.2f} {} {}", context_->log.step(), name, instance, method,
                  started_, log::timestamp(), cpu_seconds, work.splits, work.rows));
}

void StepReport::record_event(const plan::Logger& logger, int code, std::string_view name,
                              const std::string& value, uint32_t instance) const {
  auto& log = context_->log;
  const auto& task = logger.name;
  log.record("TWB_EVENTS", task,
             fmt::format("{},{},{},Info,{},{},{},{},{}", log.job_id(), code, name, task, log.step(),
                         instance, log::timestamp(),
                         replace_all(value.substr(0, value.find('\n')), ",", ";")));
}

void StepReport::log_sessions(const std::string& text) const {
  for (const auto& target : transfer_->targets) {
    if (std::holds_alternative<plan::TableOutput>(target.output)) {
      context_->detail(target.logger, text);
    }
  }
  for (const auto& source : transfer_->sources) {
    if (speaks_of_sessions(source)) context_->detail(source.logger, text);
  }
}

void StepReport::enter_acquisition() const {
  for (const auto& target : transfer_->targets) {
    const auto& logger = target.logger;
    notify(*context_, logger, Level::Medium, "acquisition");
    if (logger.type == OperatorType::Stream) {
      const uint64_t rate = std::get<plan::TableOutput>(target.output).pacing.rate;
      context_->detail(logger, fmt::format("Start-up Rate: {} statements per Minute",
                                           rate == unlimited ? "UNLIMITED" : std::to_string(rate)));
      context_->detail(logger, "entering Load Phase");
    } else if (std::holds_alternative<plan::TableOutput>(target.output)) {
      context_->detail(logger, "entering Acquisition Phase");
    }
  }
  for (const auto& source : transfer_->sources) {
    notify(*context_, source.logger, Level::Medium, "acquisition");
    if (speaks_of_sessions(source)) context_->detail(source.logger, "sending SELECT request");
  }
}

void StepReport::enter_application() {
  if (std::exchange(is_applying_, true)) return;
  for (const auto& target : transfer_->targets) {
    if (!has_application(target)) continue;
    context_->detail(target.logger, "entering Application Phase");
    notify(*context_, target.logger, Level::Medium, "application");
  }
}

void StepReport::checkpoint(const schedule::Progress& committed) {
  // A Stream commits many times a second.
  const bool streams =
      std::any_of(transfer_->targets.begin(), transfer_->targets.end(),
                  [](const auto& target) { return target.logger.type == OperatorType::Stream; });
  if (streams && last_checkpoint_ && steady_now() - *last_checkpoint_ < Seconds(1)) return;
  last_checkpoint_ = steady_now();
  for (size_t i = 0; i < transfer_->targets.size(); ++i) {
    const auto& logger = transfer_->targets[i].logger;
    const auto& counts = committed.targets[i];
    context_->log.record("PXCRM", logger.name,
                         fmt::format("checkpoint in step {}: {} records read, {} rows applied",
                                     context_->log.step(), counts.read, counts.applied));
    notify(*context_, logger, Level::High, "checkpoint", counts);
  }
  record_status("CHECKPOINT", "all", 0, {.rows = committed.targets[0].read});
}

void StepReport::announce(const schedule::Announce& announcement,
                          const schedule::Progress& committed) {
  switch (announcement.kind) {
    case schedule::Announce::Kind::Input: {
      const auto& source = transfer_->sources.at(announcement.source);
      const auto path = printable(announcement.text);
      context_->trace(source.logger,
                      fmt::format("worker {} opens {}", announcement.worker + 1, path));
      if (!std::holds_alternative<plan::FileInput>(source.input) ||
          !announced_files_.insert(hash_bytes(path)).second) {
        break;
      }
      context_->detail(source.logger, fmt::format("Operator instance {} processing file '{}'.",
                                                  announcement.worker + 1, path));
      context_->log.record(
          "TWB_SRCTGT", source.logger.name,
          fmt::format("{},{},source,file,{}", context_->log.step(), source.logger.name, path));
      break;
    }
    case schedule::Announce::Kind::Application: enter_application(); break;
    case schedule::Announce::Kind::Checkpoint: checkpoint(committed); break;
    case schedule::Announce::Kind::Notice: context_->notice(first(), announcement.text); break;
  }
}

void StepReport::written(schedule::WorkerId worker, const Written& written) {
  const auto& counts = written.counts;
  context_->trace(transfer_->targets[written.target].logger,
                  fmt::format("worker {} has taken {}: {} read, {} applied, {} staged", worker + 1,
                              is_application(written.split)
                                  ? fmt::format("partition {} of the staged rows",
                                                written.split.byte_offset + 1)
                                  : fmt::format("input {} from byte {}", written.split.file + 1,
                                                written.split.byte_offset),
                              counts.read, counts.applied, counts.staged));
  context_->step_outcome().timing += written.timing;
  if (written.target != 0) return;
  ++instances_[worker].splits;
  instances_[worker].rows += counts.read;
}

std::string StepReport::status(std::string_view doing, const schedule::Progress& total,
                               const schedule::Progress& committed) const {
  record_status("EXECUTE", "all", 0, {.rows = total.targets[0].read});
  auto text = fmt::format("step {}: {}, {} records read", context_->log.step(), doing,
                          total.targets[0].read);
  for (size_t i = 0; i < total.targets.size(); ++i) {
    const auto& target = transfer_->targets[i];
    const auto& counts = total.targets[i];
    text += std::holds_alternative<plan::FileOutput>(target.output)
                ? fmt::format(", {} rows written for {}", counts.applied, target.describe())
                : fmt::format(", {} rows committed to {}, {} staged, {} rejected",
                              committed.targets[i].applied, target.describe(), counts.staged,
                              counts.bad());
  }
  return text + fmt::format("; {} records checkpointed", committed.targets[0].read);
}

void StepReport::samples(const schedule::Finish& finish) const {
  for (size_t i = 0; i < finish.samples.size(); ++i) {
    const auto& logger = transfer_->targets[i].logger;
    const auto& samples = finish.samples[i];
    const auto& counts = finish.total.targets[i];
    auto& kept = context_->step_outcome().targets.at(i).first_rejects;
    for (const auto& sample : samples) {
      context_->notice(logger, "rejected " + sample.text);
      if (kept.size() < max_samples) kept.push_back(sample.text);
    }
    const auto more = counts.bad() - std::ssize(samples);
    if (more > 0 && !samples.empty()) {
      context_->notice(logger, fmt::format("rejected {} more", more));
    }
  }
}

void StepReport::record_totals(const plan::Target& target, const Counts& counts) const {
  const auto& logger = target.logger;
  const bool is_table = std::holds_alternative<plan::TableOutput>(target.output);
  context_->log.record("TWB_SRCTGT", logger.name,
                       fmt::format("{},{},target,{},{}", context_->log.step(), logger.name,
                                   is_table ? "table" : "file", target.describe()));
  const bool changes = logger.type == OperatorType::Update || logger.type == OperatorType::Stream;
  const auto record = [&](int code, std::string_view name, int64_t count) {
    record_event(logger, code,
                 fmt::format("{}{}",
                             changes    ? plan::name_of(logger.type)
                             : is_table ? "Load"
                                        : "File",
                             name),
                 std::to_string(count));
  };
  Tally all{changes ? 0 : counts.applied};
  for (const auto& tally : counts.tallies) all += tally;
  record(2, "RowsSent", counts.read - counts.malformed);
  record(3, is_table ? "RowsInserted" : "RowsWritten", all.inserted);
  if (changes) {
    record(10, "RowsUpdated", all.updated);
    record(11, "RowsDeleted", all.deleted);
  }
  if (is_table) {
    record(4, "ETRows", counts.rejected + counts.also_rejected);
    record(5, "UVRows", counts.violations + counts.also_violations);
    record(6, "DuplicateRows", counts.duplicates);
  }
  record_event(logger, 7, "OperatorEndTS", log::timestamp());
}

void StepReport::end(const StepResult& result) {
  Instance all{.rows = result.targets[0].counts.read};
  double all_seconds = 0;
  for (const auto& [worker, instance] : instances_) {
    if (instance.splits == 0) continue;
    const double seconds =
        std::max(0.0, context_->workers.cpu_seconds(worker) - instance.cpu_seconds_before);
    record_status("EXECUTE", std::to_string(worker + 1), seconds, instance);
    record_event(first(), 1, "CPUTimeByInstance", fmt::format("{:.2f}", seconds), worker + 1);
    all.splits += instance.splits;
    all_seconds += seconds;
  }
  record_status("TERMINATE", "all", all_seconds, all);
  for (size_t i = 0; i < result.sources.size(); ++i) {
    const auto& source = transfer_->sources[i];
    if (speaks_of_sessions(source)) {
      record_event(source.logger, 12, "ExportRowsExported",
                   std::to_string(result.sources[i].counts.read));
    }
  }
  for (size_t i = 0; i < result.targets.size(); ++i) {
    record_totals(transfer_->targets[i], result.targets[i].counts);
  }
}

void StepReport::failure(const Failure& failure) const {
  if (const auto* error = dynamic_cast<const pg::Error*>(&failure)) {
    record_event(first(), 8, "RDBMSError", std::to_string(error->fields.code));
  }
  record_event(first(), 9, "RDBMSMsgTxt", failure.what());
  record_event(first(), 7, "OperatorEndTS", log::timestamp());
}

}  // namespace convoy::run
