#pragma once

// The bad rows of loads that have no error tables, in a file beside the job's log. docs/formats.md
// describes it.

#include <functional>

#include "common/file.h"
#include "common/messages/state.h"

namespace convoy::log {

constexpr std::string_view rejects_ending = ".rejects";

// Adds to the file. `table` is quoted and qualified. A row that is added twice is read once.
class RejectsWriter {
 public:
  RejectsWriter(const std::string& path, std::string database, std::string table);

  void write(const std::vector<KeptReject>& rejects);
  void sync() const;

 private:
  File file_;
  std::string database_;
  std::string table_;
};

bool has_kept_rejects(const std::string& path, const std::string& database,
                      const std::string& table);
// Those that the files have of one table, in order of input file and line. Throws Failure.
void read_kept_rejects(const std::vector<std::string>& paths, const std::string& database,
                       const std::string& table,
                       const std::function<void(const KeptReject&)>& take);

}  // namespace convoy::log
