// Writes the man pages and the bash completion from the table of commands, when Convoy is built.
#include <fmt/core.h>

#include <filesystem>
#include <fstream>

#include "common/text.h"
#include "coordinator/cli/options.h"
#include "coordinator/version.h"

namespace convoy::cli {
namespace {

namespace fs = std::filesystem;

std::string roff(std::string_view text) {
  return "\\&" + replace_all(replace_all(replace_all(text, "\\", "\\e"), "-", "\\-"), "'", "\\(aq");
}

std::string page_name(const Tool& tool) {
  return tool.subcommand.empty() ? std::string(tool.link)
                                 : fmt::format("convoy-{}", tool.subcommand);
}

std::string page(const std::string& name, std::string_view summary, const std::string& body) {
  return fmt::format(
      ".TH {} 1 \"\" \"Convoy {}\" \"Convoy Manual\"\n.nh\n.ad l\n.SH NAME\n{} \\- {}\n{}.SH EXIT "
      "STATUS\n{}.\n"
      ".SH SEE ALSO\n{}The manual, in share/doc/convoy.\n",
      upper(name), version(), name, summary, body, roff(exit_codes),
      name == "convoy" ? "" : ".BR convoy (1).\n");
}

std::string page_of(const Tool& tool) {
  std::string body = ".SH SYNOPSIS\n";
  if (!tool.subcommand.empty()) {
    body += fmt::format(".B convoy {}\n{}\n.br\n", tool.subcommand, roff(tool.synopsis));
  }
  if (!tool.link.empty()) body += fmt::format(".B {}\n{}\n", tool.link, roff(tool.synopsis));
  body += ".SH DESCRIPTION\n" + replace_all(roff(tool.description), "\n", "\n.PP\n\\&") + '\n';
  if (!tool.options.empty()) body += ".SH OPTIONS\n";
  for (const auto& option : tool.options) {
    body += fmt::format(".TP\n\\fB{}\\fR\n{}\n", roff(usage_of(option)), roff(option.help));
  }
  body += ".SH EXAMPLES\n";
  for (const auto& [purpose, line] : tool.examples) {
    body += fmt::format(".TP\n{}:\n.EX\n{}\n.EE\n", roff(purpose), roff(line));
  }
  return page(page_name(tool), tool.summary, body);
}

std::string main_page() {
  auto body = fmt::format(
      ".SH SYNOPSIS\n.B convoy\nCOMMAND [ARGUMENT]...\n.SH DESCRIPTION\n{}\n.SH COMMANDS\n",
      product_summary);
  for (const auto& tool : all_tools()) {
    body += fmt::format(".TP\n.BR {} (1)\n{}\n", page_name(tool), roff(tool.summary));
  }
  body +=
      ".SH ENVIRONMENT\n.TP\n.B CONVOY_HOME\nHolds logs and the state of unfinished jobs; "
      "~/.local/state/convoy by default.\n"
      ".TP\n.B PGHOST, PGDATABASE and libpq's others\nComplete a logon.\n";
  return page("convoy", "bulk loader for PostgreSQL", body);
}

std::string completion_of(const Tool& tool) {
  std::vector<std::string> names;
  std::string flags = "--help";
  std::string values;
  for (const auto name : {tool.subcommand, tool.link}) {
    if (!name.empty()) names.emplace_back(name);
  }
  for (const auto& option : tool.options) {
    flags += " --" + long_name(option);
    if (const auto choices = choices_of(option); !choices.empty()) {
      values += fmt::format("      [[ $previous != --{} ]] || words='{}'\n", long_name(option),
                            join(choices, " "));
    }
  }
  if (tool.subcommand == "sandbox") {
    values += "      [[ $previous != sandbox ]] || words='psql stop remove'\n";
  }
  if (tool.subcommand == "job") {
    values += "      words='status checkpoint pause resume terminate kill abandon'\n";
  }
  return fmt::format("    {})\n{}      [[ $current != -* ]] || words='{}' ;;\n", join(names, " | "),
                     values, flags);
}

std::string completion() {
  std::string cases;
  std::string subcommands;
  std::string programs = "convoy";
  for (const auto& tool : all_tools()) {
    cases += completion_of(tool);
    if (!tool.subcommand.empty()) subcommands += fmt::format("{} ", tool.subcommand);
    if (!tool.link.empty()) programs += fmt::format(" {}", tool.link);
  }
  return fmt::format(
      R"(# Completion for Convoy's commands. Where it has no words to offer, bash offers files.
_convoy() {{
  local current=$2 previous=$3 command=${{1##*/}} words=
  [[ $command != convoy ]] || ((COMP_CWORD == 1)) || command=${{COMP_WORDS[1]}}
  case $command in
    convoy) words='{}--help --version' ;;
{}  esac
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$current")
}}
complete -o default -F _convoy {}
)",
      subcommands, cases, programs);
}

void write_all(const fs::path& share) {
  const auto pages = share / "man/man1";
  const auto completions = share / "bash-completion/completions";
  for (const auto& folder : {pages, completions}) {
    fs::remove_all(folder);
    fs::create_directories(folder);
  }
  std::ofstream(pages / "convoy.1") << main_page();
  std::ofstream(completions / "convoy") << completion();
  for (const auto& tool : all_tools()) {
    std::ofstream(pages / (page_name(tool) + ".1")) << page_of(tool);
    if (tool.link.empty()) continue;
    fs::create_symlink("convoy", completions / tool.link);
    if (!tool.subcommand.empty()) {
      fs::create_symlink(page_name(tool) + ".1", pages / fmt::format("{}.1", tool.link));
    }
  }
}

}  // namespace
}  // namespace convoy::cli

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  convoy::cli::write_all(argv[1]);
  return 0;
}
