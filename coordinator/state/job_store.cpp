#include "coordinator/state/job_store.h"

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <thread>

#include "common/hash.h"
#include "common/messages/codec.h"

namespace convoy::state {
namespace {

constexpr std::string_view unnamed_mark = ".unnamed-";
constexpr std::string_view left_mark = ".left-";
constexpr size_t largest_state = size_t{1} << 30;

}  // namespace

JobStore::JobStore(std::string folder, std::string key, Milliseconds patience)
    : folder_(std::move(folder)), key_(std::move(key)) {
  const auto deadline = steady_now() + patience;
  while (!(lock_ = LockFile::try_take(folder_ + "/" + key_ + ".lock"))) {
    if (steady_now() >= deadline) {
      throw Failure(fmt::format("job {} is already running", key_),
                    "twbstat lists the running jobs, and twbkill stops one");
    }
    std::this_thread::sleep_for(Milliseconds(50));
  }
}

bool JobStore::load() {
  if (::access(path().c_str(), F_OK) != 0) return false;
  const auto bytes = read_file(path(), largest_state);
  saved_ = hash_bytes(bytes);
  try {
    state_ = decode<JobState>(bytes);
  } catch (const Failure& failure) {
    throw Failure(fmt::format("{}: the job's state is damaged: {}", path(), failure.what()),
                  "check what the targets hold, then give the job up with twbrmcp " + key_);
  }
  if (state_.format != state_format) {
    throw Failure(fmt::format("{}: the job's state has format {}, and this Convoy reads format {}",
                              path(), state_.format, state_format),
                  "finish the job with the version that started it");
  }
  for (auto& step : state_.steps) {
    if (!step.error_file.path.empty()) {
      step.result.error_files = {std::exchange(step.error_file, {})};
    }
  }
  return true;
}

void JobStore::open(const std::string& job_name, const std::string& job_id) {
  is_resumed_ = load();
  if (is_resumed_) return;
  state_ = {.name = job_name, .run = random_number(), .first_job_id = job_id};
  remove_folders();
}

void JobStore::remove_folders() const {
  std::error_code ignored;
  std::filesystem::remove_all(scratch_path(), ignored);
  for (const auto& step : state_.steps) {
    for (const auto& folder : step.staging_folders) std::filesystem::remove_all(folder, ignored);
  }
}

std::string JobStore::scratch_folder() const {
  if (::mkdir(scratch_path().c_str(), 0700) != 0 && errno != EEXIST) {
    throw file_failure(scratch_path(), "make the folder");
  }
  return scratch_path();
}

StepState* JobStore::find_step(const std::string& name) {
  const auto found = std::find_if(state_.steps.begin(), state_.steps.end(),
                                  [&](const StepState& step) { return step.name == name; });
  return found == state_.steps.end() ? nullptr : &*found;
}

StepState& JobStore::step(const std::string& name) {
  auto* found = find_step(name);
  return found != nullptr ? *found : state_.steps.emplace_back(StepState{name});
}

void JobStore::save() {
  const auto bytes = encode(state_);
  const uint64_t hash = hash_bytes(bytes);
  if (hash == saved_) return;
  PendingFile file(path(), 0600);
  file.write(bytes);
  file.publish();
  saved_ = hash;
}

std::string JobStore::abandoned_path(uint64_t run) const {
  return folder_ + "/" + to_hex(run) + ".abandoned";
}

bool JobStore::is_abandoned(uint64_t run) const {
  return ::access(abandoned_path(run).c_str(), F_OK) == 0;
}

void JobStore::remove() {
  const auto has_ledger = [&](bool is_done) {
    return std::any_of(state_.steps.begin(), state_.steps.end(), [&](const StepState& step) {
      return step.may_have_committed && (step.status == StepStatus::Done) == is_done;
    });
  };
  if (has_ledger(false)) {
    // Only twbrmcp may clear the way for loading those rows again.
    save();
    std::filesystem::rename(
        path(), fmt::format("{}/{}{}{}.state", folder_, key_, left_mark, to_hex(state_.run)));
  } else if (has_ledger(true)) {
    PendingFile(abandoned_path(state_.run), 0600).publish();
  }
  std::filesystem::remove(path());
  remove_folders();
  saved_.reset();
}

bool JobStore::abandon() {
  try {
    if (!load()) return false;
  } catch (const Failure&) {
    state_ = {};  // Removing it is all that can be done.
  }
  if (std::any_of(state_.steps.begin(), state_.steps.end(), [](const StepState& step) {
        return step.may_have_committed || step.counts.staged > 0;
      })) {
    PendingFile(abandoned_path(state_.run), 0600).publish();
  }
  remove_folders();
  return std::filesystem::remove(path());
}

std::map<std::string, JobState> JobStore::other_unnamed_runs() const {
  if (key_.find(unnamed_mark) == std::string::npos) return {};
  auto runs = unnamed_runs(folder_, state_.name);
  runs.erase(key_);
  return runs;
}

std::map<std::string, JobState> unnamed_runs(const std::string& folder, const std::string& login) {
  std::map<std::string, JobState> runs;
  for (const auto& key : keys_named(folder, login)) {
    try {
      if (key.find(unnamed_mark) != std::string::npos) {
        runs[key] = decode<JobState>(read_file(folder + "/" + key + ".state", largest_state));
      }
    } catch (const Failure&) {
      continue;  // It has just ended, or is its own job's problem.
    }
  }
  return runs;
}

bool is_left_half_done(const std::string& key) { return key.find(left_mark) != std::string::npos; }

bool has_unfinished_run(const std::string& folder, const std::string& key) {
  return std::filesystem::exists(folder + "/" + key + ".state");
}

std::string unnamed_key(const std::string& login, const std::string& identity) {
  return login + std::string(unnamed_mark) + to_hex(hash_bytes(identity));
}

std::vector<std::string> keys_named(const std::string& folder, const std::string& name) {
  std::vector<std::string> keys;
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    const auto key = entry.path().stem().string();
    if (entry.path().extension() == ".state" &&
        (key == name || key.starts_with(name + std::string(unnamed_mark)) ||
         key.starts_with(name + std::string(left_mark)))) {
      keys.push_back(key);
    }
  }
  return keys;
}

}  // namespace convoy::state
