#include "coordinator/frontends/one_line/load/checks.h"

#include <fmt/core.h>

#include <set>

#include "common/formats/names.h"
#include "coordinator/log/console.h"

namespace convoy::one_line {
namespace {

using Interest = sniff::Evidence::Interest;
using Sign = sniff::Evidence::Sign;

bool gives_up_early(const LoadRequest& request) {
  return !request.max_errors && !request.lists_rejects;
}
bool is_nearly_all(int64_t bad, int64_t records) { return bad >= 2 && bad * 10 >= records * 9; }

// Fields that go by position must be as many as their columns, but for empty ones at the end.
void check_width(const sniff::Group& group, const Names& names, const LoadPlan& plan,
                 const LoadRequest& request, const Destination& destination) {
  const auto& layout = group.layout;
  const auto& declared = request.declared.names;
  if (declared.empty() && (plan.creates || (!layout.header.empty() && names == layout.names))) {
    return;
  }
  const size_t expected =
      !declared.empty() ? declared.size()
      : request.mode == Mode::Delete && layout.width < destination.column_names().size()
          ? destination.key_names().size()
          : destination.column_names().size();
  size_t used = layout.width;
  while (used > expected && group.findings.fields[used - 1][Sign::Value] == 0) --used;
  if (used == expected) return;
  throw usage_failure(
      fmt::format("{} has {} in a row, and {} {}", printable(group.paths[0]),
                  log::counted(static_cast<int64_t>(used), "field"),
                  declared.empty()
                      ? "no header that names a column of " + plan.table.describe() + ", which has"
                      : "--columns names",
                  expected),
      fmt::format(
          "name each field with --columns, and leave one out with -, or give the --delimiter{}",
          plan.creates ? "" : "; the table has " + join(destination.column_names())));
}

void check_currencies(const LoadPlan& plan) {
  std::map<size_t, std::pair<std::string, std::string>> first_units;  // With their files.
  for (const auto& feed : plan.feeds) {
    for (size_t i = 0; i < feed.columns.size(); ++i) {
      const auto& unit = feed.notations[i].unit;
      const auto column = feed.columns[i];
      if (unit.empty() || !column) continue;
      const auto& [first, path] =
          first_units.try_emplace(*column, unit, feed.group.paths[0]).first->second;
      if (first == unit) continue;
      throw usage_failure(
          fmt::format("column {} is in {} in {}, and in {} in {}", plan.columns[*column].name,
                      first, printable(path), unit, printable(feed.group.paths[0])),
          "if the column is meant to hold both, load the files separately");
    }
  }
}

}  // namespace

std::string advice_on_malformed(const sniff::Findings& found) {
  const int64_t most = std::max({found.short_rows, found.odd_ends, found.bad_quotes});
  if (most == 0) return "";
  if (most == found.short_rows) {
    return "if rows leave out their last fields when those are empty, add --pad-rows";
  }
  if (most == found.bad_quotes) return "if quotes are plain text in this file, add --quote none";
  return "a separator in a value may have shifted the rows that end in more empty fields; if it "
         "has not, add --drop-surplus";
}

void check_records(const LoadPlan& plan, const LoadRequest& request,
                   const Destination& destination) {
  const auto files =
      request.paths.size() == 1 ? printable(request.paths[0]) + " has" : "the files have";
  if (plan.records == 0 && request.mode == Mode::Replace && !request.allows_empty) {
    throw Failure(fmt::format("{} no rows, so {} is left as it is", files, plan.table.describe()),
                  "to empty the table all the same, add --allow-empty");
  }
  for (const auto& feed : plan.feeds) {
    const auto& group = feed.group;
    const auto& names = feed.names;
    const auto& found = group.findings;
    const bool is_void = names.empty() && found.records > 0;
    if (is_void || (gives_up_early(request) && is_nearly_all(found.malformed, plan.records))) {
      throw Failure(
          found.malformed == 0
              ? printable(group.paths[0]) + ": its objects have no keys"
              : fmt::format("{} of {} are malformed, so nothing was loaded; the first is {}",
                            log::with_commas(found.malformed), log::counted(plan.records, "record"),
                            found.first_malformed),
          group.layout.is_json()
              ? "a row is loaded from each object; --json-path says where those are in a document"
          : !advice_on_malformed(found).empty()
              ? advice_on_malformed(found)
              : "--delimiter, --quote, --escape and --skip say how the file is laid out");
    }
    if (!group.layout.has_named_fields()) check_width(group, names, plan, request, destination);
  }
}

void check_order(const LoadPlan& plan) {
  const auto is_by_order = [&](const Feed& feed) {
    std::set<std::string> keys;
    for (const auto& name : feed.names) {
      if (!name.empty() && !keys.insert(name).second) {
        return true;
      }
    }
    return !feed.group.layout.has_named_fields() && feed.group.layout.header.empty();
  };
  const auto unnamed = std::ranges::find_if(plan.feeds, is_by_order);
  for (const auto& feed : plan.feeds) {
    if (unnamed == plan.feeds.end() ||
        feed.group.layout.has_named_fields() != unnamed->group.layout.has_named_fields() ||
        (!unnamed->group.layout.header.empty() || feed.group.layout.has_named_fields()
             ? feed.names == unnamed->names
             : feed.columns == unnamed->columns)) {
      continue;
    }
    throw usage_failure(
        fmt::format("{} has its fields in another order than {} seems to, and only their order "
                    "tells those apart",
                    printable(feed.group.paths[0]), printable(unnamed->group.paths[0])),
        "name the fields with --columns, or load the files separately");
  }
}

void check_rivals(const LoadPlan& plan, const LoadRequest& request) {
  // For each column, the fields that fill it and a file that has each.
  std::map<size_t, std::map<std::string, std::string>> sources;
  for (const auto& feed : plan.feeds) {
    for (size_t i = 0; i < feed.columns.size(); ++i) {
      const auto& field = feed.names[i];
      const auto column = feed.columns[i];
      if (!column || request.renames.contains(field) ||
          !sources[*column].emplace(field, feed.group.paths[0]).second) {
        continue;
      }
      for (const auto& [other, path] : sources[*column]) {
        if (!are_rivals(field, other)) continue;
        throw usage_failure(fmt::format("both {} in {} and {} in {} would fill the column {}",
                                        show_value(other), printable(path), show_value(field),
                                        printable(feed.group.paths[0]), plan.columns[*column].name),
                            "say where each goes with --rename FIELD=COLUMN");
      }
    }
  }
}

void check_values(const LoadPlan& plan, const LoadRequest& request,
                  const Destination& destination) {
  check_currencies(plan);
  for (const auto& feed : plan.feeds) {
    const auto targets = destination.targets_of(feed.names);
    for (size_t i = 0; gives_up_early(request) && i < feed.columns.size(); ++i) {
      const auto& seen = feed.group.findings.fields[i];
      const auto place = feed.columns[i];
      if (!place || targets[i].column.empty() || !is_nearly_all(seen[Sign::Misfit], plan.records)) {
        continue;
      }
      const auto& column = plan.columns[*place];
      if (plan.creates || column.type.kind == TypeKind::Other || !column.format.empty() ||
          (is_number(column.type.kind) ? targets[i].declared.numbers : targets[i].declared.dates)) {
        continue;
      }
      const auto& [where, value] = seen.example(Sign::Misfit);
      throw Failure(
          fmt::format("in {} of {}, column {} is not a valid {}, so nothing was loaded; the "
                      "first is {} at {}",
                      log::with_commas(seen[Sign::Misfit]), log::counted(plan.records, "row"),
                      column.name, column.type.name, value, where),
          !feed.group.layout.header.empty() || feed.group.layout.has_named_fields()
              ? sniff::interest_in(column.type) == Interest::Dates
                    ? "--date-format and --null say how dates are written"
                    : "if that stands for no value, say so with --null; if it has a unit, remove "
                      "that"
              : "if the fields are in another order than the table's columns, name them with "
                "--columns");
    }
  }
}

}  // namespace convoy::one_line
