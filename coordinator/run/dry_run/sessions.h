#pragma once

#include <list>
#include <set>

#include "coordinator/run/context/database.h"
#include "coordinator/run/context/job_control.h"

namespace convoy::run {

// Says why a step, or a group of statements, is left out of a dry run.
struct NoDryRun {
  std::string reason;
};

// The sessions of a dry run: one for each role and database, in a single transaction that never
// commits. So each step sees what the earlier ones did, and whatever ends the process undoes it
// all.
class DryRunSessions {
 public:
  DryRunSessions(std::optional<std::vector<Setting>> sandbox, JobControl& control)
      : sandbox_(std::move(sandbox)), control_(&control) {}

  // With the settings of this access in force.
  pg::Connection& open(const plan::Access& access);
  void begin_step();
  // Keeps its work for the later steps, or takes it back. Returns the sequences that it has
  // advanced for good.
  std::vector<std::string> end_step(bool keeps_work);

  // A rollback does not take back what a sequence has given out, unless the transaction has altered
  // the sequence first. This alters those that the SQL may draw from, as far as the role owns them.
  // Throws NoDryRun if the SQL may set a sequence.
  void shield_sequences(pg::Connection& session, std::string_view sql);

 private:
  struct Session {
    pg::Connection connection;
    std::string identity;
    std::vector<std::vector<Setting>> logons;  // That lead there.
    std::set<std::string> known_sequences;     // Shielded, or reported.
  };

  Session& log_on(const Logon& logon, const plan::Tenacity& tenacity);

  std::optional<std::vector<Setting>> sandbox_;
  JobControl* control_;
  std::list<Session> sessions_;
};

}  // namespace convoy::run
