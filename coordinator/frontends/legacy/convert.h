#pragma once

// The scripts of Teradata's older utilities, as job scripts.

#include <functional>
#include <map>

#include "coordinator/script/source.h"

namespace convoy::legacy {

enum class Utility : uint8_t { FastLoad, MultiLoad, TPump, FastExport, Bteq };

struct Request {
  Utility utility = Utility::Bteq;
  script::SourcePtr source;
  std::string first_command;  // From the command line.
  std::string charset;        // Of the data, as Teradata names it.
  std::function<script::SourcePtr(const std::string& path)> read_file;
};

struct Conversion {
  std::string script;  // Empty if there is nothing to do.
  // The logon and other secrets, which the script does not hold.
  std::map<std::string, std::string> variables;
};

// By the command that begins its work.
Utility utility_of(const script::Source& source);
// Throws Failure, naming the line of whatever cannot be converted.
Conversion convert(const Request& request);

}  // namespace convoy::legacy
