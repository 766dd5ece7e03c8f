#include "coordinator/plan/archiving.h"

#include <ctime>

#include "common/text.h"

namespace convoy::plan {
namespace {

constexpr uint64_t century_minutes = uint64_t{100} * 366 * 24 * 60;

std::optional<WallTime> time_of(const Attributes& attributes, std::string_view name) {
  if (!attributes.has(name)) return std::nullopt;
  const auto text = std::string(trim(attributes.text(name)));
  for (const char* format : {"%Y%m%d %H:%M:%S", "%Y-%m-%d %H:%M:%S"}) {
    std::tm parts{.tm_isdst = -1};
    const char* rest = ::strptime(text.c_str(), format, &parts);
    if (rest == nullptr || *rest != '\0') continue;
    const int day = parts.tm_mday;
    const std::time_t time = std::mktime(&parts);
    // Later times do not fit the clock.
    const bool fits = parts.tm_year >= 70 && parts.tm_year < 300;
    if (parts.tm_mday != day) break;
    return fits ? WallClock::from_time_t(time)
                : WallClock::from_time_t(parts.tm_year < 70 ? 0 : 7'000'000'000);
  }
  throw attributes.error(name, "must be a local time, as in '20270131 23:59:00'");
}

Vigil compile_vigil(const Attributes& attributes) {
  Vigil vigil{.start = time_of(attributes, "VigilStartTime"),
              .stop = time_of(attributes, "VigilStopTime"),
              .interval = Seconds(
                  std::clamp<uint64_t>(attributes.count("VigilWaitTime").value_or(0), 1, 86400)),
              .notice_file = attributes.text("VigilNoticeFileName")};
  if (const auto minutes = attributes.count("VigilElapsedTime"); minutes.value_or(0) > 0) {
    vigil.length = std::chrono::minutes(std::min(minutes.value_or(0), century_minutes));
  }
  if (vigil.start && vigil.stop && *vigil.stop < *vigil.start) {
    throw attributes.error("VigilStopTime", "is before VigilStartTime");
  }
  return vigil;
}

}  // namespace

std::optional<Archiving> compile_archiving(const Attributes& attributes) {
  if (attributes.has("ArchiveDirectoryPath")) {
    const uint64_t most_files = attributes.count("VigilMaxFiles").value_or(0);
    return Archiving{.folder = attributes.text("ArchiveDirectoryPath"),
                     .set_aside_folder = attributes.text("SetAsideDirectoryPath"),
                     .is_fatal = attributes.is_on("ArchiveFatal"),
                     .skips_duplicates = attributes.is_on("SkipDuplicateFiles"),
                     .most_files = most_files == 0 ? unlimited : most_files,
                     .vigil = compile_vigil(attributes)};
  }
  for (const auto* name : {"VigilStartTime", "VigilStopTime", "VigilElapsedTime",
                           "VigilNoticeFileName", "SetAsideDirectoryPath", "SkipDuplicateFiles"}) {
    if (!attributes.has(name) ||
        (name == std::string_view("SkipDuplicateFiles") && !attributes.is_on(name))) {
      continue;
    }
    throw attributes.error(name, "needs ArchiveDirectoryPath",
                           "files that are left in place would load again");
  }
  return std::nullopt;
}

void check_archiving(const Transfer& transfer) {
  for (const auto& target : transfer.targets) {
    const auto* table = std::get_if<TableOutput>(&target.output);
    const auto* inserts = table != nullptr ? std::get_if<Inserts>(&table->dml) : nullptr;
    if (inserts != nullptr && inserts->existing_rows >= ExistingRows::Replace &&
        std::ranges::any_of(transfer.sources, &Source::archiving)) {
      throw script::error_at(target.location, "a step that archives its files cannot replace rows",
                             "each of its passes would delete the rows of the one before");
    }
  }
  for (const auto& source : transfer.sources) {
    const auto* archiving = source.archiving();
    if (archiving == nullptr) continue;
    if (archiving->vigil.is_active() && std::get<FileInput>(source.input).skips_once()) {
      throw script::error_at(source.location,
                             "in an active scan SkipRows needs SkipRowsEveryFile = 'Y'",
                             "which file comes first would be a matter of timing");
    }
    for (const auto& other : transfer.sources) {
      if (!archiving->vigil.is_active() || other.archiving() != nullptr) continue;
      throw script::error_at(
          other.location,
          other.logger.name +
              " has no ArchiveDirectoryPath, and so cannot share a step with an active scan",
          "give it a STEP of its own");
    }
    for (const auto& target : transfer.targets) {
      const auto* table = std::get_if<TableOutput>(&target.output);
      if (table == nullptr || !table->pauses) continue;
      throw script::error_at(target.location, "PauseAcq does not go with ArchiveDirectoryPath",
                             "a file is archived only once its rows are in the target");
    }
  }
}

}  // namespace convoy::plan
