#include "coordinator/sandbox/sandbox.h"

#include <fcntl.h>
#include <pwd.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>

#include "common/file.h"
#include "common/pg/connection.h"
#include "common/text.h"

namespace convoy::sandbox {
namespace {

namespace fs = std::filesystem;

// PostgreSQL will not run as root.
std::optional<process::Account> server_account() {
  if (::geteuid() != 0) return std::nullopt;
  for (const char* name : {"postgres", "nobody"}) {
    if (const passwd* user = ::getpwnam(name)) return process::Account{user->pw_uid, user->pw_gid};
  }
  throw Failure("as root, the sandbox needs the user postgres or nobody to run as");
}

std::vector<Setting> logon_parameters(const std::string& socket_folder, const char* user,
                                      const char* database) {
  return {{"host", socket_folder}, {"port", "5432"}, {"user", user}, {"dbname", database}};
}

// Keeps two commands from starting or removing the server at once.
File take_lock(const std::string& link) {
  File lock(link + ".lock", O_RDWR | O_CREAT);
  if (::flock(lock.fd(), LOCK_EX) != 0) throw file_failure(lock.path(), "lock");
  return lock;
}

}  // namespace

Sandbox::Sandbox(const state::Home& home) : link_(home.sandbox()), account_(server_account()) {
  // These would send libpq elsewhere, or change the session, whatever the parameters say.
  for (const char* name : {"PGSERVICE", "PGHOSTADDR", "PGOPTIONS", "PGREQUIREPEER",
                           "PGTARGETSESSIONATTRS", "PGCHANNELBINDING", "PGGSSENCMODE"}) {
    ::unsetenv(name);
  }
}

std::string Sandbox::program(const std::string& name) {
  // Debian keeps each version's programs off the PATH.
  int64_t newest = 0;
  std::error_code missing;
  for (const auto& entry : fs::directory_iterator("/usr/lib/postgresql", missing)) {
    if (fs::exists(entry.path() / "bin/initdb")) {
      newest = std::max(newest, parse_integer(entry.path().filename().string()).value_or(0));
    }
  }
  if (newest > 0) return "/usr/lib/postgresql/" + std::to_string(newest) + "/bin/" + name;
  const char* variable = std::getenv("PATH");
  for (std::string_view rest = variable == nullptr ? "" : variable; !rest.empty();) {
    const auto folder = rest.substr(0, rest.find(':'));
    rest.remove_prefix(std::min(folder.size() + 1, rest.size()));
    if (fs::exists(fs::path(folder) / "initdb")) return fs::absolute(fs::path(folder) / name);
  }
  throw Failure("the sandbox needs PostgreSQL's server programs, and initdb was not found",
                "run scripts/install-deps, or put initdb on the PATH");
}

std::string Sandbox::folder() const { return fs::weakly_canonical(link_); }

void Sandbox::hand_over(const std::string& path) const {
  if (account_ && ::chown(path.c_str(), account_->user, account_->group) != 0) {
    throw file_failure(path, "hand over");
  }
}

bool Sandbox::run(std::vector<std::string> arguments) const {
  const File output(link_ + ".log", O_WRONLY | O_CREAT | O_APPEND);
  arguments[0] = program(arguments[0]);
  return process::Process({.arguments = std::move(arguments),
                           .output = output.fd(),
                           .errors = output.fd(),
                           .account = account_})
      .succeeds();
}

bool Sandbox::is_running() const {
  return fs::exists(folder() + "/data/postmaster.pid") &&
         run({"pg_ctl", "status", "-D", folder() + "/data"});
}

// The fifth line of the server's own lock file.
std::string Sandbox::socket_folder() const {
  auto text = read_file(folder() + "/data/postmaster.pid");
  for (int line = 1; line < 5; ++line) text.erase(0, text.find('\n') + 1);
  return text.substr(0, text.find('\n'));
}

void Sandbox::create() {
  if (!fs::exists(link_)) {
    fs::remove(link_);
    if (account_) {
      const auto reachable = state::make_private_folder("/var/tmp/convoy-sandbox.");
      hand_over(reachable);
      fs::create_directory_symlink(reachable, link_);
    } else if (::mkdir(link_.c_str(), 0700) != 0) {
      throw file_failure(link_, "make the folder");
    }
  }
  // Under another name until it is whole.
  const auto fresh = folder() + "/new";
  fs::remove_all(fresh);
  if (!run({"initdb", "-D", fresh, "-U", "postgres", "-A", "trust", "-E", "UTF8",
            "--locale=C.UTF-8", "--no-sync"})) {
    throw Failure("the sandbox could not be made", "see " + link_ + ".log");
  }
  fs::rename(fresh, folder() + "/data");
}

std::vector<Setting> Sandbox::start() {
  const auto lock = take_lock(link_);
  if (!fs::exists(folder() + "/data")) create();
  if (!is_running()) {
    // The home's path may be too long for a socket.
    const auto sockets = state::make_private_folder("/tmp/convoy-socket.");
    hand_over(sockets);
    if (!run({"pg_ctl", "start", "-w", "-D", folder() + "/data", "-l", folder() + "/server.log",
              "-o", "-p 5432 -c listen_addresses= -k " + sockets})) {
      fs::remove(sockets);
      throw Failure("the sandbox could not be started", "see " + folder() + "/server.log");
    }
  }
  pg::Connection admin({logon_parameters(socket_folder(), "postgres", "postgres")});
  if (admin.run("SELECT FROM pg_roles WHERE rolname = 'convoy'").empty()) {
    admin.run("CREATE ROLE convoy LOGIN");
  }
  if (admin.run("SELECT FROM pg_database WHERE datname = 'convoy'").empty()) {
    admin.run("CREATE DATABASE convoy OWNER convoy");
  }
  return logon_parameters(socket_folder(), "convoy", "convoy");
}

bool Sandbox::stop() {
  const auto lock = take_lock(link_);
  if (!is_running()) return false;
  const auto sockets = socket_folder();
  if (!run({"pg_ctl", "stop", "-w", "-m", "fast", "-D", folder() + "/data"})) {
    throw Failure("the sandbox could not be stopped", "see " + link_ + ".log");
  }
  ::rmdir(sockets.c_str());
  return true;
}

bool Sandbox::remove() {
  stop();
  const auto lock = take_lock(link_);
  const bool existed = fs::remove_all(folder()) > 0;
  fs::remove(link_);
  return existed;
}

}  // namespace convoy::sandbox
