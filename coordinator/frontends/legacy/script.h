#pragma once

// A script of one of Teradata's older utilities, and what it is read with.

#include <functional>
#include <optional>

#include "coordinator/script/source.h"

namespace convoy::legacy {

enum class Utility : uint8_t { FastLoad, MultiLoad, TPump, FastExport, Bteq };

struct Script {
  Utility utility = Utility::Bteq;
  script::SourcePtr source;
  std::string first_commands;  // From the command line.
  std::string charset;         // Of the data, as Teradata names it.
  std::function<script::SourcePtr(const std::string& path)> read_file;
  // On a terminal: the next line, with its end. `goes_on` says that a statement is unfinished.
  std::function<std::optional<std::string>(bool goes_on)> read_line;
  bool hides_secrets = false;  // Its steps then leave them to job variables.
  bool has_system_variables = true;
};

// The command that runs its scripts.
std::string_view name_of(Utility utility);
// By the command that begins its work. A script with none is BTEQ's.
Utility utility_of(const script::Source& source);

}  // namespace convoy::legacy
