#include "coordinator/plan/job_plan.h"

namespace convoy::plan {
namespace {

bool has_reader(const Transfer& transfer, bool (*is_such)(const FileInput&)) {
  return std::ranges::any_of(transfer.sources, [&](const Source& source) {
    const auto* input = std::get_if<FileInput>(&source.input);
    return input != nullptr && is_such(*input);
  });
}

bool has_reader(const JobPlan& job, bool (*is_such)(const FileInput&)) {
  return std::ranges::any_of(job.steps, [&](const Step& step) {
    const auto* transfer = std::get_if<Transfer>(&step.work);
    return transfer != nullptr && has_reader(*transfer, is_such);
  });
}

}  // namespace

std::string TableOutput::describe() const {
  if (const auto* inserts = std::get_if<Inserts>(&dml)) return inserts->table.describe();
  std::vector<std::string> names;
  for (const auto& table : std::get<Dml>(dml).tables) names.push_back(table.describe());
  return names.empty() ? "the macro's tables" : join(names);
}

std::vector<const Logger*> Step::loggers() const {
  if (const auto* ddl = std::get_if<Ddl>(&work)) return {&ddl->logger};
  if (const auto* commands = std::get_if<Commands>(&work)) return {&commands->logger};
  std::vector<const Logger*> all;
  for (const auto& target : std::get<Transfer>(work).targets) all.push_back(&target.logger);
  for (const auto& source : std::get<Transfer>(work).sources) {
    if (!source.logger.name.empty()) all.push_back(&source.logger);
  }
  return all;
}

const Access* Step::access() const {
  if (const auto* ddl = std::get_if<Ddl>(&work)) return &ddl->access;
  if (const auto* transfer = std::get_if<Transfer>(&work)) {
    for (const auto& target : transfer->targets) {
      if (const auto* table = std::get_if<TableOutput>(&target.output)) return &table->access;
    }
  }
  return nullptr;
}

std::string Target::describe() const {
  const auto* table = std::get_if<TableOutput>(&output);
  return table != nullptr ? table->describe() : printable(std::get<FileOutput>(output).writer.path);
}

bool Transfer::has_local_files() const {
  return has_reader(*this, [](const FileInput& input) { return input.is_local; });
}

bool JobPlan::has_local_files() const {
  return has_reader(*this, [](const FileInput& input) { return input.is_local; });
}

bool JobPlan::has_active_scan() const {
  return has_reader(*this, [](const FileInput& input) {
    return input.archiving && input.archiving->vigil.is_active();
  });
}

script::Location location_of(const Failure& error, const script::Text& text,
                             const sql::Statement& statement) {
  size_t at = 0;
  if (const auto* unbound = dynamic_cast<const sql::BindError*>(&error)) at = unbound->byte_offset;
  if (const auto* refused = dynamic_cast<const sql::Error*>(&error)) at = refused->byte_offset;
  return text.location(std::clamp(at, statement.at(), std::max(statement.at(), text.value.size())));
}

}  // namespace convoy::plan
