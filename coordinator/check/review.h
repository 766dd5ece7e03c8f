#pragma once

// What can be said of a script without running it, and without a database.

#include "coordinator/check/differences.h"
#include "coordinator/run/script_input.h"

namespace convoy::check {

struct StepReview {
  std::string name;
  std::string work;
  std::vector<std::string> sql;  // As PostgreSQL gets it, with :field for each bound value.
  std::vector<std::string> notes;
  std::vector<Difference> differences;
};

struct Review {
  enum class Verdict : uint8_t { Runs, NeedsVariables, Fails };

  std::string path;
  std::vector<std::string> variable_files;
  Verdict verdict = Verdict::Fails;
  std::vector<std::string> missing_variables;
  std::optional<Failure> failure;  // The first that missing variables do not explain.
  std::vector<StepReview> steps;
};

Review review_script(const run::ScriptOptions& options, const state::Home& home);

// The job scripts in a folder and those below it, by name, whatever their endings.
std::vector<std::string> scripts_in(const std::string& folder, const std::string& charset);
// A variable file that lies beside the script and is named for it, or else the folder's only one.
std::optional<std::string> variables_beside(const std::string& script);

}  // namespace convoy::check
