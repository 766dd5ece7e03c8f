#include "common/file_operations/wildcards.h"

#include <fnmatch.h>
#include <glob.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <map>
#include <set>
#include <span>

#include "common/split_text.h"
#include "common/text.h"

namespace convoy {
namespace {

using Parts = std::vector<std::string>;

constexpr std::string_view globstar = "**";

// Why each folder cannot be listed. glob(3) has no other way to tell its caller.
thread_local std::map<std::string, std::string> unlisted_folders;

int note_unlisted(const char* folder, int error) {
  errno = error;
  if (error != ENOENT && error != ENOTDIR) {
    unlisted_folders.try_emplace(folder, file_failure(folder, "list the folder").what());
  }
  return 0;
}

std::vector<std::string> glob_paths(const std::string& pattern) {
  glob_t found{};
  const int status = ::glob(pattern.c_str(), GLOB_MARK | GLOB_NOSORT, note_unlisted, &found);
  std::vector<std::string> paths(found.gl_pathv, found.gl_pathv + found.gl_pathc);
  ::globfree(&found);
  // glob(3) marks a folder even if the pattern has, where that is a plain name.
  for (auto& path : paths) {
    if (path.size() > 2 && path.ends_with("//")) path.pop_back();
  }
  if (status != 0 && status != GLOB_NOMATCH) throw file_failure(pattern, "list the folder");
  return paths;
}

// Adds to `folders` all those below them. Each ends in '/', or is empty for the working folder.
void add_subfolders(std::vector<std::string>& folders) {
  for (size_t i = 0; i < folders.size(); ++i) {
    for (auto& folder : glob_paths(as_pattern(folders[i]) + "*/")) {
      std::error_code gone;
      if (folder.ends_with('/') &&
          !std::filesystem::is_symlink(folder.substr(0, folder.size() - 1), gone)) {
        folders.push_back(std::move(folder));
      }
    }
  }
}

std::vector<std::string> expand(const std::string& pattern) {
  // Patterns for the folders that the parts so far have led to.
  std::set<std::string> starts{""};
  std::string rest;
  for (const auto& part : split_text(pattern, '/')) {
    if (part != globstar) {
      rest += part + '/';
      continue;
    }
    std::vector<std::string> folders;
    for (const auto& start : std::exchange(starts, {})) {
      const auto found =
          rest.empty() ? std::vector{literal_of(start).value_or("")} : glob_paths(start + rest);
      // glob(3) may give a file for a pattern that ends in '/'.
      std::ranges::copy_if(found, std::back_inserter(folders), [](const std::string& path) {
        return path.empty() || path.ends_with('/');
      });
    }
    add_subfolders(folders);
    for (const auto& folder : folders) starts.insert(as_pattern(folder));
    rest.clear();
  }
  rest.pop_back();
  std::vector<std::string> paths;
  for (const auto& start : starts) {
    std::ranges::move(glob_paths(start + rest), std::back_inserter(paths));
  }
  return paths;
}

bool matches_parts(std::span<const std::string> pattern, std::span<const std::string> path,
                   int flags) {
  if (pattern.empty() || path.empty()) return pattern.empty() && path.empty();
  if (pattern[0] != globstar) {
    return ::fnmatch(pattern[0].c_str(), path[0].c_str(), flags) == 0 &&
           matches_parts(pattern.subspan(1), path.subspan(1), flags);
  }
  return matches_parts(pattern.subspan(1), path, flags) ||
         (!path[0].starts_with('.') && matches_parts(pattern, path.subspan(1), flags));
}

}  // namespace

std::string as_pattern(std::string_view text, std::string_view wildcards) {
  std::string pattern;
  for (const char c : text) {
    const bool is_special = std::string_view("\\[*?").find(c) != std::string_view::npos;
    if (is_special && wildcards.find(c) == std::string_view::npos) pattern += '\\';
    pattern += c;
  }
  return pattern;
}

std::optional<std::string> literal_of(std::string_view pattern) {
  std::string text;
  for (size_t i = 0; i < pattern.size(); ++i) {
    if (std::string_view("[*?").find(pattern[i]) != std::string_view::npos) return std::nullopt;
    if (pattern[i] == '\\' && i + 1 < pattern.size()) ++i;
    text += pattern[i];
  }
  return text;
}

bool has_globstar(std::string_view pattern) {
  return std::ranges::count(split_text(with_file_part(std::string(pattern)), '/'), globstar) > 0;
}

std::string without_globstars(std::string_view pattern) {
  auto parts = split_text(pattern, '/');
  std::erase(parts, globstar);
  return join(parts, "/");
}

std::string with_file_part(std::string pattern) {
  const size_t name = pattern.rfind('/') + 1;
  if (pattern.compare(name, globstar.size(), globstar) == 0) {
    pattern.insert(name + globstar.size(), "/*");
  }
  return pattern;
}

std::vector<std::string> matching_paths(const std::string& pattern,
                                        std::vector<Sighting>* unlisted) {
  unlisted_folders.clear();
  auto paths = expand(with_file_part(pattern));
  for (const auto& [folder, problem] : unlisted_folders) {
    if (unlisted == nullptr) throw Failure(problem);
    unlisted->push_back({.stamp = {folder}, .problem = problem});
  }
  std::sort(paths.begin(), paths.end());
  paths.erase(std::unique(paths.begin(), paths.end()), paths.end());
  return paths;
}

bool matches_path(const std::string& pattern, std::string_view path, DotFiles dot_files) {
  return matches_parts(split_text(with_file_part(pattern), '/'), split_text(path, '/'),
                       dot_files == DotFiles::Hidden ? FNM_PERIOD : 0);
}

}  // namespace convoy
