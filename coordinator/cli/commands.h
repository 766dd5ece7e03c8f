#pragma once

// The one table of commands. It drives dispatch, --help, the man pages and the completion.

#include <string>
#include <vector>

#include "common/failure.h"

namespace convoy::cli {

enum class Takes : uint8_t {
  One,        // Giving it twice is an error.
  Several,    // Its values add up.
  Logon,      // One, which may hold a password.
  Variables,  // Several, which may hold passwords.
  Columns,    // Several COLUMN=VALUE, where a column may well be called password.
};

struct Option {
  const char* names;  // "long,s".
  // What it takes; null for a switch. Words between | in lower case are all that it takes.
  const char* value;
  const char* help;
  Takes takes = Takes::One;
};

struct Example {
  std::string_view purpose;
  std::string_view line;
};

struct Invocation;

struct Tool {
  std::string_view subcommand;  // One of these two may be empty.
  std::string_view link;        // TPT's name for it.
  std::string_view summary;
  std::string_view synopsis;
  std::string_view description;  // Paragraphs, each on one line.
  std::vector<Option> options;
  std::vector<Example> examples;
  ExitCode (*run)(const Invocation&);  // May throw Failure.
};

struct Invocation {
  const Tool* tool;
  std::string command;  // As it is called in messages: "tbuild" or "convoy run".
  std::vector<std::string> arguments;
};

constexpr std::string_view product_summary =
    "Convoy loads PostgreSQL in bulk, from one line or from a Teradata Parallel Transporter "
    "script.";
constexpr std::string_view exit_codes =
    "0 done; 4 done, with rejected rows; 8 wrong usage or script, and nothing was run; 12 failed";

// In the order in which help lists them.
const std::vector<Tool>& all_tools();

Tool load_tool();
Tool export_tool();
Tool rejects_tool();
Tool wizard_tool();
Tool run_tool();
Tool check_tool();
Tool status_tool();
Tool job_tool();
Tool log_tool();
Tool sandbox_tool();
Tool tdload_tool();
Tool convert_tool();
// fastload, mload, tpump, fexp and bteq.
std::vector<Tool> utility_tools();
Tool kill_tool();
Tool abandon_tool();

}  // namespace convoy::cli
