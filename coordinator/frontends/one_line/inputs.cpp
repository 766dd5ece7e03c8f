#include "coordinator/frontends/one_line/inputs.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <future>
#include <set>

#include "common/hash.h"
#include "common/stores/archives/archive_cursor.h"
#include "common/stores/store.h"
#include "common/text.h"
#include "coordinator/log/console.h"

namespace convoy::one_line {
namespace {

namespace fs = std::filesystem;

// The one file or member that an argument names.
std::string named_path(const std::string& argument) {
  if (argument == "-") return "/dev/stdin";
  std::error_code error;
  if (fs::is_directory(argument, error)) {
    throw usage_failure(printable(argument) + ": this is a folder, not a file",
                        fmt::format("name its files, as in '{}'",
                                    printable((fs::path(argument) / "*.csv").string())));
  }
  if (plan::is_pipe(argument) || fs::exists(plan::file_of(argument), error)) return argument;
  throw usage_failure(fmt::format("{}: {}", printable(argument),
                                  error ? error.message() : "there is no such file"));
}

// Refuses an input that it has seen before, by whatever path.
class SeenInputs {
 public:
  void add(const std::string& path) {
    const auto file = plan::file_of(path);
    const auto member = normal_member_name(path.substr(file.size()));
    auto& members =
        members_[plan::is_pipe(file) || !store_of(file).is_local() ? fs::path(file)
                                                                   : fs::canonical(file)];
    // The empty name stands for a whole file, which may be a zip file with one member.
    if (!members.insert(member).second || (members.size() > 1 && members.contains(""))) {
      throw usage_failure(printable(path) + ": the file is named twice, and would be loaded twice");
    }
  }

 private:
  std::map<fs::path, std::set<std::string>> members_;
};

// Opening a named pipe takes until a writer has opened it too.
Descriptor open_pipe(const std::string& path) {
  auto opened = std::async(std::launch::async, [&] {
    Descriptor pipe(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
    if (pipe.get() < 0) throw file_failure(path, "open");
    return pipe;
  });
  if (opened.wait_for(std::chrono::seconds(3)) == std::future_status::timeout) {
    log::warn("Waiting for a writer to open " + printable(path));
  }
  return opened.get();
}

}  // namespace

Inputs::Inputs(const std::vector<std::string>& arguments, const std::string& spool_folder) {
  const plan::NameExpander expander{
      .copy_pipe = [&](const std::string& pipe) { return copy_of(pipe, spool_folder); }};
  SeenInputs seen;
  for (const auto& text : arguments) {
    for (const auto& path : arguments_.emplace_back(expand(text, expander)).paths) {
      seen.add(path);
      const auto file = plan::file_of(path);
      if (const auto copy = copies_.find(file); copy != copies_.end() && copy->second != file) {
        pipe_copies_[path] = copy->second + path.substr(file.size());
      }
    }
  }
}

std::vector<std::string> Inputs::paths() const {
  std::vector<std::string> all;
  for (const auto& argument : arguments_) {
    all.insert(all.end(), argument.paths.begin(), argument.paths.end());
  }
  return all;
}

Inputs::Argument Inputs::expand(const std::string& text, const plan::NameExpander& expander) {
  Argument argument{text};
  if (const auto& store = store_of(text); !store.is_local()) {
    const auto path = admit_path(text, store_);
    // The job is given the name with its secrets, and admits it for itself.
    if (path != text) full_names_[path] = text;
    argument.is_pattern = store.is_pattern(path);
    argument.paths = argument.is_pattern ? store.list(path, store_, {}) : std::vector{path};
    if (argument.paths.empty()) throw usage_failure(printable(text) + ": no object matches");
    for (const auto& each : argument.paths) remote_stamps_[each] = store.stat(each, store_, {});
    return argument;
  }
  argument.is_pattern = text.find_first_of("*?[") != std::string::npos && !expander.exists(text);
  for (const auto& path :
       argument.is_pattern ? expander.matching_files(text) : std::vector{named_path(text)}) {
    for (auto& input : expander.members_of(path).value_or(std::vector{FileStamp{path}})) {
      argument.paths.push_back(std::move(input.path));
    }
  }
  if (argument.paths.empty()) throw usage_failure(printable(text) + ": no file matches");
  return argument;
}

std::string Inputs::copy_of(const std::string& pipe, const std::string& folder) {
  if (!copies_.contains(pipe)) copies_.emplace(pipe, spool(pipe, folder));
  return copies_.at(pipe);
}

void Inputs::rewind() const {
  for (const auto& copy : spools_) ::lseek(copy.fd(), 0, SEEK_SET);
  if (copies_.contains("/dev/stdin")) ::lseek(STDIN_FILENO, 0, SEEK_SET);
}

std::string Inputs::spool(const std::string& path, const std::string& folder) {
  const bool is_stdin = path == "/dev/stdin";
  if (is_stdin && fs::is_regular_file(path) && ::lseek(STDIN_FILENO, 0, SEEK_CUR) == 0 &&
      ::access(path.c_str(), R_OK) == 0) {
    return path;
  }
  const auto pipe = is_stdin ? Descriptor(::dup(STDIN_FILENO)) : open_pipe(path);
  if (pipe.get() < 0) throw file_failure(path, "open");
  auto& file =
      spools_.emplace_back(folder + "/spool-" + to_hex(random_number()), O_RDWR | O_CREAT | O_EXCL);
  ::unlink(file.path().c_str());
  std::string block(size_t{1} << 20, '\0');
  ::fcntl(pipe.get(), F_SETPIPE_SZ, block.size());
  for (ssize_t count = 0; (count = ::read(pipe.get(), block.data(), block.size())) != 0;) {
    if (count < 0) throw file_failure(path, "read");
    file.write({block.data(), static_cast<size_t>(count)});
  }
  if (::lseek(file.fd(), 0, SEEK_SET) != 0 || (is_stdin && ::dup2(file.fd(), STDIN_FILENO) < 0)) {
    throw file_failure(path, "keep a copy");
  }
  return is_stdin ? path : fmt::format("/dev/fd/{}", file.fd());
}

}  // namespace convoy::one_line
