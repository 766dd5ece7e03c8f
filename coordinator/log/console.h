#pragma once

// Standard output and standard error. No password in a URI or a key=value string gets through.
// On a terminal, one line of progress may stand below the other lines.

#include <cstdint>
#include <string>

#include "common/file.h"
#include "common/hint.h"

namespace convoy::log {

struct ConsoleStyle {
  bool has_teradata_name = false;  // The command was run by Teradata's name for it.
  // The callers of those commands read standard output alone, but for BTEQ's.
  bool warns_on_standard_output = false;
  bool is_quiet = false;
  Audience audience = Audience::Script;
  // An operator of the command's own script, which messages name as the source of a query's rows.
  std::string query_operator;
};

// That of this process. Change it only before a job starts its threads.
ConsoleStyle& console_style();

bool on_terminal();
// What was done, on standard output. At once, since wrappers read the lines as they come.
void print(const std::string& line);
// An error, a warning or a notice, on standard error. --quiet does not hold it back.
void warn(const std::string& line);
// In place of the last one; empty to remove it. Does nothing unless on a terminal.
void show_progress(const std::string& text);

// Gives standard output to the caller, for rows or JSON. From then on, whatever else this process
// or its children print goes to standard error. Throws Failure.
Descriptor take_standard_output();
// Writes all the bytes to what that returned, unless the reader has gone. Throws Failure.
bool write_output(const Descriptor& output, std::string_view bytes);

// 1,234,567.
std::string with_commas(int64_t number);
// "1 row", "2,000 rows".
std::string counted(int64_t number, const std::string& noun);
// "0.4 s", "12:05" or "1:02:03".
std::string duration_text(double seconds);

}  // namespace convoy::log
