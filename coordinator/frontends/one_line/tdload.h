#pragma once

// TPT's Easy Loader: job variables in, a job out.

#include <map>

#include "coordinator/script/syntax.h"

namespace convoy::one_line {

using NamedValues = std::vector<std::pair<std::string, script::Text>>;

// Names ignore case.
class TdloadVariables {
 public:
  // Also under the letter of its flag. A later value replaces an earlier one.
  void set(const std::string& name, script::Text value);
  // `is_airflow` decides for a file that is valid with its quotes doubled and also without. Throws
  // Failure.
  void read(const script::SourcePtr& file, bool is_airflow);

  // Empty if it has no value.
  script::Text text(const std::string& name) const;
  std::string get(const std::string& name) const { return text(name).value; }
  bool has(const std::string& name) const { return !get(name).empty(); }
  bool has_prefix(const std::string& prefix) const;
  // Those that the job runs with, tdload's defaults included.
  NamedValues for_job() const;

 private:
  std::map<std::string, NamedValues::value_type> values_;  // With the name as given.
};

// A sentence for each variable that has no effect.
std::vector<std::string> tdload_notes(const TdloadVariables& variables);
// Its operators take their attributes from `variables.for_job()`. `columns` names those of a query,
// if they are to fill the target's by position. Throws Failure.
script::Job tdload_job(const TdloadVariables& variables, const std::vector<std::string>& columns);
// What a printed script sets, so that it needs only the passwords to run.
NamedValues without_secrets(NamedValues values);

}  // namespace convoy::one_line
