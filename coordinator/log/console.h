#pragma once

// Standard output. On a terminal, one line of progress may stand below the others.

#include <cstdint>
#include <string>

namespace convoy::log {

bool on_terminal();
// At once, since wrappers read the lines as they come.
void print(const std::string& line);
// In place of the last one; empty to remove it. Does nothing unless on a terminal.
void show_progress(const std::string& text);

// 1,234,567.
std::string with_commas(int64_t number);
// "1 row", "2,000 rows".
std::string counted(int64_t number, const std::string& noun);
// "0.4 s", "12:05" or "1:02:03".
std::string duration_text(double seconds);

}  // namespace convoy::log
