#include "coordinator/run/next_commands.h"

#include <fmt/core.h>

#include "common/process.h"
#include "common/stores/store.h"
#include "coordinator/log/console.h"
#include "coordinator/script/secrets.h"

namespace convoy::run {
namespace {

std::string without_secret(const JobOptions& options, const std::string& argument,
                           std::string_view before, const std::vector<std::string>& secrets) {
  constexpr std::string_view stars = "********";
  for (const auto& text : options.script.variables) {
    if (!text.empty() && argument.ends_with(text)) {
      return replace_all(argument, text, script::mask_assignments(text, secrets));
    }
  }
  const auto names_secret = [](std::string_view word) {
    return word.starts_with("--") && script::names_secret(word.substr(0, word.find('=')));
  };
  if (names_secret(before) && before.find('=') == std::string_view::npos) return std::string(stars);
  if (names_secret(argument) && argument.find('=') != std::string::npos) {
    return argument.substr(0, argument.find('=') + 1).append(stars);
  }
  for (const auto& secret : secrets) {
    const bool follows_flag = argument.starts_with('-') && !argument.starts_with("--") &&
                              argument.ends_with('p' + secret);
    if (follows_flag || (argument == secret && before.starts_with('-') && before.ends_with('p'))) {
      return argument.substr(0, argument.size() - secret.size()).append(stars);
    }
  }
  const auto in_name = store_of(argument).secrets_in(argument);
  if (in_name.empty()) return script::without_password(argument);
  auto shown = argument;
  for (const auto& secret : in_name) shown = replace_all(shown, secret, stars);
  return shown;
}

}  // namespace

std::string command_without_secrets(const JobOptions& options,
                                    const std::vector<std::string>& secrets) {
  auto command = options.program;
  std::string_view before;
  for (const auto& argument : options.arguments) {
    command += " " + process::shell_word(without_secret(options, argument,
                                                        std::exchange(before, argument), secrets));
  }
  return command;
}

std::string give_up_command(const std::string& key, const std::string& folder) {
  const auto name = process::shell_word(key);
  const auto option = folder.empty() ? "" : " -r " + process::shell_word(folder);
  return log::console_style().has_teradata_name
             ? fmt::format("twbrmcp{} {}", option, name)
             : fmt::format("convoy job {} abandon{}", name, option);
}

}  // namespace convoy::run
