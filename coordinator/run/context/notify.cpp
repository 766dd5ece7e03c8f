#include "coordinator/run/context/notify.h"

#include <fmt/core.h>
#include <syslog.h>
#include <nlohmann/json.hpp>

#include "coordinator/launch/stop_signals.h"

namespace convoy::run {
namespace {

constexpr Seconds program_patience{10};

// After a signal, it has only until `time_to_stop`.
void run_program(const Context& context, const std::string& program, const std::string& event,
                 Milliseconds time_to_stop) {
  const auto input = process::memory_file(event + '\n');
  process::Process process({.arguments = {program},
                            .input = input.get(),
                            .errors = -1,
                            .environment = process::user_environment(context.secrets)});
  try {
    context.control.clean_up(program_patience, [&] {
      while (!process.poll()) {
        if (launch::has_been_stopping_for(time_to_stop)) throw Stopped();
        context.control.sleep(Milliseconds(2));
      }
    });
  } catch (const Stopped&) {
    throw Failure(launch::stop_request()
                      ? "the job was told to stop"
                      : fmt::format("it took more than {} seconds", program_patience.count()));
  }
  if (!process.succeeds()) throw Failure("it " + process.poll().value_or(""));
}

}  // namespace

void notify(const Context& context, const plan::Logger& logger, plan::Notify::Level level,
            std::string_view event, const Counts& counts, std::optional<ExitCode> code) {
  const auto& wanted = logger.notify;
  if (wanted.level < level) return;
  nlohmann::ordered_json json{{"event", event},
                              {"time", log::timestamp()},
                              {"job", context.log.job_id()},
                              {"step", context.log.step()},
                              {"operator", logger.name},
                              {"string", wanted.text},
                              {"read", counts.read},
                              {"applied", counts.applied},
                              {"rejected", counts.rejected + counts.violations + counts.malformed}};
  if (code) json["status"] = static_cast<int>(*code);
  const auto text = json.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
  if (wanted.program.empty()) return ::syslog(LOG_USER | LOG_INFO, "%s", text.c_str());
  try {
    // An event in the middle of a step must leave the step time to clean up.
    run_program(context, wanted.program, text,
                code ? launch::clean_up_time : launch::last_checkpoint_time);
  } catch (const Failure& failure) {
    context.notice(logger, fmt::format("note: the NotifyExit program did not take the {} event: {}",
                                       event, failure.what()));
  }
}

}  // namespace convoy::run
