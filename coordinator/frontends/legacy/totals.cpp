#include "coordinator/frontends/legacy/totals.h"

#include <fmt/core.h>

namespace convoy::legacy {
namespace {

using program::Totals;

std::string fastload_totals(const Totals& totals) {
  const auto& counts = totals.counts;
  return fmt::format(
      "     Total Records Read              =  {}\n"
      "     Total Error Table 1             =  {}\n"
      "     Total Error Table 2             =  {}\n"
      "     Total Inserts Applied           =  {}\n"
      "     Total Duplicate Rows            =  {}",
      counts.read, counts.rejected, counts.violations, counts.applied, counts.duplicates);
}

std::string import_totals(const Totals& totals) {
  const auto& counts = totals.counts;
  auto text = fmt::format(
      "     Candidate records considered:........ {}\n"
      "     Records not applied:................. {}\n"
      "     Candidate records rejected:.......... {}\n",
      counts.read, counts.filtered, counts.malformed);
  for (const auto& [table, tally] : totals.tables) {
    text += fmt::format(
        "**** UTY0818 Statistics for table {}:\n"
        "        Inserts:  {:>11}\n        Updates:  {:>11}\n        Deletes:  {:>11}\n",
        table, tally.inserted, tally.updated, tally.deleted);
  }
  return text + fmt::format(
                    "     Rows in error table 1:............... {}\n"
                    "     Rows in error table 2:............... {}",
                    counts.rejected + counts.also_rejected,
                    counts.violations + counts.also_violations);
}

}  // namespace

program::Instruction log_totals(Utility utility) {
  return {program::Notice{[utility](const program::Status& status) {
    if (utility == Utility::FastExport) {
      return fmt::format("**** UTY8722 {} total records written to output file.",
                         status.totals.counts.applied);
    }
    return utility == Utility::FastLoad ? fastload_totals(status.totals)
                                        : import_totals(status.totals);
  }}};
}

std::string return_code_line(int64_t code) {
  return fmt::format("     Highest return code encountered = '{}'.", code);
}

}  // namespace convoy::legacy
