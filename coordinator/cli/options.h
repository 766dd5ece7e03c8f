#pragma once

#include <map>
#include <optional>

#include "coordinator/cli/commands.h"

namespace convoy::cli {

std::string long_name(const Option& option);
// "-z, --checkpoint-interval SECONDS".
std::string usage_of(const Option& option);
// Empty unless it takes only certain words.
std::vector<std::string> choices_of(const Option& option);

// A parsed command line. Options are asked for by their long names.
class Options {
 public:
  // Nothing if --help was given, and so printed. Throws Failure with exit code 8.
  static std::optional<Options> parse(const Invocation& invocation);

  const Invocation& invocation() const { return invocation_; }

  bool has(const std::string& name) const { return values_.contains(name); }
  std::vector<std::string> all(const std::string& name) const {
    return has(name) ? values_.at(name) : std::vector<std::string>();
  }
  // Empty if it is not given.
  std::string text(const std::string& name) const {
    return has(name) ? values_.at(name).back() : "";
  }
  std::optional<int64_t> number(const std::string& name, int64_t most) const;
  // Its place among the words that it takes.
  std::optional<size_t> choice(const std::string& name) const;
  // Those that are not options. Throws unless there are from `fewest` to `most`.
  const std::vector<std::string>& operands(size_t fewest, size_t most) const;

  Failure misuse(const std::string& problem) const;

 private:
  void check_repeats() const;
  void check_passwords() const;

  Invocation invocation_;
  std::map<std::string, std::vector<std::string>> values_;
  std::vector<std::string> operands_;
};

void print_help(const Invocation& invocation);

// A job's name becomes a file's.
void check_job_name(const std::string& name);

}  // namespace convoy::cli
