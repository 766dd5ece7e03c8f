#include "coordinator/run/command_step.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

namespace convoy::run {
namespace {

constexpr size_t longest_line = 4096;

std::string transcript_path(const Context& context) {
  return context.state_file.scratch_folder() + "/transcript";
}

// What a command prints goes through a file, which its background processes can keep. They all hold
// its lock, so it shows whether a command has outlived its coordinator.
class Transcript {
 public:
  Transcript(const Context& context, const plan::Logger& logger)
      : context_(&context),
        logger_(&logger),
        file_(transcript_path(context), O_RDWR | O_CREAT | O_APPEND) {
    for (bool has_told = false; !file_.try_lock(); context.control.sleep(Milliseconds(100))) {
      if (!std::exchange(has_told, true)) {
        context.notice(logger, "waiting for the interrupted command to end");
      }
    }
    passed_ = file_.stamp().size;
  }
  Transcript(const Transcript&) = delete;
  ~Transcript() { ::unlink(file_.path().c_str()); }

  int fd() const { return file_.fd(); }

  void pass_on(bool to_the_end) {
    for (std::string block(longest_line, '\0');;) {
      const std::string_view text(block.data(), file_.read_at(block.data(), block.size(), passed_));
      const size_t end = text.find('\n');
      if (text.empty() ||
          (end == std::string_view::npos && !to_the_end && text.size() < longest_line)) {
        return;
      }
      passed_ += end == std::string_view::npos ? text.size() : end + 1;
      std::string line(text.substr(0, end));
      for (const auto& secret : context_->secrets) line = replace_all(line, secret, "***");
      context_->notice(*logger_, printable(line));
    }
  }

 private:
  const Context* context_;
  const plan::Logger* logger_;
  File file_;
  uint64_t passed_ = 0;
};

// How it ended, unless it ended well.
std::optional<std::string> run_command(Context& context, const plan::Logger& logger,
                                       const std::string& command, StepState& state) {
  Transcript transcript(context, logger);
  const auto input = process::memory_file(command);
  process::Process shell({.arguments = process::shell_for_input(),
                          .input = input.get(),
                          .output = transcript.fd(),
                          .errors = transcript.fd(),
                          .environment = process::user_environment(context.secrets)});
  for (Milliseconds pause(1); !shell.poll(); pause = std::min(pause * 2, Milliseconds(50))) {
    context.control.sleep(pause);
    transcript.pass_on(false);
  }
  transcript.pass_on(true);
  state.last_code = shell.exit_code();
  return shell.succeeds() ? std::nullopt : shell.poll();
}

}  // namespace

void run_command_step(Context& context, const plan::Step& step, const plan::Commands& commands) {
  auto& state = context.journal.step(step.name);
  context.check_unchanged(state, step.fingerprints);
  if (state.may_have_committed) {
    context.notice(
        commands.logger,
        fmt::format("note: command {} was interrupted, and now runs again", state.groups_done + 1));
  }
  context.control.status = [name = step.name] {
    return fmt::format("step {}: running commands", name);
  };
  for (size_t i = state.groups_done; i < commands.lines.size(); ++i) {
    context.control.rest();
    context.aftermath = {fmt::format("Step {} has finished {} of its {} commands.", step.name, i,
                                     commands.lines.size())};
    context.notice(commands.logger, fmt::format("running command {}", i + 1));
    std::optional<std::string> ending;
    if (!context.journal.run_command(state, step.fingerprints, [&] {
          ending = run_command(context, commands.logger, commands.lines[i].value, state);
          return !ending || commands.ignores_errors;
        })) {
      throw Failure(fmt::format("{}: command {} {}", commands.lines[i].location().describe(), i + 1,
                                ending.value_or("")),
                    "IgnoreError = 'Yes' would go on after it");
    }
    if (ending) {
      context.notice(commands.logger,
                     fmt::format("command {} {}, which is ignored", i + 1, *ending));
    }
  }
}

}  // namespace convoy::run
