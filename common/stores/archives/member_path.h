#pragma once

#include <optional>
#include <string>

namespace convoy {

// A path that leads through a file as if that were a folder, such as data.zip/2025/a.csv.
struct MemberPath {
  std::string archive;
  std::string member;
};

// Asks the file system, and so finds nothing in a path that only has folders before its last part.
std::optional<MemberPath> split_member_path(const std::string& path);

}  // namespace convoy
