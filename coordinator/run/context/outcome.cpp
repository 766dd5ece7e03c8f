#include "coordinator/run/context/outcome.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <nlohmann/json.hpp>

#include "common/text.h"
#include "coordinator/log/console.h"
#include "coordinator/script/logon_text.h"

namespace convoy::run {
namespace {

using Json = nlohmann::ordered_json;
using Status = StepOutcome::Status;

constexpr int report_format = 1;

struct Bottleneck {
  std::string_view name;
  std::string_view activity;
  double seconds = 0;
};

// A consumer that waits while its producer is held back has its batches stuck between the two.
std::optional<Bottleneck> bottleneck_of(const StepOutcome& step) {
  const auto& [waiting, writing, on_wire, held_back] = step.timing;
  if (step.status != Status::Done || writing <= 0) return std::nullopt;
  const double stuck = std::min(waiting, held_back);
  const bool to_files = std::ranges::all_of(step.targets, &TargetOutcome::is_file);
  return std::ranges::max(
      std::array<Bottleneck, 3>{
          {{"reading", step.reads_query ? "the query's rows" : "the input", waiting - stuck},
           {"network", "the network", on_wire + stuck},
           {to_files ? "writing" : "server", to_files ? "the output file" : "the server",
            writing - on_wire}}},
      {}, &Bottleneck::seconds);
}

Counts rows_of(const StepOutcome& step) {
  Counts all;
  for (const auto& target : step.targets) all += target.counts;
  return all;
}

Tally tally_of(const Counts& counts) {
  Tally all;
  for (const auto& tally : counts.tallies) all += tally;
  return all;
}

std::string describe(const TargetOutcome& target, bool is_dry_run) {
  const auto& counts = target.counts;
  auto text = fmt::format("{}: {} read, {} {}{}", target.name, log::counted(counts.read, "row"),
                          log::with_commas(counts.applied), is_dry_run ? "would be " : "",
                          target.is_file ? "written" : "applied");
  const auto listed = [](std::initializer_list<std::pair<int64_t, std::string_view>> figures) {
    std::vector<std::string> parts;
    for (const auto& [count, label] : figures) {
      if (count != 0) parts.push_back(fmt::format("{} {}", log::with_commas(count), label));
    }
    return join(parts);
  };
  const auto [inserted, updated, deleted] = tally_of(counts);
  const auto changes = listed({{inserted, "inserted"}, {updated, "updated"}, {deleted, "deleted"}});
  const auto others = listed({{counts.bad(), "rejected"},
                              {counts.duplicates, "dropped as identical to another"},
                              {counts.filtered, "filtered"},
                              {counts.staged, "staged"}});
  return text + (changes.empty() ? "" : " (" + changes + ")") +
         (others.empty() ? "" : ", " + others) +
         (counts.cut_values == 0 ? "" : "; " + log::counted(counts.cut_values, "value") + " cut");
}

void mask_passwords(Json& json) {
  if (json.is_string()) json = script::mask_passwords(json.get<std::string>());
  if (!json.is_structured()) return;
  for (auto& member : json) mask_passwords(member);
}

Json json_of(const Counts& counts) {
  return {
      {"read", counts.read},         {"applied", counts.applied},       {"rejected", counts.bad()},
      {"filtered", counts.filtered}, {"duplicates", counts.duplicates}, {"staged", counts.staged}};
}

double rounded(double seconds) { return std::round(seconds * 1000) / 1000; }

Json json_of(const StepOutcome& step) {
  constexpr std::array statuses{"done", "done earlier", "failed", "not run"};
  const auto bottleneck = bottleneck_of(step);
  Json json{{"name", step.name},
            {"status", statuses.at(static_cast<size_t>(step.status))},
            {"seconds", rounded(step.seconds)},
            {"rows", json_of(rows_of(step))},
            {"cut_values", rows_of(step).cut_values},
            {"bottleneck", bottleneck ? Json(bottleneck->name) : Json()},
            {"targets", Json::array()}};
  for (const auto& target : step.targets) {
    auto& entry = json["targets"].emplace_back(Json{{"name", target.name},
                                                    {"rows", json_of(target.counts)},
                                                    {"cut_values", target.counts.cut_values}});
    if (!target.counts.tallies.empty()) {
      const auto [inserted, updated, deleted] = tally_of(target.counts);
      entry["changes"] = {{"inserted", inserted}, {"updated", updated}, {"deleted", deleted}};
    }
    entry["first_rejects"] = target.first_rejects;
  }
  return json;
}

}  // namespace

Counts JobOutcome::rows() const {
  Counts all;
  for (const auto& step : steps) all += rows_of(step);
  return all;
}

std::vector<std::string> summary_of(const JobOutcome& job) {
  std::vector<std::string> lines;
  for (const auto& step : job.steps) {
    if (step.status == Status::Failed || step.status == Status::NotRun) continue;
    for (const auto& target : step.targets) lines.push_back(describe(target, job.is_dry_run));
    if (const auto bottleneck = bottleneck_of(step)) {
      const auto rate = static_cast<double>(step.targets.at(0).counts.read) / step.seconds;
      lines.push_back(fmt::format(
          "Took {}, at {} rows a second. Bottleneck: {} ({:.0f}% of the time went to {}).",
          log::duration_text(step.seconds), log::with_commas(std::llround(rate)), bottleneck->name,
          std::min(100.0, 100 * bottleneck->seconds / (step.timing.waiting + step.timing.writing)),
          bottleneck->activity));
    }
  }
  return lines;
}

std::string report_of(const JobOutcome& job) {
  Json json{{"format", report_format},
            {"job", job.id.empty() ? Json() : Json(job.id)},
            {"first_job", job.first_id.empty() ? Json() : Json(job.first_id)},
            {"exit_code", static_cast<int>(job.exit_code())},
            {"dry_run", job.is_dry_run},
            {"seconds", rounded(job.seconds)},
            {"error", job.failure ? Json(job.failure->what()) : Json()},
            {"rows", json_of(job.rows())},
            {"cut_values", job.rows().cut_values},
            {"steps", Json::array()}};
  for (const auto& step : job.steps) json["steps"].push_back(json_of(step));
  if (!job.decisions.empty()) json.update(Json::parse(job.decisions));
  mask_passwords(json);
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

}  // namespace convoy::run
