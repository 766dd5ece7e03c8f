#include <fcntl.h>
#include <fmt/core.h>
#include <malloc.h>
#include <sched.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdio>

#include "common/file.h"
#include "common/messages/codec.h"
#include "common/modules/write.h"
#include "common/pg/error.h"
#include "worker/worker.h"

namespace convoy {
namespace {

constexpr size_t largest_bootstrap = size_t{64} << 10;

Bootstrap read_bootstrap() {
  std::string bytes;
  for (std::array<char, 4096> block{}; bytes.size() < message_bytes(bytes);) {
    const bool is_wrong = ::isatty(STDIN_FILENO) != 0 || message_bytes(bytes) > largest_bootstrap;
    const ssize_t size = is_wrong ? 0 : ::read(STDIN_FILENO, block.data(), block.size());
    if (size <= 0) {
      throw Failure("this program is started by convoy, which writes to its standard input");
    }
    bytes.append(block.data(), size);
  }
  if (const auto [protocol] = decode<Greeting>(bytes); protocol != protocol_version) {
    throw Failure(
        fmt::format("it speaks protocol {} and the coordinator speaks {}; install the same version "
                    "of Convoy on every host",
                    protocol_version, protocol));
  }
  auto bootstrap = decode<Bootstrap>(bytes);
  const auto& folder = bootstrap.working_folder;
  if (!folder.empty() && ::chdir(folder.c_str()) != 0) {
    throw file_failure(folder, "enter the job's folder");
  }
  return bootstrap;
}

// convoy-worker write-module LIBRARY NAME FILE, with the init string on standard input. It prints a
// line that is empty, or else says what has failed.
int write_module(const std::vector<std::string>& words) {
  // What the module prints is kept apart.
  const Descriptor verdict(::fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 3));
  ::dup2(STDERR_FILENO, STDOUT_FILENO);
  std::string text;
  try {
    write_to_module({words[2], read_file("/dev/stdin")}, words[3], words[4]);
  } catch (const Failure& failure) {
    text = failure.what() + (failure.hint.empty() ? "" : "; " + failure.hint);
  }
  return ::dprintf(verdict.get(), "%s\n", text.c_str()) > 0 ? 0 : 1;
}

}  // namespace
}  // namespace convoy

int main(int argc, char** argv) {
  if (argc == 5 && std::string_view(argv[1]) == "write-module") {
    return convoy::write_module({argv, argv + argc});
  }
  if (argc == 2 && argv[1] == convoy::pg::hide_error_numbers_option) {
    convoy::pg::hide_error_numbers();
  }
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
  // workers to end a commit that is under way, or for a last checkpoint.
  std::signal(SIGTERM, SIG_IGN);
  try {
    convoy::serve_coordinator(convoy::read_bootstrap(), STDIN_FILENO);
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "convoy-worker: %s\n", error.what());
    return static_cast<int>(convoy::ExitCode::Failed);
  }
}
