#pragma once

#include <deque>
#include <set>

#include "coordinator/frontends/legacy/script.h"
#include "coordinator/frontends/legacy/task.h"
#include "coordinator/program/instruction.h"

namespace convoy::legacy {

// Makes the steps of a script, each as a job of its own, and queues instructions in the script's
// order. The script must outlive it.
class JobBuilder {
 public:
  explicit JobBuilder(const Script& script);

  // These hold for the steps that follow.
  script::Reference session;  // The logon, and the attributes of every operator that logs on.
  std::set<std::string> forgiven_errors;
  std::string charset;
  bool is_ansi = false;

  // What follows LOGON: [tdpid/]user[,password[,'account']]. Returns it as a log may show it.
  std::string read_logon(Statement& statement);
  void checkpoint_every(uint64_t seconds);

  // One transaction. It shares a step with the SQL around it if it can.
  void add_sql(std::vector<script::Text> statements, bool may_lack_table);
  void add_task(const Task& task, const Statement& where, bool adds_to_totals = false);
  void add_export(script::Reference exporter, script::Reference writer);
  void add_command(script::Text line);
  // It is a step, so that a job that is resumed does not add the line again.
  void add_line_to_file(const script::Text& line, const std::string& path);
  void add(program::Instruction instruction);
  // Later SQL has another step, and so another session.
  void end_sql();
  std::optional<program::Instruction> take();

  size_t finished_steps() const { return steps_; }
  bool has_open_sql() const { return sql_.has_value(); }
  bool has_steps() const { return steps_ > 0 || has_open_sql(); }

  // These two are not queued.
  program::JobPtr job_for(const Task& task, const Statement& where) const;
  program::JobPtr logon_job(const Statement& where) const;

 private:
  script::Reference with_session(script::Reference user) const;
  script::Reference ddl_operator(const script::Location& location) const;
  void add_shell_step(script::Text line, bool ignores_errors);
  script::Step step_for(const Task& task, const Statement& where) const;
  program::JobPtr job_of(std::string_view kind, script::Step step) const;
  void add_step(std::string_view kind, script::Step step, bool adds_to_totals = false);

  const Script* script_;
  size_t steps_ = 0;
  std::optional<Seconds> checkpoint_interval_;
  std::optional<script::Clause> sql_;
  std::deque<program::Instruction> queue_;
};

}  // namespace convoy::legacy
