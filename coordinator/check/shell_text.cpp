#include "coordinator/check/shell_text.h"

#include <algorithm>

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
  std::vector<HereDocument> documents;
  for (size_t number = 1; !shell_script.empty(); ++number) {
    const auto line = take_line(shell_script);
    std::string end(end_word(line));
    const size_t quotes =
        std::erase_if(end, [](char c) { return c == '\'' || c == '"' || c == '\\'; });
    if (end.empty() || is_digit(end[0])) continue;
    HereDocument document{std::string(line), number, std::string(number, '\n'), quotes == 0};
    while (!shell_script.empty()) {
      const auto next = take_line(shell_script);
      ++number;
      if (trim(next) == end) break;
      document.text.append(next).push_back('\n');
    }
    documents.push_back(std::move(document));
  }
  return documents;
}

StandIns with_stand_ins(std::string text, bool is_shell) {
  StandIns result;
  bool is_between_statements = true;
  std::string_view rest = text;
  for (size_t number = 1; !rest.empty(); ++number) {
    std::string line(take_line(rest));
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
    }
    if (const auto words = trim(line); !words.empty()) {
      is_between_statements = words.starts_with('.') || words.ends_with(';');
    }
    result.text += line + '\n';
  }
  return result;
}

}  // namespace convoy::check
