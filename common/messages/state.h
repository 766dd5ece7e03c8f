#pragma once

// The stored state of an unfinished job. It holds hashes of the script's text and never the text,
// which may hold secrets. Members correspond by position to the fields of proto/state.capnp.

#include <algorithm>

#include "common/messages/errand.h"
#include "common/messages/split.h"

namespace convoy {

constexpr uint32_t state_format = 1;

// A part of a step that decides what its rows become.
struct Fingerprint {
  std::string part;  // As a message names it.
  uint64_t hash = 0;

  bool operator==(const Fingerprint&) const = default;
};

// An unlogged table that a finished step has filled, which a crash of the server would empty.
struct UnloggedTarget {
  std::string table;
  std::string crash_mark;  // Something that the server changes when it recovers from a crash.
};

struct SourceResult {
  Counts counts;
  uint64_t inputs = 0;
};

// What a data step has made of one target.
struct TargetResult {
  Counts counts;
  std::vector<TallyLabel> tallies;
  std::vector<Output> outputs;
  std::vector<std::string> scratch_tables;  // To drop once the step is done.
  std::vector<std::string> error_tables;    // The same, if they are empty.
  std::vector<std::string> kept_tables;     // To empty instead.
};

// Begun when the input ends, and completed when the step does.
struct StepResult {
  std::vector<SourceResult> sources;
  std::vector<TargetResult> targets;
  std::vector<FileStamp> error_files;  // As the step left them.
  bool is_publishing = false;          // All is committed; only the outputs still lack their names.
};

enum class Fate : uint16_t { Load, Skip, SetAside };

// A file that has been moved out of its sender's way, to be loaded and archived.
struct Claim {
  uint32_t source = 0;
  std::string host;  // Empty unless the files are local to each.
  std::string path;  // Under which it arrived.
  FileStamp claimed;
  Digest content;
  Fate fate = Fate::Load;
  std::string reason;  // For setting it aside.
};

// A step that archives its files loads them in passes, each of which commits as a whole.
struct Passes {
  std::vector<Claim> claims;           // Of the current pass, in input order.
  bool is_committed = false;           // Its counts are then among those below.
  std::vector<FileStamp> error_files;  // As they were before it.
  std::vector<SourceResult> sources;
  std::vector<Counts> targets;
  uint64_t troubles = 0;  // Files that were set aside, have changed or could not be archived.

  bool has_loaded() const {
    return std::ranges::any_of(sources, [](const auto& source) { return source.inputs > 0; });
  }
};

enum class StepStatus : uint16_t { Started, Done, GivenUp };

struct StepState {
  std::string name;
  StepStatus status = StepStatus::Started;
  uint8_t exit_code = 0;
  // For a DDL step: of the database, then of each group up to the last that may have committed.
  std::vector<Fingerprint> fingerprints;
  std::vector<FileStamp> inputs;
  // Set before a commit that changes the target, so that a lost ledger is noticed.
  bool may_have_committed = false;
  Counts counts;                            // Of all its tables, at the last checkpoint.
  std::vector<std::string> scratch_tables;  // To drop once the step is done.
  std::vector<std::string> error_tables;    // The same, if they are empty.
  FileStamp error_file;                     // Moved into `result` when the state is read.
  uint32_t groups_done = 0;
  UnloggedTarget unlogged;
  bool lacks_target = false;  // It failed because its table does not exist.
  StepResult result;
  std::vector<std::string> staging_folders;  // Of its output files. They go with the run.
  Passes passes;
};

// Hashes of its path, and of its text less any secrets.
struct ScriptMark {
  uint64_t path = 0;
  uint64_t text = 0;
};

struct JobState {
  uint32_t format = state_format;
  std::string name;
  uint64_t run = 0;
  std::string first_job_id;  // The value of $JOBID for the whole run.
  std::vector<StepState> steps;
  ScriptMark script;
  std::string mended_key;  // What an unnamed job's key would be, were it not resuming this run.
};

}  // namespace convoy
