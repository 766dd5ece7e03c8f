#pragma once

// The stored state of an unfinished job. It holds hashes of the script's text and never the text,
// which may hold secrets. Members correspond by position to the fields of proto/state.capnp.

#include <algorithm>

#include "common/messages/file_operation.h"
#include "common/messages/split.h"

namespace convoy {

constexpr uint32_t state_format = 2;

// Keeps the place of a field that is no longer written or read.
struct Retired {};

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

// Tells whether an input has the same bytes at the same place as a split had.
struct SplitMark {
  uint32_t file = 0;
  uint64_t byte_offset = 0;
  uint64_t bytes = 0;
  uint64_t hash = 0;
};

// From the server's statistics. Negative if they were not asked for.
struct RowChanges {
  int64_t updated = -1;
  int64_t deleted = -1;
};

// A data step's target that is a table, or Update's several.
struct TableState {
  uint32_t target = 0;
  bool is_with_journal = false;  // In the same database.
  std::vector<uint32_t> oids;
  std::string ledger;  // These three as in OwnTables.
  std::string work;
  uint32_t ledger_object = 0;
  RowChanges changes;          // When the step began.
  std::vector<uint32_t> xids;  // Those of its ledger, once the input has been loaded.
  std::string name;            // Of the first table, to know it by if it is made anew.
  uint32_t catalog_xid = 0;    // The xmin of its row in pg_class, when the step began.
};

enum class StepStatus : uint16_t { Started, Done, GivenUp };

// The columns that are read from a file with typed rows. Its splits are hashed with just these.
struct ColumnChoice {
  std::vector<std::string> keys;
};

struct StepState {
  std::string name;
  StepStatus status = StepStatus::Started;
  uint8_t exit_code = 0;
  // For a DDL step: of the database, then of each group up to the last that may have committed.
  std::vector<Fingerprint> fingerprints;
  std::vector<FileStamp> inputs;
  // Set before a commit that changes the target, so that a lost ledger is noticed.
  bool may_have_committed = false;
  Counts counts;  // Of all its tables, at the last checkpoint.
  // Only in format 1: the table that exists if the DDL group in doubt has committed.
  std::vector<std::string> scratch_tables;
  Retired retired8;
  Retired retired9;
  uint32_t groups_done = 0;
  UnloggedTarget unlogged;
  bool lacks_target = false;  // It failed because its table does not exist.
  StepResult result;
  std::vector<std::string> staging_folders;  // Of its output files. They go with the run.
  Passes passes;
  uint64_t transaction = 0;  // Of the DDL group that may have committed; 0 if it ran outside one.
  std::vector<TableState> tables;
  std::vector<SplitMark> splits;  // All of its input, once that has been loaded.
  uint64_t watched = 0;           // A hash of where it takes files to archive; 0 if it takes none.
  uint64_t file_names = 0;        // A hash of what the script calls its input files.
  // The error of its last statement group, or the exit code of its last command.
  int32_t last_code = 0;
  std::vector<ColumnChoice> column_choices;  // Of each source.

  // Whether doing the step afresh could do something a second time.
  bool has_effects() const {
    return status == StepStatus::Done || may_have_committed || groups_done > 0 ||
           result.is_publishing || !passes.targets.empty();
  }
  bool is_half_done() const { return status != StepStatus::Done && may_have_committed; }
  // Staged rows count too.
  bool has_progress() const { return has_effects() || counts.read > 0; }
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
  std::string fixed_key;    // What an unnamed job's key would be, were it not resuming this run.
  std::string key;          // Of the job that has run it last.
  std::string first_key;    // Of the job that began it, after which claimed files are kept.
  std::string ledger_mark;  // In the names of the ledgers that are not a table's only one.
  uint64_t owner = 0;       // Drawn anew when another job takes the run over.
  uint64_t version = 0;     // How often it has been written to the database.
  std::string server;       // That database, as the job spelt it.
  std::string role;
  uint64_t signature = 0;  // A hash of what the job does; 0 if only its name is to resume it.
  bool is_over = false;    // No job resumes it; it is kept for what its steps have loaded.
  std::string folder;      // The job's working folder.
  // Another run of the job, or a load of its tables, has come since. What its finished steps have
  // prepared may no longer hold.
  bool is_superseded = false;
  int64_t began = 0;  // In Unix time. A utility's &SYSDATE has this value for the whole run.

  bool has_effects() const { return std::ranges::any_of(steps, &StepState::has_effects); }
  bool has_progress() const { return std::ranges::any_of(steps, &StepState::has_progress); }
};

// A bad row of a load that has no error tables.
struct KeptReject {
  std::string file;
  uint64_t line = 0;
  std::string field;
  std::string message;
  std::string record;
};

// One of those that follow each other in a ledger that is a large object. It is a split's entry if
// it has a size or is an application, and otherwise holds bad records of the split.
struct LedgerRecord {
  SplitMark split;
  std::string path;
  uint64_t first_line = 0;
  bool is_direct = false;
  Counts counts;
  std::vector<uint32_t> xids;
  std::string error_records;
  std::vector<KeptReject> rejects;
};

}  // namespace convoy
