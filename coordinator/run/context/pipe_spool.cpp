#include "coordinator/run/context/pipe_spool.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>
#include "common/failure.h"
#include "common/hash.h"
#include "common/text.h"

namespace convoy::run {
namespace {

constexpr size_t block_bytes = size_t{1} << 20;

// Opening a descriptor's path anew would wait for a writer that may have come and gone.
Descriptor open_pipe(const std::string& path) {
  const bool is_own = path.starts_with("/dev/fd/") || path.starts_with("/proc/self/fd/");
  const auto number = path == "/dev/stdin" ? 0
                      : is_own             ? parse_integer(path.substr(path.rfind('/') + 1))
                                           : std::nullopt;
  Descriptor pipe(number ? ::fcntl(static_cast<int>(*number), F_DUPFD_CLOEXEC, 3)
                         : ::open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
  if (pipe.get() < 0) throw file_failure(path, "open");
  ::fcntl(pipe.get(), F_SETPIPE_SZ, block_bytes);
  return pipe;
}

}  // namespace

PipeSpool::PipeSpool(std::string path, const std::string& folder)
    : path_(std::move(path)),
      pipe_(open_pipe(path_)),
      spool_(folder + "/spool-" + to_hex(random_number()), O_RDWR | O_CREAT | O_EXCL) {
  ::unlink(spool_.path().c_str());
  thread_ = std::jthread([this](const std::stop_token& stop) {
    try {
      copy(stop);
    } catch (const Failure&) {
      failure_ = std::current_exception();
    }
    has_ended_ = true;
  });
}

void PipeSpool::copy(const std::stop_token& stop) {
  // Hashed in whole blocks, since the pieces that a pipe gives differ from run to run.
  std::string block(block_bytes, '\0');
  const bool blocks = (::fcntl(pipe_.get(), F_GETFL) & O_NONBLOCK) == 0;
  has_had_writer_ = blocks && ::isatty(pipe_.get()) == 0;
  for (bool has_more = true; has_more;) {
    if (stop.stop_requested()) return;
    pollfd item{pipe_.get(), POLLIN, 0};
    const bool is_ready = ::poll(&item, 1, 50) > 0;
    if (!is_ready && blocks) continue;
    const size_t filled = size_ % block_bytes;
    const ssize_t count = ::read(pipe_.get(), block.data() + filled, block_bytes - filled);
    if (count < 0 && errno != EINTR && errno != EAGAIN) throw file_failure(path_, "read");
    // Until its first writer comes, a FIFO reads as ended, but does not poll so.
    if (count == 0 && !is_ready) continue;
    has_had_writer_ = true;
    if (count < 0) continue;
    has_more = count > 0;
    spool_.write({block.data() + filled, static_cast<size_t>(count)});
    size_ += count;
    if (count == 0 || size_ % block_bytes == 0) {
      hash_ = hash_ * 31 + hash_bytes({block.data(), filled + count});
    }
  }
  if (::fchmod(spool_.fd(), 0400) != 0) throw file_failure(spool_.path(), "write");
}

std::string PipeSpool::origin() const {
  return fmt::format("/proc/{}/fd/{}", ::getpid(), spool_.fd());
}

bool PipeSpool::has_ended() const {
  if (has_ended_ && failure_) std::rethrow_exception(failure_);
  return has_ended_;
}

void PipeSpool::await(uint64_t bytes, Milliseconds patience) const {
  for (const auto end = steady_now() + patience;
       size_ < bytes && !has_ended() && steady_now() < end;) {
    std::this_thread::sleep_for(Milliseconds(2));
  }
}

}  // namespace convoy::run
