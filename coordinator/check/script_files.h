#pragma once

// Finding scripts: in a folder, and inside shell scripts.

#include <optional>
#include <vector>

#include "coordinator/frontends/legacy/script.h"

namespace convoy::check {

struct FoundScript {
  std::string path;
  std::string label;                       // The path, and for a here-document its line.
  script::SourcePtr source;                // Null if the file cannot be read.
  std::optional<legacy::Utility> utility;  // Unless it is a job script.
  bool is_here_document = false;
};

// Those in a folder and below it, by name. A file's text tells its kind, and failing that its
// ending.
std::vector<FoundScript> scripts_in(const std::string& folder, const std::string& charset);
// At least one: a file of no known kind counts as a job script.
std::vector<FoundScript> scripts_of(const std::string& path, const std::string& charset);
// A variable file that lies beside the script and is named for it, or else the folder's only one.
std::optional<std::string> variables_beside(const std::string& script);

}  // namespace convoy::check
