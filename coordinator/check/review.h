#pragma once

// What can be said of a script without running it.

#include "coordinator/check/step_review.h"
#include "coordinator/run/script_input.h"

namespace convoy::check {

struct Review {
  enum class Verdict : uint8_t { Runs, NeedsVariables, Fails };

  std::string path;
  std::vector<std::string> variable_files;
  Verdict verdict = Verdict::Fails;
  std::vector<std::string> missing_variables;
  std::optional<Failure> failure;  // The first that missing variables do not explain.
  std::vector<StepReview> steps;
};

// Binds the script's SQL with `catalog`, and adds to it the tables that the script declares.
Review review_script(const run::ScriptOptions& options, const state::Home& home,
                     DeclaredCatalog& catalog);

// The job scripts in a folder and those below it, by name, whatever their endings.
std::vector<std::string> scripts_in(const std::string& folder, const std::string& charset);
// A variable file that lies beside the script and is named for it, or else the folder's only one.
std::optional<std::string> variables_beside(const std::string& script);

}  // namespace convoy::check
