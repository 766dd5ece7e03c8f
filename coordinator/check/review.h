#pragma once

// What can be said of a script without running it.

#include "coordinator/check/script_files.h"
#include "coordinator/check/step_review.h"
#include "coordinator/run/script_input.h"

namespace convoy::check {

struct Review {
  enum class Verdict : uint8_t { Runs, NeedsVariables, Fails };

  std::string path;
  std::string kind;  // tpt, or the command of an older utility.
  std::vector<std::string> variable_files;
  std::vector<std::string> missing_variables;
  std::vector<Failure> obstacles;  // Those that missing variables do not explain.
  std::vector<StepReview> steps;

  Verdict verdict() const {
    if (!obstacles.empty()) return Verdict::Fails;
    return missing_variables.empty() ? Verdict::Runs : Verdict::NeedsVariables;
  }
};

// Binds the script's SQL with `catalog`, and adds to it the tables that the script declares.
Review review_script(const FoundScript& found, run::ScriptOptions options, const state::Home& home,
                     DeclaredCatalog& catalog);

// In one line, without its position.
std::string problem_of(const Failure& obstacle);

struct RankedObstacle {
  std::string problem;
  size_t scripts = 0;
};
// The one that blocks the most scripts comes first.
std::vector<RankedObstacle> rank_obstacles(const std::vector<Review>& reviews);

}  // namespace convoy::check
