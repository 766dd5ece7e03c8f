#include "coordinator/log/console.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <cstdio>
#include <mutex>
#include <utility>

#include "common/environment.h"
#include "common/text.h"
#include "coordinator/script/logon_text.h"

namespace convoy::log {
namespace {

constexpr std::string_view erase_line = "\r\x1B[K";

void put(FILE* stream, std::string_view bytes) {
  std::fwrite(bytes.data(), 1, bytes.size(), stream);
  std::fflush(stream);
}

void write(FILE* stream, const std::string& text, bool is_progress) {
  static std::mutex mutex;
  static bool shows_progress = false;
  const std::lock_guard lock(mutex);
  const std::string erasure(std::exchange(shows_progress, is_progress) ? erase_line : "");
  if (stream == stdout) return put(stdout, erasure + text);
  put(stdout, erasure);
  put(stream, text);
}

std::string as_shown(const std::string& line) {
  const auto& style = console_style();
  const auto text = script::mask_passwords(line) + '\n';
  return style.query_operator.empty() ? text : replace_all(text, style.query_operator, "query");
}

}  // namespace

ConsoleStyle& console_style() {
  static ConsoleStyle style;
  return style;
}

bool on_terminal() { return ::isatty(STDOUT_FILENO) != 0; }

void print(const std::string& line) {
  if (!console_style().is_quiet) write(stdout, as_shown(line), false);
}

void warn(const std::string& line) {
  write(console_style().warns_on_standard_output ? stdout : stderr, as_shown(line), false);
}

void show_progress(const std::string& text) {
  if (!on_terminal() || console_style().is_quiet || environment("TERM") == "dumb") return;
  // A line that wraps cannot be erased.
  winsize size{};
  ::ioctl(STDOUT_FILENO, TIOCGWINSZ, &size);
  const auto line = script::mask_passwords(text);
  write(stdout, std::string(first_characters(line, size.ws_col > 1 ? size.ws_col - 1 : 79)),
        !text.empty());
}

Descriptor take_standard_output() {
  std::fflush(stdout);
  Descriptor output(::fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 3));
  if (output.get() < 0) throw file_failure("standard output", "write");
  ::dup2(STDERR_FILENO, STDOUT_FILENO);
  return output;
}

bool write_output(const Descriptor& output, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = ::write(output.get(), bytes.data(), bytes.size());
    if (count < 0 && errno == EPIPE) return false;
    if (count < 0 && errno != EINTR) throw file_failure("standard output", "write");
    if (count > 0) bytes.remove_prefix(count);
  }
  return true;
}

std::string with_commas(int64_t number) { return fmt::format("{}", fmt::group_digits(number)); }

std::string counted(int64_t number, const std::string& noun) {
  return fmt::format("{} {}{}", with_commas(number), noun, number == 1 ? "" : "s");
}

std::string duration_text(double seconds) {
  if (seconds < 60) {
    return fmt::format("{:.{}f} s", seconds, seconds < 1 ? 2 : seconds < 10 ? 1 : 0);
  }
  const auto whole = static_cast<int64_t>(seconds);
  return whole < 3600 ? fmt::format("{}:{:02}", whole / 60, whole % 60)
                      : fmt::format("{}:{:02}:{:02}", whole / 3600, whole / 60 % 60, whole % 60);
}

}  // namespace convoy::log
