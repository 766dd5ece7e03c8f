#include "coordinator/run/context/notify.h"

#include <fmt/core.h>
#include <syslog.h>
#include <nlohmann/json.hpp>
#include <thread>

namespace convoy::run {
namespace {

constexpr Seconds program_patience{10};

void run_program(const Context& context, const std::string& program, const std::string& event) {
  const auto input = launch::memory_file(event + '\n');
  launch::Process process({.arguments = {program},
                           .input = input.get(),
                           .errors = -1,
                           .environment = launch::user_environment(context.secrets)});
  for (const auto end = steady_now() + program_patience; !process.poll();
       std::this_thread::sleep_for(Milliseconds(2))) {
    if (steady_now() > end) {
      throw Failure(fmt::format("it took more than {} seconds", program_patience.count()));
    }
  }
  if (!process.succeeds()) throw Failure("it " + process.poll().value_or(""));
}

}  // namespace

void notify(const Context& context, const plan::Speaker& speaker, plan::Notify::Level level,
            std::string_view event, const Counts& counts, std::optional<ExitCode> code) {
  const auto& wanted = speaker.notify;
  if (wanted.level < level) return;
  nlohmann::ordered_json json{{"event", event},
                              {"time", log::timestamp()},
                              {"job", context.log.job_id()},
                              {"step", context.log.step()},
                              {"operator", speaker.name},
                              {"string", wanted.text},
                              {"read", counts.read},
                              {"applied", counts.applied},
                              {"rejected", counts.rejected + counts.violations + counts.malformed}};
  if (code) json["status"] = static_cast<int>(*code);
  const auto text = json.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
  if (wanted.program.empty()) return ::syslog(LOG_USER | LOG_INFO, "%s", text.c_str());
  try {
    run_program(context, wanted.program, text);
  } catch (const Failure& failure) {
    context.say(speaker, fmt::format("note: the NotifyExit program did not take the {} event: {}",
                                     event, failure.what()));
  }
}

}  // namespace convoy::run
