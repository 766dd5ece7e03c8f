#include "coordinator/check/shell_text.h"

#include <algorithm>
#include <map>

#include "common/text.h"

namespace convoy::check {
namespace {

bool is_name_character(char c) { return is_letter(c) || is_digit(c) || c == '_'; }

std::string_view take_line(std::string_view& text) {
  const auto line = text.substr(0, text.find('\n'));
  text.remove_prefix(std::min(line.size() + 1, text.size()));
  return line;
}

// The word after <<, with any quotes.
std::string_view end_word(std::string_view line) {
  const size_t at = line.find("<<");
  if (at == std::string_view::npos || trim(line).starts_with('#') ||
      line.substr(at).starts_with("<<<")) {
    return {};
  }
  const auto rest = trim(line.substr(at + (line.substr(at).starts_with("<<-") ? 3 : 2)));
  return rest.substr(0, rest.find_first_of(" \t<>|&;)"));
}

// In `count=$(bteq <<EOF`, the line of the end word may also close the command.
std::string_view as_end_line(std::string_view line) {
  return trim(line.substr(0, line.find_last_not_of(" \t\r)`\"") + 1));
}

// Whether its << is in quotes or in arithmetic.
bool is_enclosed(std::string_view command) {
  const auto before = command.substr(0, command.find("<<"));
  return std::ranges::count(before, '"') % 2 == 1 || std::ranges::count(before, '\'') % 2 == 1 ||
         before.find("((") != std::string_view::npos;
}

// Of the commands on the line, those that the << belongs to.
std::string pipeline_of(std::string command) {
  command = replace_all(replace_all(command, "&&", ";"), "||", ";");
  const size_t at = command.find("<<");
  const size_t start = command.rfind(';', at) + 1;
  return command.substr(start, command.find(';', at) - start);
}

// The size of a placeholder such as {{ name }} at the front; 0 if it is none.
size_t name_between(std::string_view start, std::string_view end, std::string_view text) {
  const size_t at = text.find(end, start.size());
  if (at == std::string_view::npos) return 0;
  const auto name = trim(text.substr(start.size(), at - start.size()));
  const auto is_part = [](char c) { return is_name_character(c) || c == '.'; };
  return !name.empty() && is_letter(name[0]) && std::ranges::all_of(name, is_part) ? at + end.size()
                                                                                   : 0;
}

// Of the expansion at the front; 0 if there is none.
size_t expansion_bytes(std::string_view text, bool is_shell) {
  const auto up_to = [&](char end) {
    const size_t at = text.find_first_of(std::string{end, '\n'}, 1);
    return at == std::string_view::npos || text[at] != end ? 0 : at + 1;
  };
  if (text.starts_with("${")) return up_to('}');
  if (text.starts_with("{{")) return name_between("{{", "}}", text);
  if (text.starts_with("%%")) return name_between("%%", "%%", text);
  if (!is_shell) return 0;
  if (text.starts_with("$(")) return up_to(')');
  if (text.starts_with('`')) return up_to('`');
  if (!text.starts_with('$')) return 0;
  const size_t end =
      std::find_if_not(text.begin() + 1, text.end(), is_name_character) - text.begin();
  return end > 1 ? end : 0;
}

}  // namespace

std::vector<HereDocument> here_documents(std::string_view shell_script) {
  std::vector<std::string_view> lines;
  std::map<std::string_view, size_t> last_line_of;
  while (!shell_script.empty()) {
    lines.push_back(take_line(shell_script));
    last_line_of[as_end_line(lines.back())] = lines.size() - 1;
  }
  std::vector<HereDocument> documents;
  for (size_t next = 0; next < lines.size();) {
    std::string command(lines[next++]);
    while (command.ends_with('\\') && next < lines.size()) {
      command.replace(command.size() - 1, 1, " ").append(lines[next++]);
    }
    std::string end(end_word(command));
    const size_t quotes =
        std::erase_if(end, [](char c) { return c == '\'' || c == '"' || c == '\\'; });
    if (end.empty() || is_digit(end[0])) continue;
    // The shell takes a missing end line for the end of the file, but << may also be text or a
    // shift.
    const auto last = last_line_of.find(end);
    if ((last == last_line_of.end() || last->second < next) && is_enclosed(command)) continue;
    HereDocument document{pipeline_of(command), next, std::string(next, '\n'), quotes == 0};
    for (; next < lines.size() && as_end_line(lines[next]) != end; ++next) {
      document.text.append(lines[next]).push_back('\n');
    }
    ++next;
    documents.push_back(std::move(document));
  }
  return documents;
}

StandIns with_stand_ins(std::string_view text, bool is_shell) {
  StandIns result;
  bool is_between_statements = true;
  for (size_t number = 1; !text.empty(); ++number) {
    std::string line(take_line(text));
    for (size_t at = 0; at < line.size(); ++at) {
      if (is_shell && line[at] == '\\' && at + 1 < line.size() &&
          std::string_view("$`\\").find(line[at + 1]) != std::string_view::npos) {
        line.erase(at, 1);
        continue;
      }
      const size_t bytes = expansion_bytes(std::string_view(line).substr(at), is_shell);
      if (bytes == 0) continue;
      auto name = line.substr(at, bytes);
      // Such a line gives whole commands, most often the logon.
      const bool is_command =
          is_between_statements && trim(line).starts_with(name) && trim(line).size() <= bytes + 1;
      line.replace(at, bytes, bytes, is_command ? ' ' : 'x');
      std::erase_if(name, [](char c) { return !is_name_character(c) && c != '.'; });
      if (std::ranges::count(result.names, name) == 0) result.names.push_back(name);
      result.lines.insert(number);
      const bool is_qualifier = at + bytes < line.size() && line[at + bytes] == '.';
      if (!is_qualifier) result.lines_of_any_form.insert(number);
    }
    if (const auto words = trim(line); !words.empty()) {
      is_between_statements = words.starts_with('.') || words.ends_with(';');
    }
    result.text += line + '\n';
  }
  return result;
}

}  // namespace convoy::check
