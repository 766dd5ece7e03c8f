#include "common/file_operations/search.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <xxhash.h>

#include <cerrno>
#include <memory>

#include "common/buffer.h"
#include "common/text.h"

namespace convoy {
namespace {

constexpr size_t block_bytes = size_t{256} << 10;

int64_t nanoseconds(const statx_timestamp& time) {
  return time.tv_sec * 1'000'000'000 + time.tv_nsec;
}

}  // namespace

Sighting sight(const std::string& path) {
  struct statx status {};
  const auto examine = [&](int flags) {
    return ::statx(AT_FDCWD, path.c_str(), flags, STATX_BASIC_STATS | STATX_BTIME, &status) == 0;
  };
  if (!examine(0) && !examine(AT_SYMLINK_NOFOLLOW)) {
    return {.stamp = {path},
            .problem = errno == ENOENT ? "" : file_failure(path, "examine").what()};
  }
  return {
      .stamp = {path, status.stx_size, nanoseconds(status.stx_mtime)},
      .exists = true,
      .inode = status.stx_ino,
      .changed_ns = nanoseconds(status.stx_ctime),
      .born_ns = nanoseconds(status.stx_btime),
      .problem = S_ISREG(status.stx_mode) ? "" : printable(path) + ": this is not a regular file"};
}

Sighting sight_content(const std::string& path, const std::function<void()>& while_working) {
  auto sighting = sight(path);
  if (!sighting.exists || !sighting.problem.empty()) return sighting;
  const std::unique_ptr<XXH3_state_t, XXH_errorcode (*)(XXH3_state_t*)> state(XXH3_createState(),
                                                                              XXH3_freeState);
  XXH3_128bits_reset(state.get());
  try {
    File file(path, O_RDONLY | O_NONBLOCK);
    Buffer block;
    for (size_t count = block_bytes; count == block_bytes; while_working()) {
      count = file.read(block.room(block_bytes), block_bytes);
      XXH3_128bits_update(state.get(), block.data(), count);
    }
  } catch (const Failure& failure) {
    sighting.problem = failure.what();
  }
  const auto digest = XXH3_128bits_digest(state.get());
  sighting.content = {digest.high64, digest.low64};
  return sighting;
}

}  // namespace convoy
