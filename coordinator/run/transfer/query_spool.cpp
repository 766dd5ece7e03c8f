#include "coordinator/run/transfer/query_spool.h"

#include <fmt/core.h>
#include <filesystem>
#include "common/hash.h"
#include "coordinator/run/transfer/drive.h"
#include "coordinator/run/transfer/files.h"
#include "coordinator/run/transfer/publishing.h"
#include "coordinator/run/transfer/staging.h"

namespace convoy::run {
namespace {

// Carries the error past the scheduler, whose next attempt could do no better.
struct SnapshotLost {
  pg::Error error;
};

}  // namespace

std::string spool_path(const Context& context, uint32_t source) {
  return context.state_file.scratch_folder() + "/" + scratch_name(context, "spool", source);
}

schedule::Finish spool_query(Context& context, Databases& databases, Sources& sources,
                             uint32_t source, SourcePlan plan, StepReport& report) {
  StepPlan step{{{plan.kind, std::move(plan.reader), std::move(plan.logon),
                  std::move(plan.snapshot), plan.most_rows}},
                {},
                {scratch_file_plan(context, scratch_name(context, "spool", source))}};
  auto& target = step.targets[0];
  target.writer.fields = step.sources[0].reader.fields;
  schedule::Settings settings{
      .inputs = sources.inputs(source),
      .is_repeatable = false,
      .targets = {{.sink = traits_of(TargetKind::Files), .limits = {1}}},
      .workers = context.workers.cluster().workers.value_or(sources.readers(source)),
      .restarts = context.restarts};
  for (auto& input : settings.inputs) input.source = 0;
  context.workers.keep_first_here(true);
  std::vector<Output> outputs;
  const StepHooks hooks{
      .prepare =
          [&](const schedule::Prepare&) {
            clear_staging(target.writer);
            target.stamp.attempt_lock = random_number();
            try {
              sources.check_snapshots();
            } catch (const pg::Error& error) {
              throw SnapshotLost{error};
            }
            return schedule::Prepared();
          },
      .let_go =
          [&](const schedule::LetGo& action) {
            sources.close();
            throw SnapshotLost{pg::Error({"53300", action.refusal})};
          },
      .end_input =
          [&](schedule::EndOfInput end) { outputs = std::move(end.finished_files.outputs.at(0)); },
      .announce =
          [&](const schedule::Announce& announcement, const auto& committed) {
            if (announcement.kind == schedule::Announce::Kind::Notice) {
              report.announce(announcement, committed);
            }
          },
      .status =
          [&](std::string_view doing, const auto& total, const auto&) {
            return fmt::format("step {}: {}, {} rows of the query spooled", context.log.step(),
                               doing, total.targets[0].read);
          }};
  schedule::Finish finish;
  try {
    finish = drive(context, context.workers, databases, std::move(settings), step, hooks);
  } catch (const SnapshotLost& lost) {
    throw pg::Error(lost.error);
  }
  if (finish.reason == schedule::Finish::Reason::Done) {
    // That is how a reader knows that a spool is complete.
    std::filesystem::permissions(outputs.at(0).staged_path, std::filesystem::perms::owner_read);
    publish(target.writer, outputs);
  }
  remove_staging(target.writer);
  return finish;
}

}  // namespace convoy::run
