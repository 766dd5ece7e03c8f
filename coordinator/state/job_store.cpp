#include "coordinator/state/job_store.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <thread>

#include "common/hash.h"
#include "common/messages/codec.h"

namespace convoy::state {
namespace {

constexpr std::string_view unnamed_mark = ".unnamed-";
constexpr size_t largest_state = size_t{1} << 30;

}  // namespace

JobStore::JobStore(std::string folder, std::string key, Milliseconds patience)
    : folder_(std::move(folder)), key_(std::move(key)) {
  const auto deadline = steady_now() + patience;
  while (!(lock_ = LockFile::try_take(folder_ + "/" + key_ + ".lock"))) {
    if (steady_now() >= deadline)
      throw Failure(fmt::format("job {} is already running", key_),
                    "twbstat lists the running jobs, and twbkill stops one");
    std::this_thread::sleep_for(Milliseconds(50));
  }
}

bool JobStore::load() {
  if (::access(path().c_str(), F_OK) != 0) return false;
  saved_ = read_file(path(), largest_state);
  try {
    state_ = decode<JobState>(saved_);
  } catch (const Failure& failure) {
    throw Failure(fmt::format("{}: the job's state is damaged: {}", path(), failure.what()),
                  "check what the targets hold, then give the job up with twbrmcp " + key_);
  }
  if (state_.format != state_format) {
    throw Failure(fmt::format("{}: the job's state has format {}, and this Convoy reads format {}",
                              path(), state_.format, state_format),
                  "finish the job with the version that started it");
  }
  return true;
}

void JobStore::open(const std::string& job_name, const std::string& job_id) {
  is_resumed_ = load();
  if (!is_resumed_) state_ = {.name = job_name, .run = random_number(), .first_job_id = job_id};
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
  auto bytes = encode(state_);
  if (bytes == saved_) return;
  PendingFile file(path(), 0600);
  file.write(bytes);
  file.publish();
  saved_ = std::move(bytes);
}

std::string JobStore::abandoned_path(uint64_t run) const {
  return folder_ + "/" + to_hex(run) + ".abandoned";
}

bool JobStore::is_abandoned(uint64_t run) const {
  return ::access(abandoned_path(run).c_str(), F_OK) == 0;
}

void JobStore::remove() {
  if (std::any_of(state_.steps.begin(), state_.steps.end(),
                  [](const StepState& step) { return step.may_have_committed; })) {
    PendingFile(abandoned_path(state_.run), 0600).publish();
  }
  std::filesystem::remove(path());
  saved_.clear();
}

bool JobStore::abandon() {
  bool found = true;
  try {
    found = load();
  } catch (const Failure&) {
    state_ = {};  // Removing it is all that can be done.
  }
  remove();
  return found;
}

std::string unnamed_key(const std::string& login, const std::string& identity) {
  return login + std::string(unnamed_mark) + to_hex(hash_bytes(identity));
}

std::vector<std::string> keys_named(const std::string& folder, const std::string& name) {
  std::vector<std::string> keys;
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    const auto key = entry.path().stem().string();
    if (entry.path().extension() == ".state" &&
        (key == name || key.starts_with(name + std::string(unnamed_mark))))
      keys.push_back(key);
  }
  return keys;
}

}  // namespace convoy::state
