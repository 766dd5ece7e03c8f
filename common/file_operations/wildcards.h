#pragma once

// Patterns are those of glob(3). In addition, a part of a path that is just ** stands for any
// number of folders, including none. As with the shell's globstar, it enters no hidden folder and
// follows no symbolic link.

#include <optional>

#include "common/messages/file_operation.h"

namespace convoy {

// As a pattern that matches only this text, save for the characters in `wildcards`.
std::string as_pattern(std::string_view text, std::string_view wildcards = "");
// The text that a pattern with no wildcard stands for.
std::optional<std::string> literal_of(std::string_view pattern);

bool has_globstar(std::string_view pattern);
// The pattern for the paths in which each ** stands for no folder.
std::string without_globstars(std::string_view pattern);
// Makes a last part of ** or **.csv into **/* or **/*.csv, which has a part for the files' names.
std::string with_file_part(std::string pattern);

// In order of name, each once. Those of folders end in '/'. A folder that cannot be listed is added
// to `unlisted`; without that it throws Failure.
std::vector<std::string> matching_paths(const std::string& pattern,
                                        std::vector<Sighting>* unlisted = nullptr);

// Whether * and ? match the dot at the start of a name.
enum class DotFiles : uint8_t { Hidden, Matched };
// For a path that is not in a file system.
bool matches_path(const std::string& pattern, std::string_view path, DotFiles dot_files);

}  // namespace convoy
