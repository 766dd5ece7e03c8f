#include "coordinator/plan/bind/input_files.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <glob.h>
#include <sys/stat.h>

#include <algorithm>
#include <filesystem>

namespace convoy::plan {
namespace {

std::string in_directory(const FileInput& input, const std::string& name) {
  if (name == "-") return "/dev/stdin";
  return (std::filesystem::path(input.directory) / name).string();
}

// Only * and ? are wildcards, and only in FileName.
std::string escaped(std::string_view text, std::string_view special) {
  std::string pattern;
  for (const char c : text) {
    if (special.find(c) != std::string_view::npos) pattern += '\\';
    pattern += c;
  }
  return pattern;
}

bool is_error_file(const FileInput& input, const std::string& path) {
  std::error_code missing;
  return std::filesystem::equivalent(path, input.error_file, missing);
}

std::vector<std::string> matching_files(const FileInput& input) {
  const auto pattern =
      (std::filesystem::path(escaped(input.directory, "\\[*?")) / escaped(input.name, "\\["))
          .string();
  glob_t found{};
  const int status = ::glob(pattern.c_str(), GLOB_MARK | GLOB_NOSORT | GLOB_ERR, nullptr, &found);
  std::vector<std::string> paths(found.gl_pathv, found.gl_pathv + found.gl_pathc);
  ::globfree(&found);
  if (status != 0 && status != GLOB_NOMATCH) {
    throw file_failure(in_directory(input, input.name), "list the folder");
  }
  std::erase_if(paths, [&](const std::string& path) {
    return path.ends_with('/') || path.ends_with(".convoy-part") || is_error_file(input, path);
  });
  if (paths.empty()) {
    throw Failure(printable(in_directory(input, input.name)) + ": no file matches",
                  "check FileName and DirectoryPath");
  }
  std::sort(paths.begin(), paths.end());
  return paths;
}

std::vector<std::string> listed_files(const FileInput& input, const std::string& list_path) {
  std::string text;
  try {
    text = script::read_source(list_path, script::Source::Kind::Variables)->text;
  } catch (const Failure& failure) {
    throw Failure(failure.what(), failure.hint);
  }
  std::vector<std::string> paths;
  for (std::string_view rest = text; !rest.empty();) {
    const auto line = rest.substr(0, rest.find_first_of("\r\n"));
    rest.remove_prefix(std::min(line.size() + 1, rest.size()));
    if (!trim(line).empty()) paths.push_back(in_directory(input, std::string(trim(line))));
  }
  if (paths.empty()) throw Failure(printable(list_path) + ": the list names no file");
  return paths;
}

FileStamp examine(const FileInput& input, const std::string& path) {
  // Opening a pipe and closing it again would end its writer.
  if (is_pipe(path)) return {path};
  const File file(path, O_RDONLY | O_NONBLOCK);
  struct stat status {};
  if (::fstat(file.fd(), &status) != 0 || !S_ISREG(status.st_mode)) {
    throw Failure(printable(path) + (S_ISDIR(status.st_mode)
                                         ? ": this is a folder, not a file"
                                         : ": devices are not supported as input"));
  }
  if (is_error_file(input, path)) {
    throw Failure(
        printable(path) + ": the input is also the RecordErrorFileName, and would be overwritten",
        "rename one of them");
  }
  return file.stamp();
}

}  // namespace

bool is_pipe(const std::string& path) {
  std::error_code missing;
  return path == "/dev/stdin" || path.starts_with("/dev/fd/") ||
         path.starts_with("/proc/self/fd/") || std::filesystem::is_fifo(path, missing);
}

std::vector<FileStamp> list_input_files(const FileInput& input) {
  std::vector<FileStamp> files;
  for (const auto& path :
       input.has_wildcards ? matching_files(input) : std::vector{in_directory(input, input.name)}) {
    for (const auto& each : input.is_list ? listed_files(input, path) : std::vector{path}) {
      files.push_back(examine(input, each));
    }
  }
  if (input.oldest_first) {
    std::stable_sort(files.begin(), files.end(), [](const FileStamp& a, const FileStamp& b) {
      return a.modified_ns < b.modified_ns;
    });
  }
  return files;
}

}  // namespace convoy::plan
