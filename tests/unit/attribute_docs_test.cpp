#include <fcntl.h>
#include <fmt/core.h>
#include <gtest/gtest.h>

#include <cstdlib>

#include "common/file.h"
#include "common/text.h"
#include "coordinator/plan/operators/attribute_table.h"

namespace convoy::plan {
namespace {

std::string values_of(const AttributeSpec& spec) {
  if (spec.effect == AttributeSpec::Effect::Noted) return "*no effect*";
  switch (spec.type) {
    case AttributeSpec::Type::Count: return "number";
    case AttributeSpec::Type::Switch: return "Yes, No";
    case AttributeSpec::Type::Choice: return replace_all(spec.choices, " ", ", ");
    case AttributeSpec::Type::List: return "list";
    default: return "text";
  }
}

std::string heading_of(const AttributeSpec& spec) {
  std::vector<std::string> names;
  for (int i = 0; i <= static_cast<int>(OperatorType::OsCommand); ++i) {
    const auto type = static_cast<OperatorType>(i);
    if (spec.applies_to(type)) names.emplace_back(name_of(type));
  }
  return join(names);
}

std::string render() {
  std::vector<std::pair<std::string, std::string>> sections;
  for (const auto& spec : attribute_table()) {
    const auto heading = heading_of(spec);
    auto section = std::find_if(sections.begin(), sections.end(),
                                [&](const auto& s) { return s.first == heading; });
    if (section == sections.end()) section = sections.emplace(section, heading, "");
    const bool shows_default =
        !spec.fallback.empty() && spec.effect == AttributeSpec::Effect::Honoured;
    const auto fallback = spec.fallback == " "
                              ? "a space"
                              : fmt::format("`{}`", replace_all(spec.fallback, "|", "\\|"));
    section->second +=
        fmt::format("| {}{}{} | {} | {} | {} |\n", spec.name, spec.old_name.empty() ? "" : ", ",
                    spec.old_name, values_of(spec), shows_default ? fallback : "", spec.help);
  }
  std::string page =
      "# Attributes\n\n"
      "<!-- Made from coordinator/plan/operators/attribute_table.cpp; docs/testing.md says how. "
      "-->\n\n"
      "Names and choices ignore case, and `Y` and `N` stand for Yes and No. An attribute that has "
      "no\n"
      "effect on PostgreSQL, or is unknown, gets a note on the console and leaves the exit code "
      "alone.\n";
  for (const auto& [heading, rows] : sections) {
    page +=
        fmt::format("\n## {}\n\n| Attribute | Values | Default | Meaning |\n|---|---|---|---|\n{}",
                    heading, rows);
  }
  return page;
}

TEST(AttributeDocs, MatchTheTable) {
  const std::string path = "docs/attributes.md";
  if (std::getenv("CONVOY_UPDATE_DOCS") != nullptr) {
    File(path, O_WRONLY | O_CREAT | O_TRUNC, 0644).write(render());
  }
  EXPECT_EQ(read_file(path), render()) << "run convoy-tests with CONVOY_UPDATE_DOCS=1";
}

}  // namespace
}  // namespace convoy::plan
