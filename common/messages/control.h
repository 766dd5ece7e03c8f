#pragma once

// The control link: orders from the coordinator, reports from a worker. Members correspond by
// position to the fields of proto/control.capnp.

#include <variant>

#include "common/messages/batch.h"
#include "common/messages/endpoint.h"
#include "common/messages/file_operation.h"

namespace convoy {

constexpr uint32_t protocol_version = 8;

// The first and only message on a worker's standard input. The worker exits when that closes.
struct Bootstrap {
  uint32_t protocol = protocol_version;
  std::string name;
  std::string working_folder;  // Empty if the worker is the coordinator's child.
  std::string socket_folder;   // Private to the job. Empty if its links are TCP.
  Endpoint coordinator;
  KeyPair keys;  // Those of all the job's workers.
  // For the worker's own sockets. Any address stands for the one that reaches the coordinator.
  Listening listening;
};
// What every version can read of a Bootstrap.
struct Greeting {
  uint32_t protocol = 0;
};

// Starts an attempt, and ends the one before it.
struct Begin {
  StepPlan plan;
  Path path = Path::Direct;  // Of all Load, Inserter and Update targets.
  bool consumes = false;
};
struct Stretch {
  uint64_t byte_offset = 0;
  uint64_t bytes = 0;
};
// Some row groups of a file, which one worker decodes while others decode the rest.
struct FilePart {
  uint64_t first_group = 0;
  uint64_t end_group = unlimited;
  uint64_t rows_before = 0;
  uint64_t version = 0;  // A hash that shows that all parts are of one file. 0 for a whole file.
};
// Opens a file and cuts its first split.
struct Scan {
  uint32_t file = 0;
  std::string path;
  uint64_t skip_records = 0;
  // The ledger's splits. They are cut as they were, though the record after one may have changed.
  std::vector<Stretch> recorded;
  uint32_t source = 0;
  // Where the bytes come from if not from `path`: the text of a query, or the spool of a pipe. A
  // spool grows until its owner takes away its write permission.
  std::string origin;
  uint64_t most_records = unlimited;  // In the first split.
  std::string location;               // Where the file is now, if it has been claimed.
  uint32_t host_bytes =
      0;  // So many at the start of `path` name its host, and are no part of it there.
  uint64_t size = unlimited;  // If it must be the one that the coordinator saw.
  FilePart part;
  int64_t stamp = 0;  // FileStamp::modified_ns of a remote file, as the coordinator saw it.
};
// Cuts the next split of the open file.
struct Cut {
  uint64_t most_records = unlimited;
};
struct Deal {
  Split split;
  Endpoint consumer;
  uint64_t number = 0;  // From 0. A consumer takes its splits in this order, however they arrive.
  std::vector<uint32_t> targets;  // Those that lack the split.
};
// Frees a held split that will not be dealt.
struct Discard {
  SplitId split;
};
// Finishes the output files, and reports them.
struct FinishFiles {};

struct Commit {};
// Moves the staged rows into the target.
struct Apply {
  Counts so_far;
  uint32_t target = 0;
  Partition partition;
};
// Ends the attempt, and rolls back what is not committed.
struct End {};

struct Order {
  using Body = std::variant<Ping, Begin, Scan, Cut, Deal, Discard, Commit, Apply, End, FinishFiles,
                            FileOperation>;
  uint64_t sequence = 0;
  uint64_t attempt = 0;
  Body body;
};

enum class FaultKind : uint16_t {
  Fatal,
  Transient,  // Another attempt may well succeed.
  Deadlock,
  Collision,    // Rows met on the direct path that only the staged path can put in order.
  NoSession,    // The logon failed, so nothing was written.
  NoHost,       // All of the cluster's are given up.
  Unreachable,  // A producer cannot reach its consumer.
  ServerBusy,   // A logon was refused because the server is full or starting.
};
struct Fault {
  FaultKind kind = FaultKind::Fatal;
  std::string message;
  std::string hint;
  bool may_be_the_hosts = false;  // A logon has failed in a way that need not from another host.
};
// A claimed file cannot be read on. From a scanner it answers Scan or Cut.
struct Damaged {
  uint32_t file = 0;
  std::string message;
  bool ends_attempt = false;  // A split of it that was dealt will never be written.
};
struct Opened {
  Endpoint endpoint;
};
// Answers Scan and Cut. The split has no bytes if the file had no more records.
struct Scanned {
  Split split;
  bool ends_file = false;
  uint64_t skip_left = 0;
};
// Where a consumer's time has gone, in seconds.
struct Timing {
  double waiting = 0;  // For a batch.
  double writing = 0;
  double on_wire = 0;    // Of the writing, with bytes under way that the server had room for.
  double held_back = 0;  // The producer's, with a batch ready and no credit for it.

  Timing& operator+=(const Timing& other) {
    return *this = {waiting + other.waiting, writing + other.writing, on_wire + other.on_wire,
                    held_back + other.held_back};
  }
};
// The split and its ledger row are in the session's open transaction. A session that reaches a
// limit stops short, so its counts need not balance.
struct Written {
  SplitId split;
  Counts counts;
  std::vector<Sample> samples;
  uint32_t target = 0;
  int64_t rows_scanned = 0;  // In its tables, by the application of a Stream.
  Timing timing;
  std::string row_hashes;  // Those of its batches.
};

struct FilesFinished {
  std::vector<std::vector<Output>> outputs;  // Of each target.
};
struct Committed {};

struct Report {
  using Body = std::variant<Ping, Opened, Scanned, Written, Committed, Fault, FilesFinished,
                            Damaged, Findings>;
  uint64_t sequence = 0;
  uint64_t attempt = 0;
  Body body;
  double cpu_seconds = 0;  // The worker's, since it started.
};

// What a user may ask of a running job.
enum class Command : uint16_t { Status, Checkpoint, Pause, Resume, Terminate, Kill, Rate };
struct Request {
  Command command = Command::Status;
  // For Rate. 0 leaves a number as it is.
  std::string operator_id;
  uint64_t rate = 0;
  uint64_t periodicity = 0;
};
struct Reply {
  bool done = false;
  std::string text;
};

}  // namespace convoy
