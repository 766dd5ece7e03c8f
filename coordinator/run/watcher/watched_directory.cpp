#include "coordinator/run/watcher/watched_directory.h"

#include <fmt/core.h>

#include <filesystem>

#include "common/file_operations/moves.h"
#include "common/file_operations/wildcards.h"
#include "common/hash.h"
#include "coordinator/plan/bind/input_files.h"

namespace convoy::run {
namespace {

using Location = std::filesystem::path;

constexpr std::string_view usual_set_aside = "set-aside";
constexpr std::string_view kept_round = "archived";

std::string folder_name(const std::string& path) { return Location(path).parent_path().filename(); }

}  // namespace

std::string step_mark(const Context& context) {
  return to_hex(hash_bytes(context.journal.state().first_key + '\n' + context.log.step()));
}

WatchedDirectory::WatchedDirectory(Context& context, const plan::Source& reader, uint32_t source,
                                   schedule::HostId host, uint64_t& troubles)
    : context_(&context),
      reader_(&reader),
      source_(source),
      host_(host),
      host_name_(context.workers.host_names().at(host)),
      troubles_(&troubles),
      // With the host, in case a folder that is said to be each one's own is shared after all.
      step_folder_(fmt::format("{}{}-{}{}{}", claim_prefix, step_mark(context), source + 1,
                               host_name_.empty() ? "" : "-", host_name_.substr(0, 200))),
      patterns_(plan::patterns_of(input())) {
  std::set<std::string> folders;
  for (const auto& pattern : patterns_) folders.insert(Location(pattern).remove_filename());
  folder_patterns_ = {folders.begin(), folders.end()};
}

Claim WatchedDirectory::claim_of(const Sighting& claimed) const {
  const Location path(claimed.stamp.path);
  return {source_, host_name_, path.parent_path().parent_path().parent_path() / path.filename(),
          claimed.stamp, claimed.content};
}

void WatchedDirectory::prepare() const {
  if (input().name == "-" || plan::is_pipe(Location(input().directory) / input().name)) {
    throw Failure(printable(input().name) + ": a pipe cannot be archived",
                  "leave ArchiveDirectoryPath out");
  }
  if (const std::string path = Location(input().directory) / input().name;
      host_ == schedule::here && plan::file_of(path) != path) {
    throw Failure(printable(path) + ": the members of a zip or tar file cannot be archived",
                  "leave ArchiveDirectoryPath out");
  }
  MakeFolders operation{own_folders()};
  // A scan leaves these folders out if ** leads to them.
  for (const auto& folder : folder_patterns_) {
    operation.watched.push_back(without_globstars(folder) + ".");
  }
  context_->run_file_operation(host_, FileOperation{std::move(operation)});
}

std::vector<std::string> WatchedDirectory::own_folders() const {
  std::vector folders{archiving().folder};
  if (!archiving().set_aside_folder.empty()) folders.push_back(archiving().set_aside_folder);
  return folders;
}

// Folders are compared by what they are, since links and ".." give one folder many paths.
void WatchedDirectory::drop_files_in_own_folders(std::vector<Sighting>& files) const {
  const size_t fixed_bytes = Location(plan::fixed_start_of(input())).parent_path().string().size();
  const auto folders_above = [&](const Sighting& file) {
    std::vector<std::string> folders;
    for (auto folder = Location(file.stamp.path).parent_path();
         folder.string().size() > fixed_bytes; folder = folder.parent_path()) {
      folders.push_back(folder);
    }
    return folders;
  };
  std::set<std::string> folders;
  for (const auto& file : files) {
    for (auto& folder : folders_above(file)) folders.insert(std::move(folder));
  }
  const auto own = examine(own_folders(), false);
  std::set<std::string> left_out;
  for (const auto& folder : examine({folders.begin(), folders.end()}, false)) {
    if (std::ranges::any_of(own, [&](const Sighting& other) {
          return other.exists && other.inode == folder.inode && other.born_ns == folder.born_ns;
        })) {
      left_out.insert(folder.stamp.path);
    }
  }
  std::erase_if(files, [&](const Sighting& file) {
    return std::ranges::any_of(folders_above(file),
                               [&](const auto& folder) { return left_out.contains(folder); });
  });
}

std::vector<Sighting> WatchedDirectory::scan() const {
  // Files that a batch scan names one by one must be there, unless this run has taken them.
  if (!archiving().vigil.is_active() && (!input().is_pattern() || input().is_list) &&
      host_ == schedule::here && !context_->is_resumed) {
    plan::list_input_files(input());
  }
  auto files =
      context_->run_file_operation(host_, {Search{patterns_, {plan::fixed_folder_of(input())}}});
  const bool is_deep = input().is_pattern() && has_globstar(input().name);
  if (is_deep) drop_files_in_own_folders(files);
  const bool spans_folders =
      is_deep || (input().is_pattern() && Location(input().name).has_parent_path());
  std::erase_if(files, [&](const Sighting& file) {
    return Location(file.stamp.path).parent_path().string().find(claim_prefix) !=
               std::string::npos ||
           (spans_folders && folder_name(file.stamp.path).starts_with(usual_set_aside)) ||
           (host_ == schedule::here && plan::is_own_output(input(), file.stamp.path));
  });
  if (files.empty() && !archiving().vigil.is_active()) {
    note(Location(input().directory) / input().name, "matches no file");
  }
  plan::put_in_order(input(), files);
  return files;
}

std::vector<Sighting> WatchedDirectory::claimed_files() const {
  Search search;
  for (const auto& folder : folder_patterns_) {
    for (const auto* name : {"*", ".*"}) {
      search.patterns.push_back(fmt::format("{}{}*/*/{}", folder, claim_prefix, name));
    }
  }
  auto files = context_->run_file_operation(host_, {std::move(search)});
  std::erase_if(files, [](const Sighting& file) { return !file.exists; });
  std::stable_sort(files.begin(), files.end(), [](const Sighting& a, const Sighting& b) {
    const auto time = [](const Sighting& file) {
      const auto round = folder_name(file.stamp.path);
      return round.substr(round.find('-') + 1);
    };
    return time(a) < time(b);
  });
  plan::put_in_order(input(), files);
  return files;
}

std::vector<Sighting> WatchedDirectory::examine(std::vector<std::string> paths, bool reads) const {
  if (paths.empty()) return {};
  return context_->run_file_operation(host_, {Examine{std::move(paths), reads}});
}

std::vector<Sighting> WatchedDirectory::move(std::vector<Move> moves) const {
  if (moves.empty()) return {};
  return context_->run_file_operation(host_, {Moves{std::move(moves)}});
}

std::string WatchedDirectory::claimed_path(const std::string& path,
                                           const std::string& round) const {
  return Location(path).parent_path() / step_folder_ / round / Location(path).filename();
}

std::string WatchedDirectory::new_round() const {
  return to_hex(context_->journal.state().run) + '-' +
         to_hex(WallClock::now().time_since_epoch().count());
}

bool WatchedDirectory::is_own_step(const std::string& claimed_path) const {
  return Location(claimed_path).parent_path().parent_path().filename() == step_folder_;
}

bool WatchedDirectory::is_own_run(const std::string& claimed_path) const {
  return folder_name(claimed_path).starts_with(to_hex(context_->journal.state().run));
}

bool WatchedDirectory::is_kept(const std::string& claimed_path) const {
  return is_own_step(claimed_path) && folder_name(claimed_path) == kept_round;
}

Move WatchedDirectory::to_archive(const Claim& claim) const {
  return {.from = claim.claimed.path,
          .to = Location(archiving().folder) / Location(claim.path).filename(),
          .may_rename = true,
          .keep_as = archiving().vigil.is_active()
                         ? claimed_path(claim.path, std::string(kept_round))
                         : ""};
}

std::vector<Claim> WatchedDirectory::set_aside(std::vector<Claim> claims, const std::string& folder,
                                               bool is_beside) const {
  std::vector<Move> moves;
  for (const auto& claim : claims) {
    const Location path(claim.path);
    moves.push_back(
        {claim.claimed.path,
         (is_beside ? path.parent_path() : Location()) / folder / path.filename(), true,
         fmt::format("{} {}: {}", log::timestamp(), context_->log.job_id(), claim.reason)});
  }
  const auto moved = move(std::move(moves));
  std::vector<Claim> stuck;
  for (size_t i = 0; i < moved.size(); ++i) {
    if (!moved[i].problem.empty()) {
      stuck.push_back(std::move(claims[i]));
      stuck.back().reason += "; Convoy " + moved[i].problem;
    } else if (moved[i].exists) {
      warn(claims[i].path,
           fmt::format("is set aside as {}: {}", printable(moved[i].stamp.path), claims[i].reason));
    }
  }
  return stuck;
}

// Having been claimed, a file can be renamed into a folder of the step's own beside it.
void WatchedDirectory::set_aside(const std::vector<Claim>& claims) const {
  const auto& chosen = archiving().set_aside_folder;
  const auto usual = std::string(usual_set_aside);
  const auto stuck = set_aside(set_aside(claims, chosen.empty() ? usual : chosen, chosen.empty()),
                               usual + '-' + step_mark(*context_), true);
  if (!stuck.empty()) throw Failure(shown(stuck[0].claimed.path) + ": " + stuck[0].reason);
}

std::string WatchedDirectory::shown(const std::string& path) const {
  return printable(schedule::on_host(host_name_, path));
}

void WatchedDirectory::note(const std::string& path, const std::string& text) const {
  context_->notice(reader_->logger, fmt::format("note: {} {}", shown(path), text));
}

void WatchedDirectory::warn(const std::string& path, const std::string& text) const {
  ++*troubles_;
  context_->notice(reader_->logger, fmt::format("warning: {} {}", shown(path), text));
}

}  // namespace convoy::run
