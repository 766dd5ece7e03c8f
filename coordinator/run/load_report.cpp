#include "coordinator/run/load_report.h"

#include <fmt/core.h>

namespace convoy::run {
namespace {

constexpr schedule::WorkerId most_workers = 256;

}  // namespace

LoadReport::LoadReport(Context& context, const plan::Load& load)
    : context_(&context), load_(&load), started_(log::timestamp()) {
  for (schedule::WorkerId worker = 0; worker < most_workers; ++worker) {
    if (const double seconds = context.workers.cpu_seconds(worker); seconds > 0) {
      instances_[worker].cpu_seconds_before = seconds;
    }
  }
  record_event(0, "OperatorEnter", started_);
  record_status(context.store.is_resumed() ? "RESTART" : "INITIATE", "all", 0, {});
}

void LoadReport::record_status(std::string_view method, const std::string& instance,
                               double cpu_seconds, const Instance& work) const {
  const auto& name = load_->speaker.name;
  context_->log.record(
      "TWB_STATUS", name,
      fmt::format("{} {} {} {} {} {} {:.2f} {} {}", context_->log.step(), name, instance, method,
                  started_, log::timestamp(), cpu_seconds, work.splits, work.rows));
}

void LoadReport::record_event(int code, std::string_view name, const std::string& value,
                              uint32_t instance) const {
  auto& log = context_->log;
  const auto& task = load_->speaker.name;
  log.record("TWB_EVENTS", task,
             fmt::format("{},{},{},Info,{},{},{},{},{}", log.job_id(), code, name, task, log.step(),
                         instance, log::timestamp(),
                         replace_all(value.substr(0, value.find('\n')), ",", ";")));
}

void LoadReport::enter_application() {
  if (!std::exchange(is_applying_, true) && !load_->is_inserter) say("entering Application Phase");
}

void LoadReport::announce(const schedule::Announce& announcement, const Counts& committed) {
  switch (announcement.kind) {
    case schedule::Announce::Kind::File:
      if (const auto path = printable(announcement.text); announced_files_.insert(path).second) {
        const auto& reader = load_->source.value().speaker;
        context_->say(reader, fmt::format("Operator instance {} processing file '{}'.",
                                          announcement.worker + 1, path));
        context_->log.record(
            "TWB_SRCTGT", reader.name,
            fmt::format("{},{},source,file,{}", context_->log.step(), reader.name, path));
      }
      break;
    case schedule::Announce::Kind::Application: enter_application(); break;
    case schedule::Announce::Kind::Checkpoint:
      context_->log.record("PXCRM", load_->speaker.name,
                           fmt::format("checkpoint in step {}: {} records read, {} rows applied",
                                       context_->log.step(), committed.read, committed.applied));
      record_status("CHECKPOINT", "all", 0, {.rows = committed.read});
      break;
    case schedule::Announce::Kind::Notice: say(announcement.text); break;
  }
}

void LoadReport::written(schedule::WorkerId worker, const Counts& counts) {
  ++instances_[worker].splits;
  instances_[worker].rows += counts.read;
}

std::string LoadReport::status(std::string_view doing, const Counts& total,
                               const Counts& committed) const {
  record_status("EXECUTE", "all", 0, {.rows = total.read});
  return fmt::format(
      "step {}: {}, {} records read, {} rows committed to {}, {} staged, {} rejected",
      context_->log.step(), doing, total.read, committed.applied, load_->table.describe(),
      total.staged, total.rejected + total.violations + total.malformed);
}

void LoadReport::samples(const schedule::Finish& finish) const {
  for (const auto& sample : finish.samples) say("rejected " + sample.text);
  const auto more = finish.counts.rejected + finish.counts.violations + finish.counts.malformed -
                    static_cast<int64_t>(finish.samples.size());
  if (more > 0 && !finish.samples.empty()) say(fmt::format("rejected {} more", more));
}

void say_totals(const Context& context, const plan::Load& load, const Counts& counts,
                size_t files) {
  const auto total = [&](std::string_view label, int64_t count) {
    context.say(load.speaker, fmt::format("{:<30} {}", fmt::format("Total {}:", label), count));
  };
  context.say(load.speaker,
              fmt::format("Statistics for Target Table:  '{}'", load.table.describe()));
  total("Rows Sent To RDBMS", counts.read - counts.malformed);
  total("Rows Applied", counts.applied);
  if (!load.is_inserter) {
    total("Rows in Error Table 1", counts.rejected);
    total("Rows in Error Table 2", counts.violations);
  }
  if (!load.is_inserter || counts.duplicates != 0) total("Duplicate Rows", counts.duplicates);
  if (counts.filtered != 0) total("Rows Filtered", counts.filtered);
  if (load.pauses) total("Rows Staged", counts.staged);
  if (const auto& source = load.source) {
    context.say(source->speaker, fmt::format("Total files processed: {}.", files));
    if (const int64_t records = counts.malformed + counts.logged; records > 0) {
      context.say(source->speaker, fmt::format("TPT19229 {} error rows sent to error file {}",
                                               records, source->input.error_file));
    }
  }
}

void LoadReport::totals(const Counts& counts, size_t files, const OwnTables& tables) {
  say_totals(*context_, *load_, counts, files);
  if (!load_->pauses && counts.rejected > 0) say("the rejected rows are in " + tables.rejects);
  if (!load_->pauses && counts.violations > 0) {
    say("the rows that break a key are in " + tables.violations);
  }

  const auto table = load_->table.describe();
  Instance all{.rows = counts.read};
  double all_seconds = 0;
  for (const auto& [worker, instance] : instances_) {
    if (instance.splits == 0) continue;
    const double seconds =
        std::max(0.0, context_->workers.cpu_seconds(worker) - instance.cpu_seconds_before);
    record_status("EXECUTE", std::to_string(worker + 1), seconds, instance);
    record_event(1, "CPUTimeByInstance", fmt::format("{:.2f}", seconds), worker + 1);
    all.splits += instance.splits;
    all_seconds += seconds;
  }
  record_status("TERMINATE", "all", all_seconds, all);
  context_->log.record(
      "TWB_SRCTGT", load_->speaker.name,
      fmt::format("{},{},target,table,{}", context_->log.step(), load_->speaker.name, table));
  record_event(2, "LoadRowsSent", std::to_string(counts.read - counts.malformed));
  record_event(3, "LoadRowsInserted", std::to_string(counts.applied));
  record_event(4, "LoadETRows", std::to_string(counts.rejected));
  record_event(5, "LoadUVRows", std::to_string(counts.violations));
  record_event(6, "LoadDuplicateRows", std::to_string(counts.duplicates));
  record_event(7, "OperatorEndTS", log::timestamp());
}

void LoadReport::failure(const Failure& failure) const {
  if (const auto* error = dynamic_cast<const pg::Error*>(&failure)) {
    record_event(8, "RDBMSError", std::to_string(error->fields.code));
  }
  record_event(9, "RDBMSMsgTxt", failure.what());
  record_event(7, "OperatorEndTS", log::timestamp());
}

}  // namespace convoy::run
