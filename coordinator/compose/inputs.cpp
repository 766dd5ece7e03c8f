#include "coordinator/compose/inputs.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <future>
#include <set>

#include "common/errands/search.h"
#include "common/hash.h"
#include "common/s3/client.h"
#include "common/text.h"
#include "coordinator/log/console.h"
#include "coordinator/plan/bind/input_files.h"
#include "coordinator/plan/layout/aws_settings.h"

namespace convoy::compose {
namespace {

namespace fs = std::filesystem;

std::vector<std::string> expand_objects(const std::string& argument, Supply& supply) {
  if (supply.s3.region.empty()) supply.s3 = plan::usual_s3_access();
  if (argument.find_first_of("*?") == std::string::npos) return {argument};
  auto paths = plan::matching_objects(supply.s3, argument);
  if (paths.empty()) throw usage_failure(printable(argument) + ": no object matches");
  return paths;
}

std::vector<std::string> expand(const std::string& argument) {
  if (argument == "-") return {"/dev/stdin"};
  std::error_code error;
  if (fs::is_directory(argument, error)) {
    throw usage_failure(
        printable(argument) + ": this is a folder, not a file",
        fmt::format("name its files, as in '{}'", (fs::path(argument) / "*.csv").string()));
  }
  if (plan::is_pipe(argument) || fs::exists(argument, error)) return {argument};
  if (argument.find_first_of("*?[") == std::string::npos) {
    throw usage_failure(fmt::format("{}: {}", printable(argument),
                                    error ? error.message() : "there is no such file"));
  }
  auto paths = matching_paths(argument);
  std::erase_if(paths, [](const std::string& path) { return path.ends_with('/'); });
  if (paths.empty()) throw usage_failure(printable(argument) + ": no file matches");
  return paths;
}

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
  std::set<fs::path> seen;
  for (const auto& argument : arguments) {
    const bool is_object = s3::is_object(argument);
    for (const auto& path : is_object ? expand_objects(argument, supply_) : expand(argument)) {
      const bool is_pipe = plan::is_pipe(path);
      if (!seen.insert(is_pipe || is_object ? fs::path(path) : fs::canonical(path)).second) {
        throw usage_failure(printable(path) +
                            ": the file is named twice, and would be loaded twice");
      }
      has_pipe_ |= is_pipe;
      if (is_pipe) spool(path, spool_folder);
      paths_.push_back(path);
    }
  }
}

void Inputs::rewind() const {
  for (const auto& copy : spools_) ::lseek(copy.fd(), 0, SEEK_SET);
  if (std::ranges::count(paths_, "/dev/stdin") > 0) ::lseek(STDIN_FILENO, 0, SEEK_SET);
}

void Inputs::spool(const std::string& path, const std::string& folder) {
  const bool is_stdin = path == "/dev/stdin";
  if (is_stdin && fs::is_regular_file(path) && ::lseek(STDIN_FILENO, 0, SEEK_CUR) == 0 &&
      ::access(path.c_str(), R_OK) == 0) {
    return;
  }
  const auto pipe = is_stdin ? Descriptor(::dup(STDIN_FILENO)) : open_pipe(path);
  if (pipe.get() < 0) throw file_failure(path, "open");
  auto& file =
      spools_.emplace_back(folder + "/spool-" + to_hex(random_number()), O_RDWR | O_CREAT | O_EXCL);
  ::unlink(file.path().c_str());
  std::string block(size_t{1} << 20, '\0');
  for (ssize_t count = 0; (count = ::read(pipe.get(), block.data(), block.size())) != 0;) {
    if (count < 0) throw file_failure(path, "read");
    file.write({block.data(), static_cast<size_t>(count)});
  }
  if (::lseek(file.fd(), 0, SEEK_SET) != 0 || (is_stdin && ::dup2(file.fd(), STDIN_FILENO) < 0)) {
    throw file_failure(path, "keep a copy");
  }
  if (!is_stdin) pipe_copies_[path] = fmt::format("/dev/fd/{}", file.fd());
}

}  // namespace convoy::compose
