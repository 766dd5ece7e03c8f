#include "coordinator/log/console.h"

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <cstdio>
#include <mutex>
#include <utility>

#include "common/environment.h"
#include "common/text.h"

namespace convoy::log {
namespace {

constexpr std::string_view erase_line = "\r\x1B[K";

void write(const std::string& text, bool is_progress) {
  static std::mutex mutex;
  static bool shows_progress = false;
  const std::lock_guard lock(mutex);
  const auto bytes =
      std::string(std::exchange(shows_progress, is_progress) ? erase_line : "") + text;
  std::fwrite(bytes.data(), 1, bytes.size(), stdout);
  std::fflush(stdout);
}

}  // namespace

bool on_terminal() { return ::isatty(STDOUT_FILENO) != 0; }

void print(const std::string& line) { write(line + '\n', false); }

void show_progress(const std::string& text) {
  if (!on_terminal() || environment("TERM") == "dumb") return;
  // A line that wraps cannot be erased.
  winsize size{};
  ::ioctl(STDOUT_FILENO, TIOCGWINSZ, &size);
  write(std::string(first_characters(text, size.ws_col > 1 ? size.ws_col - 1 : 79)), !text.empty());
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
