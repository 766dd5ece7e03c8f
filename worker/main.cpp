#include <malloc.h>
#include <sched.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdio>

#include "common/failure.h"
#include "common/messages/codec.h"
#include "worker/worker.h"

namespace convoy {
namespace {

// The coordinator writes it in one piece, which a pipe delivers in one piece.
Bootstrap read_bootstrap() {
  std::array<char, 4096> bytes{};
  const ssize_t size =
      ::isatty(STDIN_FILENO) != 0 ? 0 : ::read(STDIN_FILENO, bytes.data(), bytes.size());
  if (size <= 0) throw Failure("this program is started by convoy, not by hand");
  auto bootstrap = decode<Bootstrap>({bytes.data(), static_cast<size_t>(size)});
  if (bootstrap.protocol != protocol_version) {
    throw Failure("convoy and convoy-worker are of different versions");
  }
  return bootstrap;
}

}  // namespace
}  // namespace convoy

int main() {
  // Splits and batches are a few MB and short-lived: reusing them saves a page fault per 4 KB.
  // Larger blocks go back to the system, and one arena keeps the threads from each hoarding some.
  mallopt(M_MMAP_THRESHOLD, 10 << 20);
  mallopt(M_TRIM_THRESHOLD, 32 << 20);
  mallopt(M_ARENA_MAX, 1);
  // A server on the same machine is the bottleneck. A waking worker thread must not push aside a
  // backend, which may hold the lock for extending the table that the others are waiting for.
  const sched_param no_priority{};
  sched_setscheduler(0, SCHED_BATCH, &no_priority);
  // A service manager sends it to every process of a job, and the coordinator then needs its
  // workers for a last checkpoint.
  std::signal(SIGTERM, SIG_IGN);
  try {
    convoy::serve_coordinator(convoy::read_bootstrap(), STDIN_FILENO);
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "convoy-worker: %s\n", error.what());
    return static_cast<int>(convoy::ExitCode::Failed);
  }
}
