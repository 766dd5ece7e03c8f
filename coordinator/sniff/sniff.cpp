#include "coordinator/sniff/sniff.h"

#include <fmt/core.h>

#include "common/clock.h"
#include "common/formats/file_format.h"
#include "common/text.h"
#include "coordinator/log/console.h"
#include "coordinator/sniff/judge.h"
#include "coordinator/sniff/question.h"
#include "coordinator/sniff/scan.h"
#include "coordinator/sniff/typed_file.h"

namespace convoy::sniff {
namespace {

// Past these, the objects of a file with renamed keys go unnoticed, as those within one file do.
constexpr size_t most_key_sets = 10'000;

// False, with nothing changed, if one reader cannot read them all.
bool join_group(Group& group, const Group& file) {
  if (!group.layout.is_like(file.layout)) return false;
  auto readings = group.readings;
  const auto places = group.findings.places_of(file.findings);
  for (size_t i = 0; i < places.size(); ++i) {
    readings.resize(std::max(readings.size(), places[i] + 1));
    const auto both = readings[places[i]].with(file.readings[i]);
    if (!both) return false;
    readings[places[i]] = *both;
  }
  if (file.layout.is_json() && group.key_sets.size() < most_key_sets) {
    auto sorted = places;
    std::ranges::sort(sorted);
    group.key_sets.try_emplace(std::move(sorted), file.paths[0]);
  }
  group.paths.push_back(file.paths[0]);
  group.findings += file.findings;
  group.readings = std::move(readings);
  add_tidying(group.layout.reader.tidying, file.layout.reader.tidying);
  return true;
}

void add_doubts(std::vector<Doubt>& all, std::vector<Doubt> later) {
  for (auto& doubt : later) {
    const auto is_same = [&](const Doubt& other) {
      return other.column == doubt.column && other.option == doubt.option;
    };
    if (std::ranges::none_of(all, is_same)) all.push_back(std::move(doubt));
  }
}

std::vector<Evidence::Interest> interests_of(const std::vector<Target>& targets) {
  std::vector<Evidence::Interest> interests;
  for (const auto& target : targets) interests.push_back(target.interest());
  return interests;
}

std::vector<Doubt> sniff_text_file(Group& file, const Sniffer& sniffer,
                                   const std::function<void(int64_t)>& progress) {
  auto& layout = file.layout;
  const auto fields = layout.is_json() ? std::vector<Target>() : sniffer.targets(layout, {});
  const auto in_keys = [&](const std::vector<std::string>& keys) {
    return interests_of(sniffer.targets(layout, keys));
  };
  file.findings =
      scan_file(file.paths[0], layout, sniffer.declared, {interests_of(fields), in_keys}, progress);
  std::vector<Doubt> doubts;
  file.readings = judge_fields(
      file.findings.fields, layout.is_json() ? sniffer.targets(layout, file.findings.keys) : fields,
      layout.reader.dialect, doubts);
  return doubts;
}

Sniffed sniff_all(const std::vector<std::string>& paths, const Sniffer& sniffer) {
  Sniffed sniffed;
  Pace pace(Milliseconds(200));
  int64_t earlier_records = 0;
  for (const auto& path : paths) {
    Group file{{path}, find_layout(path, sniffer.declared, sniffer.expected)};
    if (file.layout.reader.format == RecordFormat::Typed) {
      sniff_typed_file(file, sniffer);
    } else if (file.layout.width > 0 || file.layout.is_json()) {
      add_doubts(sniffed.doubts, sniff_text_file(file, sniffer, [&](int64_t records) {
                   if (!pace.due()) return;
                   log::show_progress(fmt::format("Looking through {}: {}", printable(path),
                                                  log::counted(earlier_records + records, "row")));
                 }));
    } else {
      continue;
    }
    earlier_records += file.findings.records;
    file.key_sets = {{file.findings.places_of(file.findings), path}};
    if (sniffed.groups.empty() || !join_group(sniffed.groups.back(), file)) {
      sniffed.groups.push_back(std::move(file));
    }
  }
  return sniffed;
}

}  // namespace

void add_tidying(Tidying& tidying, const Tidying& other) {
  tidying.skips_comments |= other.skips_comments;
  for (const auto texts :
       {&Tidying::null_texts, &Tidying::skipped_records, &Tidying::rejected_records}) {
    for (const auto& text : other.*texts) {
      if (std::ranges::count(tidying.*texts, text) == 0) (tidying.*texts).push_back(text);
    }
  }
}

Sniffed sniff_files(const std::vector<std::string>& paths, const Sniffer& sniffer) {
  const std::shared_ptr<void> erases_progress(nullptr, [](auto) { log::show_progress(""); });
  try {
    return sniff_all(paths, sniffer);
  } catch (const OptionNeeded& needed) {
    std::vector<Answer> answers;
    for (const auto& value : needed.values) {
      answers.push_back({"--" + needed.option, value, "that one is loaded"});
    }
    throw OpenQuestions(needed.what(), std::move(answers));
  } catch (Failure& failure) {
    // Nothing has run, and it takes another command or another file to get further.
    if (failure.kind == FailureKind::WrongEncoding || failure.kind == FailureKind::NotJson) {
      failure.code = ExitCode::Usage;
    }
    throw;
  }
}

}  // namespace convoy::sniff
