#include "coordinator/frontends/one_line/load/new_columns.h"

#include <fmt/core.h>

#include "coordinator/log/console.h"

namespace convoy::one_line {
namespace {

using Sign = sniff::Evidence::Sign;

constexpr size_t most_columns = 1600;
// Of a page, less a row's own header and its bits for NULLs.
constexpr size_t most_row_bytes = 8160 - 24 - most_columns / 8;

struct Candidate {
  sniff::Target target;
  sniff::Evidence seen;
  std::string field;
};

// About as many bytes as a value takes up in its row. Text and numeric are most often short.
size_t bytes_of(const ValueType& type) {
  switch (type.kind) {
    case TypeKind::Bool: return 1;
    case TypeKind::Date: return 4;
    case TypeKind::Uuid: return 16;
    default: return 8;
  }
}

// Flattened, an object that is null in some records has a key of its own, and no value.
bool is_null_object(const Feed& feed, size_t field) {
  return feed.group.layout.reader.json.flattens &&
         feed.group.findings.fields[field][Sign::Value] == 0 &&
         std::ranges::any_of(feed.names, [&](const std::string& key) {
           return key.starts_with(feed.names[field] + '.');
         });
}

// A field with no name and no value is what a separator too many leaves. Without a header, later
// files need a column for each field, so only those at the end count as such.
bool is_only_separator(const Feed& feed, size_t field) {
  const auto& layout = feed.group.layout;
  if (layout.reader.format == RecordFormat::Typed) return false;
  const size_t end = layout.header.empty() && !layout.is_json() ? feed.names.size() : field + 1;
  for (; field < end; ++field) {
    if (!trim(feed.names[field]).empty() || feed.group.findings.fields[field][Sign::Value] > 0) {
      return false;
    }
  }
  return !layout.reader.dialect.has_backslash_escapes;
}

std::vector<Candidate> candidates_of(const std::vector<Feed>& feeds,
                                     const Destination& destination) {
  std::vector<Candidate> candidates;
  std::map<std::string, size_t> places;
  for (const auto& feed : feeds) {
    const auto targets = destination.targets_of(feed.names);
    for (size_t i = 0; i < targets.size(); ++i) {
      const auto& seen = feed.group.findings.fields[i];
      if (targets[i].column.empty() || is_only_separator(feed, i) || is_null_object(feed, i)) {
        continue;
      }
      const auto [entry, is_new] = places.try_emplace(targets[i].column, candidates.size());
      if (is_new) candidates.push_back({targets[i], sniff::Evidence(), feed.names[i]});
      auto& candidate = candidates[entry->second];
      candidate.seen += seen;
      // Of Price in one file and Price $ in the next, it is the latter that must be remembered.
      if (origin_comment(candidate.field, targets[i].column).empty()) {
        candidate.field = feed.names[i];
      }
    }
  }
  return candidates;
}

// Seconds since 1970 look like any other number, such as a telephone's.
void check_counts_of_time(const std::vector<Candidate>& candidates,
                          const std::vector<catalog::Column>& columns) {
  Names found;
  bool is_wanted = false;
  for (size_t i = 0; i < columns.size(); ++i) {
    const auto& [target, seen, field] = candidates[i];
    const auto& declared = target.declared;
    if (!declared.dates || !sniff::is_count_of_time(*declared.dates)) continue;
    if (declared.names_column || (target.type && is_temporal(target.type->kind))) return;
    is_wanted = true;
    if (is_temporal(columns[i].type.kind) && seen[Sign::Number] > 0) found.push_back(target.column);
  }
  if (!is_wanted || found.size() == 1) return;
  throw usage_failure(
      found.empty() ? "--date-format: no column is all dates of that form"
                    : "--date-format: several columns may be dates of that form: " + join(found),
      "name each one that is, as in --date-format COLUMN=epoch");
}

}  // namespace

std::vector<catalog::Column> choose_columns(const std::vector<Feed>& feeds,
                                            const Destination& destination) {
  const auto candidates = candidates_of(feeds, destination);
  if (candidates.empty()) {
    throw Failure("a table cannot be made from 0 columns", "the input is empty");
  }
  if (candidates.size() > most_columns) {
    throw Failure(
        fmt::format("the input has {} columns, and a PostgreSQL table can have at most {}",
                    log::with_commas(std::ssize(candidates)), log::with_commas(most_columns)),
        feeds[0].group.layout.is_json()
            ? "--json-column NAME puts each whole object into one column"
            : "leave some out with --ignore or --columns, or load them into several tables");
  }
  std::vector<catalog::Column> columns;
  size_t row_bytes = 0;
  for (const auto& [target, seen, field] : candidates) {
    try {
      columns.push_back(
          {target.column, target.type ? *target.type : sniff::type_for(seen, target.declared)});
    } catch (const Failure& failure) {
      throw usage_failure(fmt::format("column {}: {}", target.column, failure.what()),
                          failure.hint);
    }
    columns.back().comment = origin_comment(field, target.column);
    row_bytes += bytes_of(columns.back().type);
  }
  for (size_t i = 0; row_bytes > most_row_bytes && i < columns.size(); ++i) {
    if (columns[i].type.kind != TypeKind::Int8 || candidates[i].target.type) continue;
    columns[i].type = sniff::narrowest_integer(candidates[i].seen);
  }
  check_counts_of_time(candidates, columns);
  return columns;
}

}  // namespace convoy::one_line
