#include "coordinator/script/variables.h"

namespace convoy::script {
namespace {

using Kind = Token::Kind;

void read_terms(Lexer& lexer, Variables::Tokens& value) {
  while (true) {
    value.push_back(lexer.next_value());
    if (value.back().kind == Kind::End || value.back().kind == Kind::Symbol) {
      throw error_at(value.back().location, "expected a value",
                     "write 'text', a number or ['a', 'b']");
    }
    if (!lexer.next_is("||")) return;
    value.push_back(lexer.next());
  }
}

Variables::Tokens read_value(Lexer& lexer) {
  Variables::Tokens value;
  // With nothing after '=', a bare word on the next line is the next name.
  auto ahead = lexer;
  const bool is_next_name =
      lexer.at_line_end() &&
      (ahead.next_value().text.value.find('=') != std::string::npos || ahead.next_is("="));
  if (lexer.next_is(",") || lexer.at_end() || (is_next_name && !lexer.next_is("'"))) return value;
  if (!lexer.next_is("[")) {
    read_terms(lexer, value);
    return value;
  }
  do {
    value.push_back(lexer.next());
    if (!lexer.next_is("]")) read_terms(lexer, value);
  } while (lexer.next_is(","));
  value.push_back(lexer.next());
  if (!value.back().is("]")) throw error_at(value.back().location, "expected ',' or ']'");
  return value;
}

}  // namespace

Variables::Variable& Variables::declare(const std::string& name) {
  return variables_.try_emplace(lower(name), Variable{name}).first->second;
}

void Variables::read(const SourcePtr& source) {
  Lexer lexer(source);
  for (auto name = lexer.next(); name.kind != Kind::End; name = lexer.next()) {
    if (name.is(",") || name.is(";")) continue;
    if ((name.kind != Kind::Word && name.kind != Kind::QuotedName) || !lexer.next().is("=")) {
      throw error_at(name.location, "expected name = value",
                     "put text in single quotes, and write a quote inside it twice");
    }
    if (auto value = read_value(lexer); !value.empty()) {
      declare(name.text.value).given = std::move(value);
    }
  }
}

void Variables::set(const std::string& name, const Text& value) {
  declare(name).given = {{Kind::String, value, value.location()}};
}

void Variables::set_default(const std::string& name, Tokens value) {
  declare(name).defaults[++version_] = std::move(value);
}

const Variables::Tokens* Variables::find(const std::string& name, size_t version) const {
  const auto found = variables_.find(lower(name));
  if (found == variables_.end()) return nullptr;
  const auto& [spelling, given, defaults] = found->second;
  if (!given.empty()) return &given;
  const auto later = defaults.upper_bound(version);
  return &(later == defaults.begin() ? later : std::prev(later))->second;
}

std::vector<std::string> Variables::names() const {
  std::vector<std::string> result;
  result.reserve(variables_.size());
  for (const auto& [key, variable] : variables_) result.push_back(variable.name);
  return result;
}

}  // namespace convoy::script
