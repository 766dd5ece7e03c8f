#include "coordinator/run/transfer/totals.h"

#include <fmt/core.h>

namespace convoy::run {
namespace {

using plan::OperatorType;

class Lines {
 public:
  Lines(const Context& context, const plan::Logger& logger)
      : context_(&context), logger_(&logger) {}

  void notice(const std::string& text) const { context_->detail(*logger_, text); }
  void total(std::string_view label, int64_t count) const {
    notice(fmt::format("{:<30} {}", fmt::format("Total {}:", label), count));
  }
  void tally(const Tally& tally) const {
    notice(fmt::format("Rows Inserted: {}", tally.inserted));
    notice(fmt::format("Rows Updated:  {}", tally.updated));
    notice(fmt::format("Rows Deleted:  {}", tally.deleted));
  }

 private:
  const Context* context_;
  const plan::Logger* logger_;
};

// Update has figures for each table, and Stream for each table of each group.
void log_tallies(const Lines& lines, bool is_stream, const TargetResult& result) {
  std::vector<std::pair<TallyLabel, Tally>> sums;
  for (size_t i = 0; i < result.tallies.size(); ++i) {
    const auto& label = result.tallies[i];
    auto sum = std::find_if(sums.begin(), sums.end(), [&](const auto& other) {
      return !is_stream && same_word(other.first.table, label.table);
    });
    if (sum == sums.end()) sum = sums.emplace(sum, label, Tally());
    if (i < result.counts.tallies.size()) sum->second += result.counts.tallies[i];
  }
  std::optional<uint32_t> group;
  for (const auto& [label, tally] : sums) {
    if (is_stream && std::exchange(group, label.group) != label.group) {
      lines.notice(fmt::format("Load Statistics for DML Group {} :", label.group + 1));
    }
    lines.notice(
        fmt::format("{}Target Table:  '{}'", is_stream ? "" : "Statistics for ", label.table));
    lines.tally(tally);
  }
  lines.notice("entering Cleanup Phase");
}

void log_table(const Lines& lines, OperatorType type, const plan::TableOutput& table,
               const TargetResult& result) {
  const auto& counts = result.counts;
  if (std::holds_alternative<plan::Dml>(table.dml)) {
    log_tallies(lines, type == OperatorType::Stream, result);
  } else {
    lines.notice(fmt::format("Statistics for Target Table:  '{}'", table.describe()));
  }
  lines.total("Rows Sent To RDBMS", counts.read - counts.malformed);
  lines.total("Rows Applied", counts.applied);
  if (type == OperatorType::Stream) {
    lines.total("Rows in Error Table", counts.rejected + counts.also_rejected);
  } else if (type != OperatorType::Inserter) {
    lines.total("Rows in Error Table 1", counts.rejected + counts.also_rejected);
    lines.total("Rows in Error Table 2", counts.violations + counts.also_violations);
  }
  if (type == OperatorType::Load || counts.duplicates != 0) {
    lines.total("Duplicate Rows", counts.duplicates);
  }
  if (counts.filtered != 0) lines.total("Rows Filtered", counts.filtered);
  if (counts.cut_values != 0) lines.total("Values Cut", counts.cut_values);
  if (!table.pauses) return;
  lines.total("Rows Staged", counts.staged);
  lines.notice(
      "note: the load is paused, and its rows are not in the table until a later job ends it");
}

void log_files(const Lines& lines, const plan::Target& target, const TargetResult& result) {
  const bool is_writer = target.logger.type == OperatorType::FileWriter;
  const size_t each = std::max<size_t>(result.outputs.size() / target.instances, 1);
  for (size_t i = 0; is_writer && i < result.outputs.size(); ++i) {
    lines.notice(fmt::format("Operator instance {} processing file '{}'.",
                             std::min<size_t>(i / each + 1, target.instances),
                             printable(result.outputs[i].path)));
  }
  lines.total(is_writer ? "Rows Written" : "Rows Received", result.counts.applied);
  if (result.counts.filtered != 0) lines.total("Rows Filtered", result.counts.filtered);
  if (result.counts.cut_values != 0) lines.total("Values Cut", result.counts.cut_values);
  if (is_writer) lines.notice(fmt::format("Total files processed: {}.", result.outputs.size()));
}

}  // namespace

void log_totals(const Context& context, const plan::Transfer& transfer, const StepState& step) {
  const auto& result = step.result;
  for (size_t i = 0; i < std::min(transfer.targets.size(), result.targets.size()); ++i) {
    const auto& target = transfer.targets[i];
    const Lines lines(context, target.logger);
    if (const auto* table = std::get_if<plan::TableOutput>(&target.output)) {
      log_table(lines, target.logger.type, *table, result.targets[i]);
    } else {
      log_files(lines, target, result.targets[i]);
    }
  }
  for (size_t i = 0; i < std::min(transfer.sources.size(), result.sources.size()); ++i) {
    const auto& source = transfer.sources[i];
    const auto& [counts, files] = result.sources[i];
    const Lines lines(context, source.logger);
    if (const auto* input = std::get_if<plan::FileInput>(&source.input)) {
      lines.notice(fmt::format("Total files processed: {}.", files));
      if (const int64_t records = counts.malformed + counts.logged; records > 0) {
        lines.notice(fmt::format("TPT19229 {} error rows sent to error file {}", records,
                                 input->error_file));
      }
    } else if (!source.logger.name.empty()) {
      if (source.logger.type == OperatorType::Export) lines.notice("entering End Export Phase");
      lines.total("Rows Exported", counts.read);
    }
  }
}

}  // namespace convoy::run
