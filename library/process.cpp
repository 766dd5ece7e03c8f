#include "library/process.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <system_error>

#include "library/include/convoy/convoy.h"

namespace convoy::api {
namespace {

constexpr int first_free_fd = 16;

pid_t spawn(std::vector<std::string> words, const std::vector<int>& files) {
  posix_spawn_file_actions_t actions;
  ::posix_spawn_file_actions_init(&actions);
  const std::unique_ptr<posix_spawn_file_actions_t, int (*)(posix_spawn_file_actions_t*)>
      frees_actions(&actions, ::posix_spawn_file_actions_destroy);
  const Descriptor nothing(checked(::open("/dev/null", O_RDWR | O_CLOEXEC), "open /dev/null"));
  // Out of the way of the numbers that they are to have.
  std::vector<Descriptor> copies;
  for (const int file : files) {
    copies.emplace_back(
        checked(::fcntl(file < 0 ? nothing.get() : file, F_DUPFD_CLOEXEC, first_free_fd),
                "copy a descriptor"));
    ::posix_spawn_file_actions_adddup2(&actions, copies.back().get(),
                                       static_cast<int>(copies.size()) - 1);
  }
  ::posix_spawn_file_actions_addclosefrom_np(&actions, static_cast<int>(files.size()));
  // The program's own signals, mask and handlers are no business of the job's.
  posix_spawnattr_t attributes;
  ::posix_spawnattr_init(&attributes);
  sigset_t signals;
  ::sigemptyset(&signals);
  ::posix_spawnattr_setsigmask(&attributes, &signals);
  ::sigfillset(&signals);
  ::posix_spawnattr_setsigdefault(&attributes, &signals);
  ::posix_spawnattr_setflags(&attributes,
                             POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSID);
  std::vector<char*> arguments;
  for (auto& word : words) arguments.push_back(word.data());
  arguments.push_back(nullptr);
  pid_t pid = 0;
  errno = ::posix_spawnp(&pid, arguments[0], &actions, &attributes, arguments.data(), environ);
  checked(-errno, ("run " + words[0]).c_str());
  return pid;
}

}  // namespace

int checked(int result, const char* verb) {
  if (result < 0) {
    throw Error(std::string("cannot ") + verb + ": " + std::generic_category().message(errno),
                {static_cast<int>(ExitCode::Failed)});
  }
  return result;
}

std::pair<Descriptor, Descriptor> make_pipe() {
  std::array<int, 2> ends{};
  checked(::pipe2(ends.data(), O_CLOEXEC), "make a pipe");
  return {Descriptor(ends[0]), Descriptor(ends[1])};
}

std::pair<Descriptor, Descriptor> make_socket_pair() {
  std::array<int, 2> ends{};
  checked(::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()), "make a socket");
  return {Descriptor(ends[0]), Descriptor(ends[1])};
}

Process::Process(std::vector<std::string> words, std::vector<int> files) {
  auto [far_end, lifeline] = make_pipe();
  lifeline_ = std::move(lifeline);
  files.push_back(far_end.get());
  const pid_t pid = spawn(std::move(words), files);
  // When this program dies, the system closes its end, and so interrupts the child.
  ::fcntl(far_end.get(), F_SETOWN, pid);
  ::fcntl(far_end.get(), F_SETSIG, SIGINT);
  ::fcntl(far_end.get(), F_SETFL, O_ASYNC);
  handle_ =
      Descriptor(checked(static_cast<int>(::syscall(SYS_pidfd_open, pid, 0)), "watch a process"));
}

Process::~Process() {
  interrupt();
  wait();
}

void Process::interrupt() const {
  ::syscall(SYS_pidfd_send_signal, handle_.get(), SIGINT, nullptr, 0);
}

std::optional<int> Process::wait() const {
  siginfo_t info{};
  while (::waitid(P_PIDFD, handle_.get(), &info, WEXITED) != 0 && errno == EINTR) {
  }
  return info.si_code == CLD_EXITED ? std::optional(info.si_status) : std::nullopt;
}

}  // namespace convoy::api
