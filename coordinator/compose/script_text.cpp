#include "coordinator/compose/script_text.h"

#include <fmt/core.h>

#include "common/pg/quote.h"
#include "common/text.h"
#include "coordinator/script/print.h"

namespace convoy::compose {

std::string string_of(std::string_view text) { return script::string_literal(text); }

std::string list_of(const std::vector<std::string>& texts) {
  std::vector<std::string> strings;
  for (const auto& text : texts) strings.push_back(string_of(text));
  const auto line = join(strings);
  return '[' + (line.size() < 70 ? line : join(strings, ",\n        ")) + ']';
}

void OperatorText::set_raw(std::string_view attribute, const std::string& value) {
  attributes_.push_back(fmt::format("{} = {}", attribute, value));
}

void OperatorText::set_list(std::string_view attribute, const std::vector<std::string>& texts) {
  if (!texts.empty()) set_raw(attribute, texts.size() == 1 ? string_of(texts[0]) : list_of(texts));
}

std::string OperatorText::str() const {
  if (attributes_.empty()) return fmt::format("OPERATOR ({})", name_);
  return fmt::format("OPERATOR ({} ATTR (\n      {}))", name_, join(attributes_, ",\n      "));
}

std::string job_text(std::string_view name, const std::string& charset, const std::string& body) {
  return fmt::format("{}DEFINE JOB {}\n(\n{});\n",
                     charset.empty() ? "" : "USING CHARACTER SET " + pg::quote_name(charset) + "\n",
                     name, body);
}

std::string step_text(std::string_view name, const std::vector<std::string>& lines) {
  return fmt::format("  STEP {}\n  (\n    {};\n  );\n", name, join(lines, "\n    "));
}

}  // namespace convoy::compose
