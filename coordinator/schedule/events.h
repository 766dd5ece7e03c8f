#pragma once

// All that goes into the scheduler, and all that comes out.

#include <algorithm>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <variant>
#include <vector>

#include "common/messages/control.h"
#include "coordinator/schedule/logon_wait.h"
#include "coordinator/schedule/restarts.h"
#include "coordinator/schedule/throttle.h"

namespace convoy::schedule {

using WorkerId = uint32_t;
using HostId = uint32_t;
constexpr HostId here = 0;  // The coordinator's own machine.

// A file's name in messages and stored state. The host's is empty unless the file is its own.
inline std::string on_host(const std::string& host, const std::string& path) {
  return host.empty() ? path : host + ':' + path;
}

// A file, a pipe or a part of a query.
struct Input {
  std::string name;
  uint32_t source = 0;
  std::string origin;  // As in Scan.
  std::optional<uint64_t> skip_rows =
      0;  // Nothing: those that the input before it was too short for.
  uint32_t scanners = std::numeric_limits<uint32_t>::max();  // Only the first workers may open it.
  std::optional<HostId> host;  // If no other can read it. Each host's skip rows of their own.
  std::string location;        // These two as in Scan.
  uint64_t size = unlimited;
  bool is_passed_over = false;  // It keeps its number, and is not read.
  FilePart part;                // These two as in Scan.
  int64_t stamp = 0;
};

struct TargetSettings {
  SinkTraits sink = traits_of(TargetKind::Inserts);
  bool keyed = false;
  bool stops_before_application = false;
  Limits limits;
  uint64_t error_percent = 0;
  // The fewest staged rows that are worth a session of their own.
  uint64_t rows_per_partition = unlimited;

  // Whether so large a share of the rows is bad that the step is not worth finishing.
  bool is_hopeless(const Counts& counts, bool input_has_ended) const {
    return error_percent > 0 && counts.bad() >= (input_has_ended ? 2 : 10'000) &&
           static_cast<uint64_t>(counts.bad()) * 100 >= error_percent * counts.read;
  }
};

// The account of a step so far.
struct Progress {
  std::vector<Counts> sources;  // Their records: read, malformed and logged.
  std::vector<Counts> targets;
  uint64_t bytes = 0;  // Of the input, decompressed.
};

struct Settings {
  std::vector<Input> inputs;
  uint32_t first_file = 0;  // The number of the first; lower ones are paused jobs' files.
  std::vector<uint64_t> malformed_limits{unlimited};  // One for each source.
  // Whether a second reading finds the same splits. If not, a single commit must complete the
  // targets, and an attempt that does not get there leaves nothing of use.
  bool is_repeatable = true;
  std::vector<TargetSettings> targets{TargetSettings()};
  std::vector<uint32_t> order{0};  // Of all targets, parents first.
  uint32_t workers = 1;
  uint32_t sessions = 1;  // On the first workers.
  uint32_t min_sessions = 1;
  uint32_t most_sessions = 1;
  Path path = Path::Direct;
  Milliseconds checkpoint_interval{0};
  Rate rate;              // If a target is a Stream.
  bool has_pipe = false;  // So the next split may be long in coming.
  Restarts restarts;
  LogonWait logon_wait;
  uint64_t first_attempt = 1;
  std::vector<std::string> hosts{""};  // Their names.
  bool keeps_to_hosts = false;         // Batches cross over only if they must.
  // Whether files are to be archived, so that none may be committed in part.
  bool is_pass = false;
  // The bad rows of these have no place to go, and count as damage to their file.
  std::set<uint32_t> strict_sources;
  std::set<uint32_t> strict_targets;
  bool is_one_session = false;  // A target's ledger or work table can take no more.

  const Input& input(uint32_t file) const { return inputs.at(file - first_file); }
  bool reaches_a_limit(const Progress& total) const;
  bool has_checkpoints() const { return is_repeatable && !is_pass; }

  // Rows that cannot be read again need to be committed at once.
  bool needs_one_session() const {
    return is_one_session || any(&SinkTraits::needs_order) ||
           (!is_repeatable && path == Path::Direct);
  }
  bool any(bool SinkTraits::*trait) const {
    return std::ranges::any_of(targets, [&](const auto& target) { return target.sink.*trait; });
  }
  bool streams() const { return any(&SinkTraits::applies_at_each_commit); }
  bool has_files() const {
    return std::ranges::any_of(targets,
                               [](const auto& target) { return !target.sink.is_database; });
  }
};

// A split that a target's ledger holds. It is small, since there may be millions.
struct Recorded {
  SplitId id;
  uint64_t bytes = 0;
  uint64_t first_line = 1;
  uint64_t hash = 0;
  std::shared_ptr<const std::string> file;  // Its name when it was read.
  int64_t read = 0;                         // These three as in Counts.
  int64_t malformed = 0;
  int64_t logged = 0;
  uint32_t target = 0;
  Path path = Path::Direct;

  static Recorded of(const Split& split, Path path, const Counts& counts,
                     std::shared_ptr<const std::string> file) {
    return {split.id,    split.bytes,      split.first_line, split.hash, std::move(file),
            counts.read, counts.malformed, counts.logged,    0,          path};
  }
};

struct Tick {
  Milliseconds now;
};
struct WorkerUp {
  WorkerId worker;
  HostId host = here;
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
  std::map<uint32_t, Counts>
      counts;  // By target: of those splits, and of what paused jobs have staged.
  bool needs_staging = false;
  bool is_complete = false;  // So the input need not be read.
};
// A signal, or Kill. The step rolls back, and is over by `commit_by` at the latest.
struct Halt {
  Milliseconds commit_by;  // For a commit that has begun.
  // A step with a checkpoint interval may begin a last commit until then.
  std::optional<Milliseconds> checkpoint_by;
};
// A Fault is the coordinator's own: a failed Prepare, a lost connection, sessions seen to wait
// for each other.
using Event =
    std::variant<Tick, WorkerUp, WorkerLost, Reported, Prepared, Fault, Command, Halt, Rate>;

// Answered by WorkerUp or WorkerLost, also if the worker is running already.
struct Launch {
  WorkerId worker;
};
// Ends all sessions of earlier attempts, and only then reads the ledger.
struct Prepare {
  Path path;
  bool discards_staged;
};
// Closes the coordinator's sessions until the next Prepare, so that a job that competes for the
// server's connections can have them.
struct LetGo {
  std::string refusal;
};
// The sender fills in the plan of a Begin.
struct Send {
  WorkerId worker;
  uint64_t attempt;
  Order::Body body;
};
// Must be on disk before any later action is carried out.
struct Store {
  bool may_have_committed;
  Progress committed;
  bool was_asked_for = false;  // By a command.
  bool precedes_commit = false;
};
// To be kept with the next Store: a later attempt may find the tables complete, and read nothing.
struct EndOfInput {
  Progress total;
  FilesFinished finished_files;
};

struct Announce {
  enum class Kind : uint8_t { Input, Application, Checkpoint, Notice };
  Kind kind;
  std::string text;
  WorkerId worker = 0;
  uint32_t source = 0;
};
// The file is damaged, and none of its rows will be committed. To be kept with the next Store.
struct PassOver {
  uint32_t input;
  std::string reason;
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
    HostLost,
    Terminated,
    Killed
  };
  Reason reason = Reason::Done;
  std::string message;
  std::string hint;
  Progress total;                            // Committed or not.
  std::vector<std::vector<Sample>> samples;  // Of each target.
};
using Action = std::variant<Launch, Prepare, LetGo, Send, Store, EndOfInput, Announce, PassOver,
                            Answer, Finish>;
using Actions = std::vector<Action>;

}  // namespace convoy::schedule
