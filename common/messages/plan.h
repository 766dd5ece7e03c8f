#pragma once

// What a worker needs to run its part of a step. The coordinator builds it; nobody changes it
// during an attempt. Members correspond by position to the fields of proto/plan.capnp.

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "common/messages/changes.h"
#include "common/messages/layout.h"
#include "common/messages/value_type.h"

namespace convoy {

// Holds the password: never print or store it.
struct Logon {
  std::vector<Setting> parameters;  // libpq's.
  std::vector<Setting> settings;    // Made in the session once it is open.

  bool operator==(const Logon&) const = default;
};

// Unless it says otherwise, an operation gives NULL if an operand is NULL.
enum class Operation : uint16_t {
  Null,
  Literal,       // `text`.
  Field,         // Field number `index` of the record, which messages call `text`.
  TrimLeading,   // Of the characters in `text`.
  TrimTrailing,  //
  Substring,     // From character `index`, counted from 1; to the end if `length` is negative.
  Concat,
  Coalesce,
  Replace,
  Cast,          // Reads a value of `type`, and refuses anything else as field `text`.
  Format,        // Rewrites text in the FORMAT `text` as the plain form of `type`.
  ColumnFormat,  // The same, but text of another shape passes unchanged.
  // The first operand with each of the others, by the operator in `text` and as values of `type`.
  // It holds if any of these comparisons does. Text is padded if the type is bpchar.
  Compare,
  And,
  Or,
  Not,
  IsNull,
  Case,       // Pairs of condition and result, then the result if none holds.
  Calculate,  // By the operator in `text`: as floats if `type` is one, and otherwise exactly.
  Pad,        // With blanks, to at least `length` characters.
  Round,   // To `length` decimals, by the Rounding in `index`, or by the job's if that is negative.
  Divide,  // Rounds the exact quotient likewise. Its `length` may be one of the two below.
  Abs,
  Upper,  // These two go by the plan's LetterCases.
  Lower,
  Like,  // `text` is the escape character, if there is one.
  Length,
  AddDays,  // To a date.
  SubtractDates,
  AddMonths,   // These two give a timestamp.
  AddSeconds,  //
  DateOf,      // A timestamp.
  Extract,     // The part of a date or a timestamp that `text` names.
};

constexpr int64_t servers_decimals = -1;  // As many as PostgreSQL gives a quotient.
constexpr int64_t needed_decimals = -2;   // Up to 38.

// A computation that a worker can do by itself.
struct Expression {
  Operation operation = Operation::Null;
  std::vector<Expression> operands;
  std::string text;
  int64_t index = 0;
  int64_t length = -1;
  ValueType type;
};

// What the server's upper() or lower() makes of the characters that it changes, beyond ASCII.
struct LetterCase {
  std::vector<uint32_t> letters;  // The bytes of each as one number, in ascending order.
  std::vector<std::string> results;
};
struct LetterCases {
  LetterCase upper;
  LetterCase lower;
};

// The `index` of a Cast that never rounds or cuts, whatever the Conversions. A key needs that: in
// WHERE k = :k, a field that was cut to the size of k would find another row.
constexpr int64_t exact_cast = 1;

// A session's time zone. From each local time on, its offset holds; after the last, none is known.
struct ZoneOffsets {
  std::vector<int64_t> local_starts;  // In seconds from 2000-01-01, ascending.
  std::vector<int32_t> offsets;       // In seconds east.
};

enum class OnNull : uint16_t {
  Keep,
  Reject,
  Restage,  // A NULL in the key would let identical rows pass the direct path unseen.
};

// One value of each COPY row. On the direct path slot N is column N of the target.
struct Slot {
  std::string field;  // Blamed when the value is refused.
  Expression value;
  ValueType type;
  OnNull on_null = OnNull::Keep;
  int32_t branch = -1;  // If not negative, the value is NULL in the rows of other branches.
};

struct TargetColumn {
  std::string name;
  ValueType type;
  std::string sql;  // Its value on the staged path, in terms of the work table's columns.
  std::string field;
};

// A foreign key from the target to itself.
struct SelfReference {
  std::string name;
  std::vector<std::string> columns;
  std::vector<std::string> parents;
};

// What a Load does about the rows that its table has.
enum class ExistingRows : uint16_t { Refuse, Keep, Replace, ReplaceEvenWithNone };

// The table of a Load or Inserter, and what its INSERT puts there.
struct Insertion {
  std::string table;  // Quoted and qualified, as are all table names in a plan.
  std::vector<TargetColumn> columns;
  std::vector<TargetColumn> defaulted;  // Left out of the INSERT; `sql` is the default.
  std::vector<SelfReference> self_references;
  bool computed = false;         // Some column needs the server to compute it.
  bool filters_rows = false;     // A trigger or rule may set rows aside.
  bool skips_conflicts = false;  // ON CONFLICT DO NOTHING finds exactly the unique violations.
  bool drops_identical = false;
  bool keyed = false;  // Rows may conflict with each other.
  ExistingRows existing_rows = ExistingRows::Refuse;
  // These two hold on the direct path.
  bool hashes_rows = false;  // To show that there are no identical ones to drop.
  bool rebuilds_indexes = false;
  bool rejects_conflicts = false;     // One by one, since its one session cannot stage the rows.
  bool may_replace_directly = false;  // Nothing else keeps its rows off the direct path.

  bool replaces() const { return existing_rows >= ExistingRows::Replace; }
};

// The tables that Convoy makes for a step. Inserter has no error tables.
struct OwnTables {
  std::string ledger;
  std::string work;
  std::string rejects;
  std::string violations;
  std::vector<std::string> violation_columns;  // Those added to the target's, in order.
  // If this is not 0, the step makes no lasting table. The large object is then its ledger and
  // keeps its bad rows, and the other names are of temporary tables.
  uint32_t ledger_object = 0;
  std::vector<std::string> temporary;  // The statements that make those.
};

// Whose work a session does.
struct Stamp {
  uint64_t run = 0;  // Stays the same when a job is resumed.
  std::string step;
  std::string job_id;
  uint64_t attempt_lock = 0;
};

// The step fails when a count reaches its limit.
struct Limits {
  uint64_t rejected = unlimited;
  bool counts_violations = false;
};

// Of a limit that earlier passes have used some of.
constexpr uint64_t what_is_left(uint64_t limit, uint64_t used) {
  return limit == unlimited ? limit : limit > used ? limit - used : 1;
}

enum class Path : uint16_t { Direct, Staged };

enum class TargetKind : uint16_t {
  Inserts,  // Load and Inserter.
  Changes,  // Update.
  Stream,
  Files
};

// All that the scheduler and the ledger know of a kind of target.
struct SinkTraits {
  bool is_database =
      false;  // It commits. Any other is told to finish, and is published afterwards.
  bool needs_order = false;  // One session takes all its rows, in input order.
  bool can_stage = false;    // On the staged path its rows wait for one application at the end.
  bool applies_at_each_commit = false;
};

constexpr SinkTraits traits_of(TargetKind kind) {
  switch (kind) {
    case TargetKind::Inserts:
    case TargetKind::Changes: return {.is_database = true, .can_stage = true};
    case TargetKind::Stream:
      return {.is_database = true, .needs_order = true, .applies_at_each_commit = true};
    case TargetKind::Files: break;
  }
  return {.needs_order = true};
}

// How text becomes a value of another type, or of a smaller size. The defaults are PostgreSQL's.
struct Conversions {
  bool is_teradata = false;  // A number may be written as 1,200.00 or 15.00- or $5.
  bool rounds_to_even = false;
  bool is_lossy = false;  // Long text and fractions of integers are cut, and a blank number is 0.
};

struct TargetPlan {
  TargetKind kind = TargetKind::Inserts;
  Logon logon;
  std::vector<Slot> slots;
  Insertion target;
  OwnTables tables;
  Stamp stamp;
  Limits limits;
  Path path = Path::Direct;
  bool session_is_utc = false;
  // The number of the APPLY CASE branch that a row takes, from 0; NULL sets the row aside.
  Expression branch{.operation = Operation::Literal, .text = "0"};
  ChangePlan changes;
  WriterPlan writer;
  std::vector<Setting> column_types;  // As they were when it was bound.
  // Whether a refused row costs its whole file, so that the first of each file is to be found.
  bool blames_files = false;
  Conversions conversions;
  LetterCases letter_cases;  // Those that the slots use.
  ZoneOffsets zone;          // Likewise.
};

enum class SourceKind : uint16_t { Files, Query, Odbc };

// The operator after VIA. It comes before the condition and the columns.
struct FilterPlan {
  std::string library;  // Empty if there is none.
  std::vector<Setting> attributes;
  uint32_t columns = 0;
};

struct SourcePlan {
  SourceKind kind = SourceKind::Files;
  ReaderPlan reader;
  Logon logon;           // For ODBC, its one parameter is the connection string.
  std::string snapshot;  // Exported by the coordinator, so that all sessions see one moment.
  uint64_t most_rows = unlimited;   // Of all its queries together.
  Expression condition;             // Null keeps every record.
  std::vector<Expression> columns;  // Make a row of a record. Empty if its fields are the row.
  FilterPlan filter;
  Conversions conversions;
};

// Every row of every source goes to every target.
struct StepPlan {
  std::vector<SourcePlan> sources;
  std::vector<std::string> columns;  // The names of a row's values.
  std::vector<TargetPlan> targets;
};

}  // namespace convoy
