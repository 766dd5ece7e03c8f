#pragma once

#include <map>
#include <optional>

#include "coordinator/cli/commands.h"

namespace convoy::cli {

struct Option {
  const char* names;  // "long,s".
  const char* value;  // What its value is called; null for a switch.
  const char* help;
};

// A parsed command line. Options are asked for by their long names.
class Options {
 public:
  // Nothing if --help was given, and so printed. Throws Failure with exit code 8.
  static std::optional<Options> parse(const Invocation& invocation, std::string_view synopsis,
                                      const std::vector<Option>& known);

  bool has(const std::string& name) const { return values_.contains(name); }
  std::vector<std::string> all(const std::string& name) const {
    return has(name) ? values_.at(name) : std::vector<std::string>();
  }
  // If it is given more than once, the last.
  std::string text(const std::string& name) const {
    return has(name) ? values_.at(name).back() : "";
  }
  std::optional<int64_t> number(const std::string& name, int64_t most) const;
  // Those that are not options. Throws unless there are from `fewest` to `most`.
  const std::vector<std::string>& operands(size_t fewest, size_t most) const;

  Failure misuse(const std::string& problem) const {
    return usage_failure(problem, "usage: " + usage_);
  }

 private:
  std::string usage_;
  std::map<std::string, std::vector<std::string>> values_;
  std::vector<std::string> operands_;
};

// A job's name becomes a file's.
void check_job_name(const std::string& name);

}  // namespace convoy::cli
