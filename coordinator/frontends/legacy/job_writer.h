#pragma once

#include "coordinator/frontends/legacy/convert.h"
#include "coordinator/frontends/legacy/task.h"

namespace convoy::legacy {

// Gathers the steps of the job script, in the order of the old script. `where` is for messages.
class JobWriter {
 public:
  // These hold for the steps that follow.
  Attributes logon_attributes;
  std::vector<std::string> forgiven_errors;
  bool drop_needs_table = false;

  bool is_ansi = false;
  std::string charset;
  std::map<std::string, std::string> variables;

  // One transaction.
  void add_sql(const std::vector<std::string>& statements, bool may_lack_table);
  void add_task(const Task& task, const Statement& where);
  void add_export(const std::string& query, const Attributes& reading, const Attributes& writing);
  void checkpoint_every(uint64_t seconds) {
    checkpoint_seconds_ = std::min(checkpoint_seconds_.value_or(seconds), seconds);
  }
  // Each has a session of its own.
  size_t finished_steps() const { return steps_; }
  bool has_steps() const { return steps_ > 0 || !groups_.empty(); }

  Conversion finish(std::string_view name);

 private:
  std::string operator_text(const std::string& name, const Attributes& attributes);
  std::string define_schema(const Input& input);
  void add_step(std::string_view kind, const std::vector<std::string>& lines);
  void end_sql();

  std::string definitions_;
  std::string body_;
  size_t schemas_ = 0;
  size_t steps_ = 0;
  std::optional<uint64_t> checkpoint_seconds_;
  // SQL that can share a step, and that step's operator.
  std::vector<std::string> groups_;
  std::string ddl_;
};

}  // namespace convoy::legacy
