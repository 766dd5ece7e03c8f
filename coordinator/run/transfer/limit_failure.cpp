#include "coordinator/run/transfer/limit_failure.h"

#include <fmt/core.h>

#include "common/hint.h"

namespace convoy::run {

Failure limit_failure(const plan::Transfer& transfer, const schedule::Finish& finish) {
  const auto first_of = [&](size_t target) {
    return finish.samples[target].empty()
               ? ""
               : "; the first bad row is " + finish.samples[target][0].text;
  };
  const auto reached = [&](uint64_t limit, const plan::Logger& logger, size_t target) {
    return Failure(fmt::format("the ErrorLimit of {} is reached in {}{}", limit, logger.name,
                               first_of(target)),
                   hint_for_each("fix the rows, or raise ErrorLimit", "fix the rows",
                                 "fix the rows, or raise ERRLIMIT"));
  };
  for (size_t i = 0; i < finish.total.sources.size(); ++i) {
    const auto& source = transfer.sources[i];
    if (static_cast<uint64_t>(finish.total.sources[i].malformed) < source.malformed_limit) {
      continue;
    }
    if (source.reader.has_error_file) return reached(source.malformed_limit, source.logger, 0);
    return Failure(
        "a record is malformed" + first_of(0),
        hint_for_each(
            "fix the file, or set RecordErrorFileName to keep such records there and load the "
            "rest",
            "fix the file",
            "fix the file, or add NOSTOP to VARTEXT to reject such records and load the rest"));
  }
  const auto table_of = [&](size_t target) {
    return std::get_if<plan::TableOutput>(&transfer.targets[target].output);
  };
  const auto limits_of = [&](size_t target) {
    return table_of(target) != nullptr ? table_of(target)->limits : Limits{1};
  };
  for (size_t i = 0; i < finish.total.targets.size(); ++i) {
    const auto& counts = finish.total.targets[i];
    if (table_of(i) == nullptr || counts.reach(limits_of(i)) ||
        !schedule::TargetSettings{.error_percent = table_of(i)->error_percent}.is_hopeless(counts,
                                                                                           true)) {
      continue;
    }
    return Failure(
        fmt::format("{} of the {} rows read are rejected, so the load is given up{}", counts.bad(),
                    counts.read, first_of(i)),
        hint_for_each("fix the cause; to load the other rows all the same, remove ErrorPercent",
                      "fix the cause; to load the other rows all the same, use --max-errors"));
  }
  size_t number = 0;
  while (number + 1 < finish.total.targets.size() &&
         !finish.total.targets[number].reach(limits_of(number))) {
    ++number;
  }
  const auto& target = transfer.targets[number];
  const auto* table = table_of(number);
  if (table == nullptr) return Failure("a row cannot be written" + first_of(number));
  if (target.logger.type == plan::OperatorType::Inserter) {
    return Failure("a row was refused" + first_of(number),
                   "Inserter has no error table: fix the row, or use the Load operator");
  }
  if (table->limits.counts_violations) {
    const auto allowed = table->limits.rejected - 1;
    return Failure(
        fmt::format("{} may be rejected, and more are{}",
                    allowed == 0 ? "no row" : fmt::format("at most {}", allowed), first_of(number)),
        hint_for_each("fix the rows, or raise ErrorLimit", "fix the rows, or raise --max-errors"));
  }
  return reached(table->limits.rejected, target.logger, number);
}

}  // namespace convoy::run
