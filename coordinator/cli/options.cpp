#include "coordinator/cli/options.h"

#include <fmt/core.h>

#include <boost/program_options.hpp>
#include <iostream>

#include "common/text.h"

namespace convoy::cli {

namespace po = boost::program_options;

std::optional<Options> Options::parse(const Invocation& invocation, std::string_view synopsis,
                                      const std::vector<Option>& known) {
  Options options;
  options.usage_ = fmt::format("{} {}", invocation.command, synopsis);
  po::options_description described("Options", 100);
  for (const auto& [names, value, help] : known) {
    if (value == nullptr) {
      described.add_options()(names, help);
    } else {
      described.add_options()(names, po::value<std::string>()->value_name(value), help);
    }
  }
  described.add_options()("help", "Print this help");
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
  } catch (const po::error& error) {
    throw options.misuse(error.what());
  }
  if (!options.has("help")) return options;
  std::cout << "Usage: " << options.usage_ << "\n\n" << described;
  return std::nullopt;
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
