#include "coordinator/journal/state_file.h"

#include <fmt/core.h>
#include <sys/stat.h>

#include <filesystem>
#include <thread>

#include "common/hash.h"
#include "common/hint.h"
#include "common/messages/codec.h"
#include "coordinator/journal/state_format.h"

namespace convoy::journal {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view unnamed_mark = ".unnamed-";
constexpr std::string_view left_mark = ".left-";
constexpr size_t largest_state = size_t{1} << 30;

JobState read_state(const std::string& folder, const std::string& key) {
  return decode_state(read_file(folder + "/" + key + ".state", largest_state), key);
}

std::string left_key(const JobState& run) {
  return fmt::format("{}{}{}", run.key, left_mark, to_hex(run.run));
}

}  // namespace

std::optional<StateFile> StateFile::try_take(const std::string& folder, const std::string& key,
                                             Milliseconds patience) {
  for (const auto deadline = steady_now() + patience;;
       std::this_thread::sleep_for(Milliseconds(50))) {
    if (auto lock = state::LockFile::try_take(folder + "/" + key + ".lock")) {
      return StateFile(folder, key, std::move(lock));
    }
    if (steady_now() >= deadline) return std::nullopt;
  }
}

StateFile StateFile::take(const std::string& folder, const std::string& key,
                          Milliseconds patience) {
  if (auto file = try_take(folder, key, patience)) return std::move(*file);
  throw Failure(
      fmt::format("job {} is already running", key),
      hint_for_each("twbstat lists the running jobs, and twbkill stops one",
                    "convoy status lists the running jobs, and convoy job ID kill stops one"));
}

std::string StateFile::scratch_folder() const {
  if (::mkdir(scratch_path().c_str(), 0700) != 0 && errno != EEXIST) {
    throw file_failure(scratch_path(), "make the folder");
  }
  return scratch_path();
}

void StateFile::note_staging_folders(const JobState& state) {
  staging_folders_.clear();
  for (const auto& step : state.steps) {
    // The state may have come from the database, and must not be able to name any other folder.
    std::ranges::copy_if(
        step.staging_folders, std::back_inserter(staging_folders_),
        [](const fs::path& folder) { return folder.filename().string().starts_with(".convoy-"); });
  }
}

std::optional<JobState> StateFile::read() {
  if (!fs::exists(path())) return std::nullopt;
  try {
    auto state = read_state(folder_, key_);
    note_staging_folders(state);
    return state;
  } catch (const Failure& failure) {
    throw Failure(
        fmt::format("{}: the job's state cannot be read: {}", path(), failure.what()),
        failure.hint.empty()
            ? fmt::format("check what the targets hold, then run: convoy job {} abandon", key_)
            : failure.hint);
  }
}

void StateFile::write(const JobState& state) {
  note_staging_folders(state);
  PendingFile file(state.is_over ? folder_ + "/" + left_key(state) + ".state" : path(), 0600);
  file.write(encode(state));
  file.publish();
  if (state.is_over) remove();
}

void StateFile::remove() {
  fs::remove(path());
  std::error_code ignored;
  fs::remove_all(scratch_path(), ignored);
  for (const auto& folder : std::exchange(staging_folders_, {})) fs::remove_all(folder, ignored);
}

bool StateFile::abandon() {
  if (!fs::exists(path())) return false;
  try {
    mark_abandoned(read().value().run);
  } catch (const Failure&) {
    // Removing it is all that can be done.
  }
  remove();
  return true;
}

std::string StateFile::abandoned_path(uint64_t run) const {
  return folder_ + "/" + to_hex(run) + ".abandoned";
}

void StateFile::mark_abandoned(uint64_t run) const {
  PendingFile(abandoned_path(run), 0600).publish();
}

bool StateFile::is_abandoned(uint64_t run) const { return fs::exists(abandoned_path(run)); }

bool StateFile::has_run(const std::string& key, uint64_t run) const {
  try {
    return key != key_ && key.find('/') == std::string::npos && read_state(folder_, key).run == run;
  } catch (const Failure&) {
    return false;
  }
}

bool StateFile::is_running_here(const JobState& run) const {
  return has_run(run.key, run.run) && !try_take(folder_, run.key, {});
}

void StateFile::remove_other(const JobState& run) const {
  const auto key = run.is_over ? left_key(run) : run.key;
  auto other = has_run(key, run.run) ? try_take(folder_, key, {}) : std::nullopt;
  if (other && other->read()) other->remove();
}

std::map<std::string, JobState> unnamed_runs(const std::string& folder, const std::string& login) {
  std::map<std::string, JobState> runs;
  for (const auto& key : keys_named(folder, login)) {
    if (key.find(unnamed_mark) == std::string::npos || key.find(left_mark) != std::string::npos) {
      continue;
    }
    try {
      runs[key] = read_state(folder, key);
    } catch (const Failure&) {
      continue;  // It has just ended, or is its own job's problem.
    }
  }
  return runs;
}

bool has_unfinished_run(const std::string& folder, const std::string& key) {
  return fs::exists(folder + "/" + key + ".state");
}

std::string unnamed_key(const std::string& login, const std::string& identity) {
  return login + std::string(unnamed_mark) + to_hex(hash_bytes(identity));
}

std::vector<std::string> keys_named(const std::string& folder, const std::string& name) {
  std::vector<std::string> keys;
  for (const auto& entry : fs::directory_iterator(folder)) {
    const auto key = entry.path().stem().string();
    if (entry.path().extension() == ".state" &&
        (key == name || key.starts_with(name + std::string(unnamed_mark)) ||
         key.starts_with(name + std::string(left_mark)))) {
      keys.push_back(key);
    }
  }
  return keys;
}

}  // namespace convoy::journal
