#include "common/formats/delimited/header.h"

#include <fmt/core.h>

#include <algorithm>

#include "common/failure.h"
#include "common/formats/names.h"
#include "common/hint.h"
#include "common/short_list.h"
#include "common/text.h"

namespace convoy {
namespace {

using Names = std::vector<std::string>;

// Fields without a name have only their order to go by.
Names with_numbered_gaps(Names names) {
  int gaps = 0;
  for (auto& name : names) {
    if (name.empty()) name = fmt::format("(no name {})", ++gaps);
  }
  return names;
}

}  // namespace

bool starts_with_comment_mark(const Names& row, const Dialect& dialect) {
  return dialect.delimiter == " " && row.size() > 1 && is_one_of(row[0], {"#", "%", "//"});
}

Names names_in(const std::vector<Names>& rows, const ReaderPlan& plan) {
  Names names;
  for (const auto& row : rows) {
    names.resize(std::max(names.size(), row.size()));
    std::string above;
    for (size_t i = 0; i < row.size(); ++i) {
      if (!names[i].empty()) above = names[i];
      const auto own = trim(row[i]);
      if (!own.empty()) names[i] = (above.empty() ? "" : above + ' ').append(own);
    }
  }
  if (starts_with_comment_mark(names, plan.dialect)) names.erase(names.begin());
  if (plan.header.has_row_names) names.insert(names.begin(), "");
  return names;
}

std::vector<int32_t> place_fields(Names names, const ReaderPlan& plan, const std::string& place) {
  const auto& wanted = plan.header.names;
  // A header may end in delimiters that its rows lack.
  while (!names.empty() && names.back().empty() &&
         std::ranges::count(names, "") > std::ranges::count(wanted, "")) {
    names.pop_back();
  }
  // The rows may have fields past the end of the header.
  for (size_t i = names.size(); i < wanted.size() && wanted[i].empty(); ++i) names.emplace_back();
  if (names == wanted) return {};

  names = with_numbered_gaps(std::move(names));
  const auto known = with_numbered_gaps(wanted);
  const auto is_ignored = [&](const std::string& name) {
    return match_names({name}, plan.ignored_names, Symbols::MustAgree)[0].has_value();
  };
  std::vector<std::optional<size_t>> matches;
  try {
    matches = match_names(names, known, Symbols::MustAgree);
  } catch (const Failure& failure) {
    throw Failure(fmt::format("{}: {}", place, failure.what()));
  }
  std::vector<int32_t> places;
  Names unknown;
  for (const auto& match : matches) {
    if (!match && !is_ignored(names[places.size()])) unknown.push_back(names[places.size()]);
    places.push_back(match ? static_cast<int32_t>(*match) : -1);
  }
  Names lacking;
  for (size_t i = 0; i < known.size(); ++i) {
    if (std::ranges::count(matches, i) == 0 &&
        std::ranges::count(plan.ignored_names, known[i]) == 0) {
      lacking.push_back(known[i]);
    }
  }
  if (unknown.empty() && lacking.empty()) return places;
  Names problems;
  if (!lacking.empty()) problems.push_back("lacks " + short_list(lacking, show_value));
  if (!unknown.empty()) {
    problems.push_back(fmt::format("has the unknown {}", short_list(unknown, show_value)));
  }
  throw Failure(
      fmt::format("{}: the header {}", place, join(problems, ", and ")),
      hint_for_each("HeaderNames lists the names that each file must have, and IgnoreNames those "
                    "that it may have",
                    "the file has changed since it was first read; run the command again"));
}

}  // namespace convoy
