#include "coordinator/program/status.h"

#include <algorithm>

#include "common/text.h"

namespace convoy::program {

void Totals::add(const std::string& table, const Tally& tally) {
  const auto found =
      std::ranges::find_if(tables, [&](const auto& each) { return same_word(each.first, table); });
  (found == tables.end() ? tables.emplace_back(table, Tally()) : *found).second += tally;
}

Tally Totals::of_all_tables() const {
  Tally sum;
  for (const auto& [table, tally] : tables) sum += tally;
  return sum;
}

std::optional<int64_t> Status::find(std::string_view name) const {
  // PostgreSQL's warnings have no numbers of Teradata's.
  const std::initializer_list<std::pair<std::string_view, int64_t>> values{
      {"ERRORCODE", error_code},          {"ERRORLEVEL", error_level},
      {"ACTIVITYCOUNT", activity_count},  {"BTEQRETURNCODE", return_code},
      {"SYSTEMRETURNCODE", system_code},  {"WARNINGCODE", 0},
      {"INSERTCOUNT", activity.inserted}, {"UPDATECOUNT", activity.updated},
      {"DELETECOUNT", activity.deleted}};
  for (const auto& [known, value] : values) {
    if (same_word(known, name)) return value;
  }
  return std::nullopt;
}

}  // namespace convoy::program
