#include "coordinator/state/registry.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>

namespace convoy::state {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view folder_prefix = "convoy-job.";

// A socket's whole path must fit in 107 bytes.
std::string socket_root() {
  const char* chosen = std::getenv("TMPDIR");
  const std::string root = chosen == nullptr ? "" : chosen;
  return root.starts_with('/') && root.size() < 60 && fs::is_directory(root) ? root : "/tmp";
}

void remove_folder(const fs::path& folder) {
  std::error_code ignored;
  if (folder.filename().string().starts_with(folder_prefix)) fs::remove_all(folder, ignored);
}

std::string content_of(File& file) {
  std::string text(256, '\0');
  text.resize(file.read_at(text.data(), text.size(), 0));
  return text;
}

}  // namespace

Registration::Registration(const Home& home, const std::string& job_id) {
  running_jobs(home);
  // Only a passing look by twbstat can hold the lock on a new id.
  while (!lock_) lock_ = LockFile::try_take(home.running() + "/" + job_id);
  folder_ = make_private_folder(socket_root() + "/" + std::string(folder_prefix));
  lock_->file().write(folder_);
}

Registration::~Registration() { remove_folder(folder_); }

std::vector<RunningJob> running_jobs(const Home& home) {
  std::vector<RunningJob> jobs;
  for (const auto& entry : fs::directory_iterator(home.running())) {
    if (const auto stale = LockFile::try_take(entry.path())) {
      remove_folder(content_of(stale->file()));
      continue;
    }
    try {
      File file(entry.path(), O_RDONLY);
      if (auto folder = content_of(file); !folder.empty()) {
        jobs.push_back({entry.path().filename(), std::move(folder)});
      }
    } catch (const Failure&) {
      continue;  // It has just ended.
    }
  }
  std::sort(jobs.begin(), jobs.end(),
            [](const RunningJob& a, const RunningJob& b) { return a.id < b.id; });
  return jobs;
}

}  // namespace convoy::state
