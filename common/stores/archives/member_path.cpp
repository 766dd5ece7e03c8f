#include "common/stores/archives/member_path.h"

#include <sys/stat.h>

#include <cerrno>

namespace convoy {

std::optional<MemberPath> split_member_path(const std::string& path) {
  struct stat status {};
  if (::stat(path.c_str(), &status) == 0 || errno == ENOENT) return std::nullopt;
  for (size_t slash = path.find('/', 1); slash != std::string::npos && slash + 1 < path.size();
       slash = path.find('/', slash + 1)) {
    const auto start = path.substr(0, slash);
    if (::stat(start.c_str(), &status) != 0) break;
    if (!S_ISDIR(status.st_mode)) return MemberPath{start, path.substr(slash + 1)};
  }
  return std::nullopt;
}

}  // namespace convoy
