#include "coordinator/check/review.h"

#include <fmt/core.h>

#include <algorithm>

#include "common/pg/quote.h"
#include "coordinator/check/utility_review.h"

namespace convoy::check {
namespace {

using Kind = script::Source::Kind;

constexpr size_t most_missing = 200;
constexpr std::string_view stand_in_source = "a missing variable";

// Enough to let the rest of the script be judged.
std::string stand_in_for(const std::string& variable) {
  const auto name = lower(variable);
  const auto has = [&](std::string_view part) { return name.find(part) != std::string::npos; };
  if (name.ends_with("format")) return "'Delimited'";
  if (has("select") || has("query") || has("sql") || has("stmt")) return "'SELECT 1'";
  if (has("instance") || has("session") || has("count") || has("limit")) return "1";
  return has("charset") || has("characterset") ? "UTF8" : "'x'";
}

// In a string, which is most often SQL, a variable may be the cause from afar.
bool may_blame_stand_in(const Failure& failure) {
  const auto& position = failure.position;
  if (!position) return false;
  if (position->file == stand_in_source) return true;
  if (failure.kind == FailureKind::Unsupported) return false;
  const bool is_in_string = std::ranges::count(position->before, '\'') % 2 == 1;
  return position->after.starts_with('@') ||
         (is_in_string && (position->before + position->after).find('@') != std::string::npos);
}

Review review_job(const FoundScript& found, const run::ScriptOptions& options,
                  const state::Home& home, DeclaredCatalog& catalog) {
  Review review{found.label, "tpt", options.variable_files};
  auto trial = options;
  trial.generated = found.source;
  auto& obstacles = review.obstacles;
  auto& missing = review.missing_variables;
  for (bool ignores_logons = false; obstacles.empty();) {
    try {
      if (!trial.generated) {
        trial.generated = script::read_source(found.path, Kind::Script, options.charset);
      }
      const auto job =
          run::ScriptInput(trial, home, ignores_logons).compile_all([&](const Failure& failure) {
            if (failure.kind == FailureKind::Wallet && !ignores_logons) throw failure;
            if (missing.empty() || !may_blame_stand_in(failure)) obstacles.push_back(failure);
          });
      // Stand-ins would give tables wrong names.
      if (!missing.empty()) break;
      for (const auto& step : job.steps) {
        review.steps.push_back(review_step(step, catalog));
        std::ranges::copy(review.steps.back().failures, std::back_inserter(obstacles));
      }
      break;
    } catch (const script::MissingVariable& lack) {
      obstacles.clear();
      if (lack.variable.empty()) obstacles.push_back(lack);
      if (!obstacles.empty() || std::ranges::count(missing, lack.variable) > 0 ||
          missing.size() == most_missing) {
        break;
      }
      missing.push_back(lack.variable);
      trial.own_variables.push_back(std::make_shared<const script::Source>(script::Source{
          std::string(stand_in_source),
          pg::quote_name(lack.variable) + " = " + stand_in_for(lack.variable), Kind::Variables}));
    } catch (const Failure& failure) {
      obstacles.clear();
      // The secrets file may be on another machine.
      if (failure.kind == FailureKind::Wallet && !std::exchange(ignores_logons, true)) continue;
      if (!missing.empty() && may_blame_stand_in(failure)) break;
      obstacles.push_back(failure);
    }
  }
  return review;
}

}  // namespace

Review review_script(const FoundScript& found, run::ScriptOptions options, const state::Home& home,
                     DeclaredCatalog& catalog) {
  if (found.utility) return review_utility(found, options, home, catalog);
  auto review = review_job(found, options, home, catalog);
  const auto beside =
      review.missing_variables.empty() ? std::nullopt : variables_beside(found.path);
  if (!beside) return review;
  options.variable_files.insert(options.variable_files.begin(), *beside);
  return review_job(found, options, home, catalog);
}

std::string problem_of(const Failure& obstacle) {
  const std::string text = obstacle.position ? obstacle.position->problem : obstacle.what();
  return text.substr(0, text.find('\n'));
}

std::vector<RankedObstacle> rank_obstacles(const std::vector<Review>& reviews) {
  std::map<std::string, std::set<const Review*>> blocked;
  for (const auto& review : reviews) {
    for (const auto& obstacle : review.obstacles) blocked[problem_of(obstacle)].insert(&review);
  }
  std::vector<RankedObstacle> ranking;
  for (const auto& [problem, scripts] : blocked) ranking.push_back({problem, scripts.size()});
  std::ranges::stable_sort(ranking, std::greater(), &RankedObstacle::scripts);
  return ranking;
}

}  // namespace convoy::check
