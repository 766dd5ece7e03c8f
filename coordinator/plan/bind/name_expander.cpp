#include "coordinator/plan/bind/name_expander.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <map>

#include "common/file_operations/search.h"
#include "common/file_operations/wildcards.h"
#include "common/short_list.h"
#include "common/stores/archives/archive_members.h"

namespace convoy::plan {
namespace {

namespace fs = std::filesystem;

struct Match {
  std::string path;
  std::string member_pattern;  // Empty if the file itself is meant.
};

// An archive's members, or null if it is no archive.
std::shared_ptr<const ArchiveListing> listing_of(const NameExpander& expander,
                                                 const std::string& path) {
  const auto location = is_pipe(path) ? expander.copy_pipe(path) : path;
  std::error_code missing;
  if (!fs::is_regular_file(location, missing)) return nullptr;
  return list_archive(path, location, expander.while_waiting);
}

Failure no_such_member(const std::string& path, const ArchiveListing& listing) {
  const auto names =
      short_list(listing.members, [](const Member& member) { return printable(member.name); });
  return Failure(printable(path) + ": the archive has no such member",
                 names.empty() ? "" : "it has " + names);
}

FileStamp stamp_of(const std::string& path, const Member& member, int64_t modified_ns) {
  if (!member.problem.empty()) {
    throw Failure(printable(path) + ": " + member.problem,
                  "extract the archive, or choose other members, as in 'data.zip/*.csv'");
  }
  return {path, member.size, modified_ns};
}

// Otherwise */*.csv would load what is in any archive that lies beside the folders.
bool may_name_archive(const std::string& pattern) {
  const auto path = literal_of(pattern);
  std::error_code missing;
  return path ? fs::exists(*path, missing) && !fs::is_directory(*path, missing)
              : container_by_name(pattern).archive != ArchiveFormat::None;
}

// A deep search easily finds both a file and a link to it, such as latest.csv. The file is kept.
void drop_second_paths(std::vector<Match>& matches) {
  std::error_code error;
  std::stable_partition(matches.begin(), matches.end(),
                        [&](const Match& match) { return !fs::is_symlink(match.path, error); });
  std::map<fs::path, std::string> first_paths;
  std::erase_if(matches, [&](const Match& match) {
    const auto real = fs::canonical(match.path, error);
    return !error && first_paths.try_emplace(real, match.path).first->second != match.path;
  });
}

std::vector<Match> matches_of(const std::string& pattern) {
  std::vector<Match> matches;
  const auto add = [&](const std::string& files, const std::string& members) {
    for (auto& path : matching_paths(files)) {
      if (!path.ends_with('/') && !path.ends_with(".convoy-part")) {
        matches.push_back({std::move(path), members});
      }
    }
  };
  add(pattern, "");
  for (size_t slash = pattern.find('/', 1); slash != std::string::npos;
       slash = pattern.find('/', slash + 1)) {
    const auto members = normal_member_name(pattern.substr(slash + 1));
    if (const auto files = pattern.substr(0, slash); !members.empty() && may_name_archive(files)) {
      add(files, members);
    }
  }
  if (has_globstar(pattern)) drop_second_paths(matches);
  std::ranges::stable_sort(matches, {}, &Match::path);
  return matches;
}

}  // namespace

std::vector<std::string> NameExpander::matching_files(const std::string& pattern) const {
  std::vector<std::string> paths;
  for (const auto& [path, member_pattern] : matches_of(pattern)) {
    if (member_pattern.empty()) {
      paths.push_back(path);
    } else if (is_pipe(path) && !copy_pipe) {
      paths.push_back(fs::path(path) / member_pattern);
    } else if (const auto listing = listing_of(*this, path)) {
      for (const auto& member : listing->members) {
        if (!matches_path(member_pattern, member.name, DotFiles::Hidden)) continue;
        paths.push_back(fs::path(path) / member.name);
      }
    }
  }
  return paths;
}

std::optional<std::vector<FileStamp>> NameExpander::members_of(const std::string& path) const {
  const auto named = split_member_path(path);
  const auto& file = named ? named->archive : path;
  if (is_pipe(file) && !copy_pipe) return std::nullopt;
  const auto listing = listing_of(*this, file);
  if (!listing && named) {
    throw Failure(fmt::format("{}: {} is neither a folder nor a zip or tar file", printable(path),
                              printable(file)));
  }
  if (!listing) return std::nullopt;
  const auto& members = listing->members;
  const int64_t modified_ns = is_pipe(file) ? 0 : sight(file).stamp.modified_ns;
  if (named) {
    const auto found = listing->places.find(normal_member_name(named->member));
    if (found == listing->places.end()) throw no_such_member(path, *listing);
    return std::vector{stamp_of(path, members[found->second], modified_ns)};
  }
  if (members.empty()) throw holds_no_file(path);
  // Unfinished runs of earlier releases know such a file by its own name.
  if (listing->format == ArchiveFormat::Zip && members.size() == 1) return std::nullopt;
  std::vector<FileStamp> stamps;
  stamps.reserve(members.size());
  for (const auto& member : members) {
    stamps.push_back(stamp_of(fs::path(path) / member.name, member, modified_ns));
  }
  return stamps;
}

bool NameExpander::exists(const std::string& path) const {
  const auto named = split_member_path(path);
  std::error_code missing;
  if (!named) return fs::exists(path, missing);
  if (is_pipe(path) && !copy_pipe) return false;
  const auto listing = listing_of(*this, named->archive);
  return listing && listing->places.contains(normal_member_name(named->member));
}

bool is_pipe(const std::string& path) {
  const auto file = file_of(path);
  std::error_code missing;
  return file == "/dev/stdin" || file.starts_with("/dev/fd/") ||
         file.starts_with("/proc/self/fd/") || fs::is_fifo(file, missing);
}

std::string file_of(const std::string& path) {
  const auto named = split_member_path(path);
  return named ? named->archive : path;
}

}  // namespace convoy::plan
