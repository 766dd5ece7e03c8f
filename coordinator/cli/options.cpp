#include "coordinator/cli/options.h"

#include <fmt/core.h>

#include <boost/program_options.hpp>
#include <sstream>

#include "common/text.h"
#include "coordinator/script/logon_text.h"

namespace convoy::cli {

namespace po = boost::program_options;

namespace {

constexpr size_t line_width = 80;
constexpr size_t help_column = 30;

// From `column` on, where the first line already is.
std::string wrapped(std::string_view text, size_t column) {
  std::string lines;
  for (const size_t room = line_width - column; text.size() > room;) {
    const size_t end = std::min(text.rfind(' ', room), text.size() - 1);
    lines += fmt::format("{}\n{:{}}", text.substr(0, end), "", column);
    text.remove_prefix(end + 1);
  }
  return lines.append(text);
}

}  // namespace

std::string long_name(const Option& option) {
  const std::string names = option.names;
  return names.substr(0, names.find(','));
}

std::string usage_of(const Option& option) {
  const std::string_view names = option.names;
  return fmt::format(
      "{}--{}{}{}",
      names.find(',') == std::string_view::npos ? "" : fmt::format("-{}, ", names.back()),
      long_name(option), option.value == nullptr ? "" : " ",
      option.value == nullptr ? "" : option.value);
}

std::vector<std::string> choices_of(const Option& option) {
  std::vector<std::string> choices;
  if (option.value == nullptr || lower(option.value) != option.value) return choices;
  std::istringstream words(option.value);
  for (std::string word; std::getline(words, word, '|');) choices.push_back(word);
  return choices.size() > 1 ? choices : std::vector<std::string>();
}

void print_help(const Invocation& invocation) {
  const auto& tool = *invocation.tool;
  fmt::print("Usage: {} {}\n", invocation.command, tool.synopsis);
  std::istringstream paragraphs{std::string(tool.description)};
  for (std::string paragraph; std::getline(paragraphs, paragraph);) {
    fmt::print("\n{}\n", wrapped(paragraph, 0));
  }
  if (!tool.options.empty()) fmt::print("\nOptions:\n");
  for (const auto& option : tool.options) {
    auto usage = "  " + usage_of(option);
    if (usage.size() + 2 > help_column) fmt::print("{}\n", std::exchange(usage, ""));
    fmt::print("{:{}}{}\n", usage, help_column, wrapped(option.help, help_column));
  }
  fmt::print("\nExamples:\n");
  for (const auto& [purpose, line] : tool.examples) fmt::print("  # {}\n  {}\n", purpose, line);
}

std::optional<Options> Options::parse(const Invocation& invocation) {
  Options options;
  options.invocation_ = invocation;
  po::options_description described;
  std::vector<std::string> known;
  for (const auto& option : invocation.tool->options) {
    known.push_back("--" + long_name(option));
    if (option.value == nullptr) {
      described.add_options()(option.names, "");
    } else {
      described.add_options()(option.names, po::value<std::string>());
    }
  }
  // For TPT's commands -h means other things.
  described.add_options()(described.find_nothrow("-h", false) == nullptr ? "help,h" : "help", "");
  try {
    const auto style =
        po::command_line_style::default_style & ~po::command_line_style::allow_guessing;
    for (const auto& parsed : po::command_line_parser(invocation.arguments)
                                  .options(described)
                                  .style(style)
                                  .run()
                                  .options) {
      auto& into =
          parsed.position_key >= 0 ? options.operands_ : options.values_[parsed.string_key];
      into.push_back(parsed.value.empty() ? "" : parsed.value[0]);
    }
  } catch (const po::unknown_option& error) {
    // It may have a secret after its =.
    const auto name = error.get_option_name().substr(0, error.get_option_name().find('='));
    throw usage_failure(fmt::format("{} has no option {}", invocation.command, name),
                        suggest(name, known, invocation.command + " --help lists them"));
  } catch (const po::error& error) {
    throw options.misuse(error.what());
  }
  if (options.has("help")) {
    print_help(invocation);
    return std::nullopt;
  }
  options.check_repeats();
  options.check_passwords();
  return options;
}

void Options::check_repeats() const {
  for (const auto& option : invocation_.tool->options) {
    const bool is_single = option.takes == Takes::One || option.takes == Takes::Logon;
    if (!is_single || all(long_name(option)).size() < 2) continue;
    const auto usage = usage_of({option.names, nullptr, ""});
    throw usage_failure(replace_all(usage, ", ", " or ") + " is given more than once",
                        "give it once");
  }
}

// Taken for a file, a table or a job, a logon would be cut up and quoted beyond any masking, and be
// stored as a name.
void Options::check_passwords() const {
  const auto& options = invocation_.tool->options;
  const auto refuse = [&](const std::string& place) {
    const auto logon = std::ranges::find(options, Takes::Logon, &Option::takes);
    const auto problem =
        place + " is a URI or a connection string with a password, and none belongs there";
    return logon == options.end()
               ? misuse(problem)
               : usage_failure(problem, fmt::format("name the database with --{}, as one argument",
                                                    long_name(*logon)));
  };
  for (size_t i = 0; i < operands_.size(); ++i) {
    if (script::is_misplaced_logon(operands_[i])) {
      throw refuse(fmt::format("argument {}", i + 1));
    }
  }
  for (const auto& option : options) {
    if (option.takes == Takes::Logon || option.takes == Takes::Variables) continue;
    for (const auto& value : all(long_name(option))) {
      const bool names_column =
          option.takes == Takes::Columns && script::mask_passwords(value) == value;
      if (!names_column && script::is_misplaced_logon(value)) {
        throw refuse("the value of --" + long_name(option));
      }
    }
  }
}

Failure Options::misuse(const std::string& problem) const {
  return usage_failure(problem, fmt::format("usage: {} {}; --help says more", invocation_.command,
                                            invocation_.tool->synopsis));
}

std::optional<size_t> Options::choice(const std::string& name) const {
  if (!has(name)) return std::nullopt;
  const auto choices = choices_of(*std::ranges::find(invocation_.tool->options, name, long_name));
  const auto found = std::ranges::find(choices, lower(text(name)));
  if (found == choices.end()) {
    throw misuse(fmt::format("--{} takes one of {}", name, join(choices)));
  }
  return found - choices.begin();
}

std::optional<int64_t> Options::number(const std::string& name, int64_t most) const {
  if (!has(name)) return std::nullopt;
  const auto value = parse_integer(text(name)).value_or(-1);
  if (value < 0 || value > most) {
    throw misuse(fmt::format("--{} takes a number from 0 to {}", name, most));
  }
  return value;
}

const std::vector<std::string>& Options::operands(size_t fewest, size_t most) const {
  if (operands_.size() < fewest || operands_.size() > most) {
    throw misuse(operands_.size() < fewest ? "an argument is missing"
                                           : "there are too many arguments");
  }
  return operands_;
}

void check_job_name(const std::string& name) {
  if (name.size() > 200 || name.find('/') != std::string::npos || printable(name) != name) {
    throw usage_failure("a job's name has at most 200 bytes, and no '/' or control characters");
  }
}

}  // namespace convoy::cli
