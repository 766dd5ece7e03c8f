#pragma once

// All that goes into the scheduler, and all that comes out.

#include <variant>
#include <vector>

#include "common/messages/control.h"
#include "coordinator/schedule/restarts.h"

namespace convoy::schedule {

using WorkerId = uint32_t;

struct Settings {
  std::vector<std::string> files;
  uint32_t first_file = 0;  // The number of the first; lower ones are paused jobs' files.
  uint64_t skip_rows = 0;
  bool skip_in_every_file = false;

  uint32_t workers = 1;
  uint32_t sessions = 1;  // On the first workers.
  uint32_t min_sessions = 1;
  Path path = Path::Direct;
  bool keyed = false;
  bool stops_before_application = false;
  Limits limits;

  Milliseconds checkpoint_interval{0};
  Restarts restarts;
  uint64_t first_attempt = 1;
};

// A split that the ledger holds.
struct Recorded {
  Split split;
  Path path = Path::Direct;
  Counts counts;
};

struct Tick {
  Milliseconds now;
};
struct WorkerUp {
  WorkerId worker;
};
struct WorkerLost {
  WorkerId worker;
  std::string reason;
};
struct Reported {
  WorkerId worker;
  uint64_t attempt;
  Report::Body body;
};
// Answers Prepare: no earlier session can commit any more, and this is what they did commit.
struct Prepared {
  std::vector<Recorded> recorded;
  Counts inherited;  // Staged by paused jobs.
};
// A Fault is the coordinator's own: a failed Prepare, a lost connection, sessions seen to wait
// for each other.
using Event = std::variant<Tick, WorkerUp, WorkerLost, Reported, Prepared, Fault, Command>;

// Answered by WorkerUp or WorkerLost, also if the worker is running already.
struct Launch {
  WorkerId worker;
};
// Ends all sessions of earlier attempts, and only then reads the ledger.
struct Prepare {
  Path path;
  bool discards_staged;
};
// The plan of a Begin has nothing but its path; the sender fills in the rest.
struct Send {
  WorkerId worker;
  uint64_t attempt;
  Order::Body body;
};
// Must be on disk before any later action is carried out.
struct Store {
  bool may_have_committed;
  Counts committed;
  bool was_asked_for = false;  // By a command.
};
struct Announce {
  enum class Kind : uint8_t { File, Application, Checkpoint, Notice };
  Kind kind;
  std::string text;
  WorkerId worker = 0;
};
// The commands given so far have taken effect.
struct Answer {};
struct Finish {
  enum class Reason : uint8_t {
    Done,
    LimitReached,
    InputChanged,
    Failed,
    OutOfRestarts,
    Terminated,
    Killed
  };
  Reason reason = Reason::Done;
  std::string message;
  std::string hint;
  Counts counts;  // Committed or not.
  std::vector<Sample> samples;
};
using Action = std::variant<Launch, Prepare, Send, Store, Announce, Answer, Finish>;
using Actions = std::vector<Action>;

}  // namespace convoy::schedule
