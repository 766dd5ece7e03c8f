#pragma once

// What a worker needs to run its part of a step. The coordinator builds it; nobody changes it
// during an attempt. Members correspond by position to the fields of proto/plan.capnp.

#include <cstdint>
#include <limits>
#include <string>
#include <vector>

namespace convoy {

constexpr uint64_t unlimited = std::numeric_limits<uint64_t>::max();

struct Setting {
  std::string name;
  std::string value;

  bool operator==(const Setting&) const = default;
};

// Holds the password: never print or store it.
struct Logon {
  std::vector<Setting> parameters;  // libpq's.
  std::vector<Setting> settings;    // Made in the session once it is open.

  bool operator==(const Logon&) const = default;
};

// The types with a native encoder. `Other` goes to the server as text.
enum class TypeKind : uint16_t {
  Other,
  Bool,
  Int2,
  Int4,
  Int8,
  Float4,
  Float8,
  Numeric,
  Date,
  Time,
  Timestamp,
  TimestampTz,
  Text,
  Uuid,
  Bytea
};

constexpr bool is_integer(TypeKind kind) {
  return kind >= TypeKind::Int2 && kind <= TypeKind::Int8;
}
constexpr bool is_number(TypeKind kind) {
  return kind >= TypeKind::Int2 && kind <= TypeKind::Numeric;
}
constexpr bool is_temporal(TypeKind kind) {
  return kind >= TypeKind::Date && kind <= TypeKind::TimestampTz;
}

// A PostgreSQL type; for a domain, the type beneath it.
struct ValueType {
  TypeKind kind = TypeKind::Other;
  int32_t modifier = -1;  // PostgreSQL's typmod.
  std::string name;       // As written in SQL, with the modifier.
  bool blank_is_null = false;
};

enum class Operation : uint16_t {
  Null,
  Literal,       // `text`.
  Field,         // Field number `index` of the record.
  TrimLeading,   // Of the characters in `text`.
  TrimTrailing,  //
  Substring,     // From character `index`, counted from 1; to the end if `length` is negative.
  Concat,
  Coalesce,
  NullIf,
  Replace,
  Check,         // Passes on text that is a value of `type`, and refuses other text.
  Format,        // Rewrites text in the FORMAT `text` as the plain form of `type`.
  ColumnFormat,  // The same, but text of another shape passes unchanged.
};

// A computation from text to text that a worker can do by itself.
struct Expression {
  Operation operation = Operation::Null;
  std::vector<Expression> operands;
  std::string text;
  int64_t index = 0;
  int64_t length = -1;
  ValueType type;
};

enum class Quoting : uint16_t { No, Yes, Optional };

// The marks of a delimited file, in UTF-8. An empty escape means that there is none.
struct Dialect {
  std::string delimiter = "|";
  std::string delimiter_escape;
  Quoting quoting = Quoting::No;
  std::string open_quote = "\"";
  std::string close_quote = "\"";
  std::string quote_escape;
  bool trim_leading = false;
  bool trim_trailing = false;
  std::string trim_character = " ";
};

enum class Tolerance : uint16_t { Refuse, AcceptAndLog, Accept };

struct SchemaField {
  std::string name;
  uint64_t max_characters = unlimited;
};

struct ReaderPlan {
  Dialect dialect;
  std::vector<SchemaField> fields;
  std::string charset;  // iconv's name; empty for UTF-8.
  Tolerance excess_fields = Tolerance::Refuse;
  Tolerance missing_fields = Tolerance::Refuse;
  Tolerance long_fields = Tolerance::Refuse;
  bool empty_is_null = true;
  bool has_error_file = false;
  bool explain_errors = false;
  uint64_t max_record_bytes = uint64_t{64} << 20;
  uint64_t split_bytes = uint64_t{4} << 20;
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

struct Target {
  std::string table;  // Quoted and qualified, as are all table names in a plan.
  std::vector<TargetColumn> columns;
  std::vector<TargetColumn> defaulted;  // Left out of the INSERT; `sql` is the default.
  std::vector<SelfReference> self_references;
  bool computed = false;         // Some column needs the server to compute it.
  bool filters_rows = false;     // A trigger or rule may set rows aside.
  bool skips_conflicts = false;  // ON CONFLICT DO NOTHING finds exactly the unique violations.
  bool drops_identical = false;
  bool keyed = false;  // Rows may conflict with each other.
};

// The tables that Convoy makes for a step. Inserter has no error tables.
struct OwnTables {
  std::string ledger;
  std::string work;
  std::string rejects;
  std::string violations;
  std::vector<std::string> violation_columns;  // Those added to the target's, in order.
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
  uint64_t malformed = unlimited;
};

enum class Path : uint16_t { Direct, Staged };

struct LoadPlan {
  Logon logon;
  ReaderPlan reader;
  std::vector<Slot> slots;
  Target target;
  OwnTables tables;
  Stamp stamp;
  Limits limits;
  Path path = Path::Direct;
  bool session_is_utc = false;
};

}  // namespace convoy
