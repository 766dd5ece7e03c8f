#pragma once

#include <set>

#include "coordinator/frontends/legacy/job_builder.h"

namespace convoy::bteq {

// IMPORT, REPEAT and USING. Calls throw Failure. The builder must outlive it.
class Imports {
 public:
  explicit Imports(const legacy::JobBuilder& job) : job_(&job) {}

  // False, with nothing taken, if the command is neither IMPORT nor REPEAT.
  bool take(legacy::Statement& command);
  // Records that the script has exported are read in the character set that they were written in.
  void note_export(const program::Export& output);
  // How often the next request is sent.
  void read_repeats(legacy::Statement& command);
  // With USING, it goes on in the file where the request before it stopped.
  program::Request read_request(legacy::Statement& statement);

 private:
  void read_import(legacy::Statement& command);

  const legacy::JobBuilder* job_;
  std::optional<legacy::Input> input_;
  std::set<std::string> record_exports_;
  bool is_own_export_ = false;
  uint64_t next_record_ = 1;
  uint64_t repeats_ = 1;
};

}  // namespace convoy::bteq
