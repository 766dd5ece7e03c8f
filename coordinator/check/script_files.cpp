#include "coordinator/check/script_files.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "coordinator/check/shell_text.h"
#include "coordinator/frontends/legacy/cutter.h"
#include "coordinator/frontends/legacy/phrases.h"
#include "coordinator/frontends/legacy/reader.h"
#include "coordinator/script/lexer.h"

namespace convoy::check {
namespace {

namespace fs = std::filesystem;
using Kind = script::Source::Kind;
using legacy::Utility;

script::SourcePtr source_of(std::string name, std::string text, Kind kind = Kind::Script) {
  return std::make_shared<const script::Source>(
      script::Source{std::move(name), std::move(text), kind});
}

bool is_job_script(const script::Source& source) {
  try {
    script::Lexer lexer(source_of(source.name, source.text, Kind::Variables));
    auto last = lexer.next();
    const bool may_be = last.kind == script::Token::Kind::Variable ||
                        is_one_of(last.text.value, {"DEFINE", "USING", "INCLUDE", "SET"});
    while (may_be && last.kind != script::Token::Kind::End) {
      auto token = lexer.next();
      if (std::exchange(last, token).is("DEFINE") && token.is("JOB")) return true;
    }
  } catch (const Failure&) {
    // It has what no job script has before its DEFINE JOB.
  }
  return false;
}

bool has_command_line(std::string_view text) {
  for (; !text.empty(); text.remove_prefix(std::min(legacy::line_bytes(text) + 1, text.size()))) {
    const auto line = trim(text.substr(0, legacy::line_bytes(text)));
    if (starts_with_word(line, "BEGIN LOADING") ||
        (line.starts_with('.') &&
         is_one_of(legacy::first_word(line.substr(1)),
                   {"LOGON", "LOGOFF", "LOGTABLE", "RUN", "IF", "QUIT", "EXIT", "SET", "BEGIN",
                    "IMPORT", "EXPORT", "COMPILE"}))) {
      return true;
    }
  }
  return false;
}

// Prose that quotes a script has command lines too, but does not start as a script does.
bool is_utility_script(const script::SourcePtr& source) {
  if (!has_command_line(source->text)) return false;
  try {
    const legacy::Script script{
        .source = source_of(source->name, with_stand_ins(source->text, true).text)};
    auto first = legacy::Reader(script).next();
    return first && (first->has_dot() || legacy::is_at_sql(*first) ||
                     first->is_at({"SESSIONS", "ERRLIMIT", "TENACITY", "SLEEP", "DEFINE", "LOGMECH",
                                   "DATEFORM"}));
  } catch (const Failure&) {
    return false;
  }
}

std::optional<Utility> utility_named_in(std::string_view command) {
  for (; !command.empty();
       command.remove_prefix(std::max<size_t>(legacy::first_word(command).size(), 1))) {
    // $BTEQ and ${BTEQ} hold the program's path.
    const bool is_variable = command.starts_with('$');
    if (is_variable) command.remove_prefix(command.starts_with("${") ? 2 : 1);
    if (command.empty()) break;
    const auto word = legacy::first_word(command);
    for (const auto utility : {Utility::FastLoad, Utility::MultiLoad, Utility::TPump,
                               Utility::FastExport, Utility::Bteq}) {
      const auto after = trim(command.substr(word.size(), 1));
      if ((is_variable ? lower(word) : word) == legacy::name_of(utility) &&
          is_one_of(after, {"", "<", ">", "}", "\""})) {
        return utility;
      }
    }
    if (is_one_of(word, {"cat", "echo", "mail", "mailx"}) &&
        command.find('|') == std::string_view::npos) {
      break;
    }
  }
  return std::nullopt;
}

std::vector<FoundScript> here_scripts(const script::Source& shell) {
  std::vector<FoundScript> scripts;
  for (auto& document : here_documents(shell.text)) {
    FoundScript found{shell.name, fmt::format("{}:{}", shell.name, document.line),
                      source_of(shell.name, document.text), utility_named_in(document.command),
                      document.expands};
    if (!found.utility && is_job_script(*found.source)) {
      found.source = source_of(shell.name, with_stand_ins(document.text, document.expands).text);
    } else if (!found.utility && is_utility_script(found.source)) {
      found.utility = legacy::utility_of(*found.source);
    } else if (!found.utility) {
      continue;
    }
    scripts.push_back(std::move(found));
  }
  return scripts;
}

std::vector<FoundScript> known_scripts(const FoundScript& file) {
  const auto ending = fs::path(file.path).extension().string();
  const bool is_named_for_utility =
      is_one_of(ending, {".btq", ".bteq", ".sql", ".ddl", ".spl", ".fl", ".fld", ".fload",
                         ".fastload", ".ml", ".mld", ".mload", ".fx", ".fexp", ".tpump"});
  if (!file.source) {
    return same_word(ending, ".tpt") || is_named_for_utility ? std::vector{file}
                                                             : std::vector<FoundScript>();
  }
  if (is_job_script(*file.source)) return {file};
  if (file.source->text.starts_with("#!") || is_one_of(ending, {".sh", ".ksh", ".bash"})) {
    return here_scripts(*file.source);
  }
  if (is_utility_script(file.source) || is_named_for_utility) {
    auto scripts = here_scripts(*file.source);
    if (scripts.empty()) {
      scripts = {{file.path, file.label, file.source, legacy::utility_of(*file.source)}};
    }
    return scripts;
  }
  if (same_word(ending, ".tpt")) return {file};
  return is_one_of(ending, {"", ".txt"}) ? here_scripts(*file.source) : std::vector<FoundScript>();
}

FoundScript read(const std::string& path, const std::string& charset) {
  try {
    return {path, path, script::read_source(path, Kind::Script, charset)};
  } catch (const Failure&) {
    // The review reads it again, and says why it cannot.
    return {path, path};
  }
}

}  // namespace

std::vector<FoundScript> scripts_in(const std::string& folder, const std::string& charset) {
  std::vector<std::string> paths;
  for (fs::recursive_directory_iterator
           entry(folder, fs::directory_options::skip_permission_denied),
       end;
       entry != end; ++entry) {
    std::error_code ignored;
    if (entry->path().filename().string().starts_with('.')) {
      entry.disable_recursion_pending();
    } else if (entry->is_regular_file(ignored) && entry->file_size(ignored) <= uintmax_t{16}
                                                                                   << 20) {
      paths.push_back(entry->path().lexically_normal());
    }
  }
  std::ranges::sort(paths);
  std::vector<FoundScript> scripts;
  for (const auto& path : paths) {
    std::ranges::move(known_scripts(read(path, charset)), std::back_inserter(scripts));
  }
  return scripts;
}

std::vector<FoundScript> scripts_of(const std::string& path, const std::string& charset) {
  const auto file = read(path, charset);
  const auto scripts = known_scripts(file);
  return scripts.empty() ? std::vector{file} : scripts;
}

std::optional<std::string> variables_beside(const std::string& script) {
  const fs::path path(script);
  const auto stem = lower(path.stem().string());
  std::vector<std::string> own;
  std::vector<std::string> general;
  std::error_code ignored;
  for (const auto& entry :
       fs::directory_iterator(path.has_parent_path() ? path.parent_path() : ".", ignored)) {
    const auto name = lower(entry.path().filename().string());
    if (entry.path().filename() == path.filename()) continue;
    const auto rest = name.starts_with(stem) ? name.substr(stem.size()) : "";
    for (const auto* word : {"var", "jobvar", "jv", "param"}) {
      if (rest.size() > 1 && !is_letter(rest[0]) && !is_digit(rest[0]) &&
          rest.substr(1).starts_with(word)) {
        own.push_back(entry.path().lexically_normal());
      }
    }
    if (name.starts_with("jobvar")) general.push_back(entry.path().lexically_normal());
  }
  const auto& found = own.empty() ? general : own;
  return found.size() == 1 ? std::optional(found[0]) : std::nullopt;
}

}  // namespace convoy::check
