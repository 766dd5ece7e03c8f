#include <fmt/core.h>
#include <unistd.h>

#include <cstdlib>

#include "common/file.h"
#include "common/text.h"
#include "coordinator/cli/options.h"
#include "coordinator/sandbox/sandbox.h"

namespace convoy::cli {
namespace {

[[noreturn]] void become_psql(const std::vector<Setting>& logon,
                              std::vector<std::string> arguments) {
  for (const auto& [name, value] : logon) {
    ::setenv(name == "dbname" ? "PGDATABASE" : ("PG" + upper(name)).c_str(), value.c_str(), 1);
  }
  const auto program = sandbox::Sandbox::program("psql");
  std::vector<char*> pointers;
  pointers.reserve(arguments.size() + 1);
  for (auto& argument : arguments) pointers.push_back(argument.data());
  pointers.push_back(nullptr);
  ::execv(program.c_str(), pointers.data());
  throw file_failure(program, "run");
}

ExitCode sandbox_command(const Invocation& invocation) {
  const auto& arguments = invocation.arguments;
  const auto verb = arguments.empty() ? "" : arguments[0];
  if (verb == "--help") {
    print_help(invocation);
    return ExitCode::Done;
  }
  if (verb != "psql" && (arguments.size() != 1 || (verb != "stop" && verb != "remove"))) {
    throw usage_failure("say what to do with the sandbox",
                        fmt::format("usage: {} {}", invocation.command, invocation.tool->synopsis));
  }
  sandbox::Sandbox sandbox{state::Home({})};
  if (verb == "psql") become_psql(sandbox.start(), arguments);
  if (verb == "stop") {
    fmt::print("{}\n", sandbox.stop()
                           ? "The sandbox is stopped. Its data stays until: convoy sandbox remove"
                           : "The sandbox is not running.");
  } else {
    fmt::print("{}\n",
               sandbox.remove() ? "The sandbox and its data are removed." : "There is no sandbox.");
  }
  return ExitCode::Done;
}

}  // namespace

Tool sandbox_tool() {
  return {
      "sandbox",
      "",
      "Open, stop or remove the private PostgreSQL of --sandbox",
      "psql [PSQL_ARGUMENT]... | stop | remove",
      "psql starts the sandbox if need be, and opens it. Its data stays after stop, until remove.",
      {},
      {{"Look at a table", "convoy sandbox psql -c 'TABLE sales'"},
       {"Stop it", "convoy sandbox stop"}},
      sandbox_command};
}

}  // namespace convoy::cli
