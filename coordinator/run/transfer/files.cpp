#include "coordinator/run/transfer/files.h"

#include <fmt/core.h>
#include <filesystem>
#include "common/formats/field_layout.h"
#include "common/formats/output_names.h"
#include "common/hash.h"
#include "coordinator/run/transfer/delivery.h"
#include "coordinator/run/transfer/load_script.h"
#include "coordinator/run/transfer/mapping.h"
#include "coordinator/run/transfer/publishing.h"
#include "coordinator/run/transfer/staging.h"

namespace convoy::run {

std::string scratch_name(const Context& context, std::string_view kind, uint32_t number) {
  return fmt::format(
      "{}-{}", kind,
      to_hex(hash_bytes(fmt::format("{}\n{}\n{}", context.state_file.scratch_folder(),
                                    context.log.step(), number))));
}

TargetPlan scratch_file_plan(Context& context, const std::string& name) {
  TargetPlan plan{.kind = TargetKind::Files, .limits = {1}};
  plan.writer.format = RecordFormat::CopyText;
  plan.writer.path = context.state_file.scratch_folder() + "/" + name;
  prepare_staging(plan.writer, name, context.state_file.scratch_folder());
  return plan;
}

Files::Files(Context& context, const plan::Step& step)
    : context_(&context), transfer_(&std::get<plan::Transfer>(step.work)) {
  const auto canonical = [](const std::string& path) {
    // The descriptor of a pipe leads to no path.
    std::error_code unresolved;
    const auto resolved =
        std::filesystem::weakly_canonical(std::filesystem::absolute(path), unresolved);
    return unresolved ? path : resolved.string();
  };
  std::set<std::string> paths;
  for (const auto& source : transfer_->sources) {
    const auto* input = std::get_if<plan::FileInput>(&source.input);
    if (input != nullptr && !input->error_file.empty()) paths.insert(canonical(input->error_file));
  }
  auto& folders = context.journal.step(step.name).staging_folders;
  for (uint32_t i = 0; i < transfer_->targets.size(); ++i) {
    const auto* output = std::get_if<plan::FileOutput>(&transfer_->targets[i].output);
    if (output == nullptr) continue;
    const auto name = scratch_name(context, "output", i);
    if (output->mapping) {
      plans_[i] = scratch_file_plan(context, name);
      continue;
    }
    plans_[i] = {.kind = TargetKind::Files,
                 .limits = {1},
                 .writer = output->writer,
                 .conversions = transfer_->sources.at(0).settings.conversions()};
    auto& writer = plans_[i].writer;
    if (const auto& options = output->store) {
      store_of(writer.path, *options).check_output(writer.path, *options, [&] {
        context.control.check();
      });
    }
    for (uint32_t instance = 1; instance <= writer.instances; ++instance) {
      const auto path = output_path(writer, instance, 1);
      if (std::filesystem::is_character_file(path) || paths.insert(canonical(path)).second) {
        continue;
      }
      throw Failure(printable(path) + ": the step would write this file twice",
                    "give each writer and RecordErrorFileName a name of its own");
    }
    writer.round_robin = context.is_round_robin;
    stage(*output, writer, name);
    if (std::count(folders.begin(), folders.end(), writer.staging) == 0) {
      folders.push_back(writer.staging);
    }
  }
}

void Files::stage(const plan::FileOutput& output, WriterPlan& writer,
                  const std::string& name) const {
  const auto folder = context_->state_file.scratch_folder();
  if (!output.store) return prepare_staging(writer, name, folder);
  if (std::ranges::any_of(writer.fields,
                          [](const auto& field) { return is_by_name(field.layout.kind); })) {
    throw Failure(printable(writer.path) + ": LOBs by name cannot go to object storage or a module",
                  "declare them as plain CLOB or BLOB");
  }
  writer.staging = folder + "/.convoy-" + name;
}

void Files::bind(const plan::Rows& rows) {
  for (auto& [number, plan] : plans_) {
    const auto& target = transfer_->targets[number];
    const auto columns = plan::columns_for(target, rows);
    plan.branch = plan::bind_branch(target, columns);
    plan.writer.fields = plan::bind_writer(target, columns, transfer_->types).fields;
    if (target.logger.type == plan::OperatorType::FileWriter) {
      stage(std::get<plan::FileOutput>(target.output), plan.writer,
            scratch_name(*context_, "output", number));
    }
  }
}

void Files::prepare() {
  for (auto& [number, plan] : plans_) {
    clear_staging(plan.writer);
    plan.stamp.attempt_lock = random_number();
  }
}

std::string Files::error_records(uint32_t source) const {
  const auto prefix = "errors-";
  const auto ending = fmt::format("-{}", source);
  for (const auto& entry : std::filesystem::directory_iterator(plans_.at(0).writer.staging)) {
    const auto name = entry.path().filename().string();
    if (name.starts_with(prefix) && name.ends_with(ending)) return entry.path();
  }
  throw Failure(plans_.at(0).writer.staging + ": the malformed records are gone");
}

void Files::publish(StepResult& result, const std::function<void()>& save) {
  for (const auto& [number, plan] : plans_) {
    const auto& target = transfer_->targets[number];
    auto& outputs = result.targets.at(number).outputs;
    if (const auto& mapping = std::get<plan::FileOutput>(target.output).mapping) {
      if (!plan.writer.fields.empty()) {
        log_mapping(*context_, target.logger, *mapping, plan.writer.fields,
                    outputs.at(0).staged_path);
      }
      continue;
    }
    if (is_stream(plan.writer.path) && outputs.at(0).publication == Publication::Begun) {
      context_->notice(target.logger, fmt::format("note: an earlier run was interrupted in writing "
                                                  "to {}, which now gets all the rows again",
                                                  printable(plan.writer.path)));
    }
    if (const auto& path = std::get<plan::FileOutput>(target.output).load_script;
        !path.empty() && !plan.writer.fields.empty()) {
      PendingFile script(path, 0666);
      script.write(load_script_for(plan.writer));
      script.publish();
    }
    const Publisher publisher{save, [&] { context_->control.check(); }};
    const auto& store = std::get<plan::FileOutput>(target.output).store;
    for (const auto& stale : store ? deliver(*store, plan.writer, outputs, publisher)
                                   : run::publish(plan.writer, outputs, publisher)) {
      context_->notice(
          target.logger,
          fmt::format("note: {} is left from an earlier export, and is no part of this one",
                      printable(stale)));
    }
  }
}

void Files::release_readers() const {
  for (const auto& [number, plan] : plans_) release_reader(plan.writer);
}

void Files::remove_staging() const {
  for (const auto& [number, plan] : plans_) run::remove_staging(plan.writer);
}

}  // namespace convoy::run
