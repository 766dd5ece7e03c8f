#pragma once

// TPT's Easy Loader: job variables in, a script out.

#include <map>

#include "coordinator/script/source.h"

namespace convoy::compose {

// Names ignore case.
class TdloadVariables {
 public:
  // Also under the letter of its flag. A later value replaces an earlier one.
  void set(const std::string& name, std::string value);
  // `is_airflow` decides for a file that is valid with its quotes doubled and also without. Throws
  // Failure.
  void read(const script::SourcePtr& file, bool is_airflow);

  std::string get(const std::string& name) const;
  bool has(const std::string& name) const { return !get(name).empty(); }
  bool has_prefix(const std::string& prefix) const;
  // As a variable file, with tdload's defaults.
  std::string text() const;

 private:
  std::map<std::string, std::pair<std::string, std::string>> values_;  // With the name as given.
};

// Notes what has no effect. `columns` names those of a query, if they are to fill the target's by
// position. Throws Failure.
std::string tdload_script(const TdloadVariables& variables, const std::vector<std::string>& columns,
                          std::vector<std::string>& notes);

}  // namespace convoy::compose
