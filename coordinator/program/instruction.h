#pragma once

// What every front end turns its script into.

#include <functional>
#include <memory>
#include <variant>

#include "coordinator/program/session_options.h"
#include "coordinator/program/status.h"
#include "coordinator/script/syntax.h"

namespace convoy::program {

using JobPtr = std::shared_ptr<const script::Job>;

// The interpreter itself carries these out. Conditions and codes may name status values.

struct If {
  script::Expression condition;
};
// An ELSEIF if it has a condition.
struct Else {
  std::optional<script::Expression> condition;
};
struct EndIf {};
// Forward only.
struct GoTo {
  std::string label;
};
struct Label {
  std::string name;
};
struct Quit {
  std::optional<script::Expression> code;  // By default the highest return code so far.
  bool may_lower_code = true;
};
// Has no effect, but may be echoed.
struct Pass {};

// The rest is for a Runtime.

struct Notice {
  std::function<std::string(const Status&)> text;
};

// A transfer, statement groups or OS commands, which the journal records so that they run once.
struct RunStep {
  std::string name;
  JobPtr job;  // With just this step. Null if the step is one of a job script's.
  bool goes_on_after_sql_error = false;
  bool adds_to_totals = false;  // Those of the step before, in the same BEGIN and END.
  bool keeps_error_code = false;
};

// The instructions from here on are BTEQ's. They share one session, and leave nothing in a journal.

struct LogOn {
  JobPtr job;  // A DDL step with no SQL, whose logon and settings count.
};
struct LogOff {};

// The records that a request with USING takes its values from.
struct Import {
  JobPtr job;  // One step that applies the request to just those records.
  bool is_one_record = false;
};

struct Request {
  script::Text sql;  // One or more statements, without any USING.
  std::optional<Import> import;
  uint64_t repeats = 1;  // If it has no import.
};

struct SetQueryBand {
  std::string text;
};
struct Configure {
  std::function<void(SessionOptions&)> change;
};
// With no path, answers go to the console again.
struct Export {
  std::string path;
  report::Mode mode = report::Mode::Report;
  std::optional<uint64_t> most_rows;
};
struct Shell {
  std::string command;
};
struct Sleep {
  Seconds length;
};
// A mistake that BTEQ reports and survives.
struct Complain {
  std::string problem;
};

struct Instruction {
  std::variant<Pass, If, Else, EndIf, GoTo, Label, Quit, Notice, RunStep, LogOn, LogOff, Request,
               SetQueryBand, Configure, Export, Shell, Sleep, Complain>
      action;
  script::Location location;
  std::string echo;  // As the user wrote it, less any secret.

  template <class Action>
  const Action* as() const {
    return std::get_if<Action>(&action);
  }
};

}  // namespace convoy::program
