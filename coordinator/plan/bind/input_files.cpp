#include "coordinator/plan/bind/input_files.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "common/file_operations/wildcards.h"
#include "common/hint.h"
#include "common/stores/store.h"

namespace convoy::plan {
namespace {

std::string in_directory(const FileInput& input, const std::string& name) {
  if (!store_of(name, input.store).is_local()) return name;
  if (name == "-") return "/dev/stdin";
  return (std::filesystem::path(input.directory) / name).string();
}

bool is_same_file(const std::string& path, const std::string& other) {
  std::error_code missing;
  return !other.empty() && std::filesystem::equivalent(path, other, missing);
}

std::string_view wildcards_of(const FileInput& input) {
  if (input.is_shell_pattern) return "*?[\\";
  return input.has_wildcards ? "*?" : "";
}

// There are no wildcards in DirectoryPath.
std::string pattern_of(const FileInput& input) {
  return with_file_part(std::filesystem::path(as_pattern(input.directory)) /
                        as_pattern(input.name, wildcards_of(input)));
}

std::vector<std::string> named_files(const FileInput& input, const NameExpander& expander = {}) {
  const auto first = in_directory(input, input.name);
  if (!input.is_pattern() || (input.is_shell_pattern && expander.exists(first))) {
    std::vector paths{first};
    for (const auto& name : input.later_names) paths.push_back(in_directory(input, name));
    return paths;
  }
  const auto& store = store_of(input.name, input.store);
  auto paths = store.is_local() ? expander.matching_files(pattern_of(input))
                                : store.list(input.name, input.store, expander.while_waiting);
  std::erase_if(paths, [&](const std::string& path) { return is_own_output(input, path); });
  if (paths.empty()) {
    throw Failure(printable(first) + ": no file matches",
                  hint_for_each("check FileName and DirectoryPath", ""));
  }
  return paths;
}

std::vector<std::string> listed_files(const FileInput& input, const std::string& list_path) {
  std::string text;
  try {
    text = script::read_source(list_path, script::Source::Kind::Variables)->text;
  } catch (const Failure& failure) {
    throw Failure(failure.what(), failure.hint, ExitCode::Failed, failure.kind);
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

FileStamp examine(const FileInput& input, const std::string& path,
                  const std::function<void()>& while_waiting) {
  const auto& store = store_of(path, input.store);
  if (!store.is_local() && input.is_list) {
    throw Failure(printable(path) + ": a FileList cannot name objects", "list them in FileName");
  }
  // Opening a pipe and closing it again would end its writer.
  if (store.is_local() && is_pipe(path)) return {path};
  if (store.is_local() && is_same_file(path, input.error_file)) {
    throw Failure(
        printable(path) + ": the input is also the RecordErrorFileName, and would be overwritten",
        "rename one of them");
  }
  return store.stat(path, input.store, while_waiting);
}

std::vector<FileStamp> inputs_at(const FileInput& input, const std::string& path,
                                 const NameExpander& expander) {
  const auto file = file_of(path);
  const auto stamp = examine(input, file, expander.while_waiting);
  // A farm claims whole files. A pipe is read as it comes, unless its members are asked for.
  if (input.archiving || !store_of(path, input.store).is_local() ||
      (is_pipe(path) && file == path)) {
    return {stamp};
  }
  return expander.members_of(path).value_or(std::vector{stamp});
}

}  // namespace

std::map<std::string, std::string> pipe_labels_of(const FileInput& input) {
  std::map<std::string, std::string> labels;
  for (size_t i = 0; i < input.labels.size(); ++i) {
    const auto path = in_directory(input, i == 0 ? input.name : input.later_names.at(i - 1));
    // A worker opens a file by its name, but reads a pipe from the coordinator's copy.
    if (is_pipe(path)) labels.try_emplace(path, input.labels[i]);
  }
  return labels;
}

bool is_own_output(const FileInput& input, const std::string& path) {
  return is_same_file(path, input.error_file) ||
         (input.archiving && is_same_file(path, input.archiving->vigil.notice_file));
}

std::vector<std::string> patterns_of(const FileInput& input) {
  if (!input.is_list && input.later_names.empty()) return {pattern_of(input)};
  std::vector<std::string> patterns;
  for (const auto& named : named_files(input)) {
    for (const auto& path : input.is_list ? listed_files(input, named) : std::vector{named}) {
      patterns.push_back(as_pattern(path));
    }
  }
  return patterns;
}

std::string fixed_start_of(const FileInput& input) {
  return std::filesystem::path(input.directory) /
         input.name.substr(0, input.name.find_first_of(wildcards_of(input)));
}

std::string fixed_folder_of(const FileInput& input) {
  const auto folder = std::filesystem::path(fixed_start_of(input)).parent_path();
  return folder.empty() ? "." : folder;
}

void put_in_order(const FileInput& input, std::vector<Sighting>& files) {
  if (input.order != FileOrder::Time) return;
  std::ranges::stable_sort(files, {}, [](const Sighting& file) { return file.stamp.modified_ns; });
}

std::vector<FileStamp> list_input_files(const FileInput& input, const NameExpander& expander) {
  std::vector<FileStamp> files;
  for (const auto& path : named_files(input, expander)) {
    for (const auto& each : input.is_list ? listed_files(input, path) : std::vector{path}) {
      std::ranges::move(inputs_at(input, each, expander), std::back_inserter(files));
    }
  }
  if (input.order == FileOrder::Time) {
    std::stable_sort(files.begin(), files.end(), [](const FileStamp& a, const FileStamp& b) {
      return a.modified_ns < b.modified_ns;
    });
  }
  return files;
}

}  // namespace convoy::plan
