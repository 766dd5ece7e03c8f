#pragma once

// The DML of an Update or Stream operator, bound to the catalog. Members correspond by position to
// the fields of proto/changes.capnp.

#include <cstdint>
#include <string>
#include <vector>

#include "common/messages/value_type.h"

namespace convoy {

// What one Tally counts: the statements of one DML group on one table.
struct TallyLabel {
  uint32_t group = 0;  // From 0, over all branches.
  std::string table;   // As the script names it.
};

// How a statement's SQL names a slot of the input row, and a row that is in the table.
inline std::string slot_in_change(size_t slot) {
  return "convoy_row.convoy_v" + std::to_string(slot + 1);
}
constexpr const char* stored_row = "convoy_stored";

enum class Verb : uint16_t { Insert, Update, Delete };

struct ColumnValue {
  std::string column;
  std::string sql;
  std::string field;      // Blamed when the value is refused.
  bool is_given = false;  // It depends on the input row alone.
};

inline const ColumnValue* find_value(const std::vector<ColumnValue>& values,
                                     const std::string& column) {
  for (const auto& value : values) {
    if (value.column == column) return &value;
  }
  return nullptr;
}

// Which rows go to an error table, as opposed to being ignored.
struct Marks {
  bool duplicate = true;
  bool missing = true;
  bool extra = false;
};

// One statement.
struct Change {
  Verb verb = Verb::Insert;
  uint32_t branch = 0;
  uint32_t number = 0;  // In its group, from 0. The statements of one EXEC share theirs.
  uint32_t table = 0;
  uint32_t tally = 0;
  std::string alias;                // Of the table, quoted.
  std::vector<ColumnValue> values;  // Each has its column's type.
  std::string sources;              // Other tables that it joins, or the query that it inserts.
  std::string condition;
  std::string whole;  // In place of those four, a statement that Convoy does not take apart.
  std::vector<ColumnValue> matches;  // What the condition equates columns with.
  std::vector<std::string> key;      // Of the rows that it may touch.
  bool inserts_if_missing = false;   // By the next change, which runs only then.
  bool seeks_twins = false;          // It could make a row that is identical to another.
  Marks marks;
  std::vector<std::string> fields;
  std::string on_conflict;    // If the upsert is the same as its INSERT with this clause.
  bool only_matches = false;  // The condition is `matches`, each by its column's own equality.
};

struct TableColumn {
  std::string name;
  ValueType type;
  std::string collation;    // A COLLATE clause, unless it is the default.
  std::string default_sql;  // Or how it is generated.
  bool generated = false;
  bool varies = false;
  bool not_null = false;
  bool is_indexed = false;
};

struct ColumnSet {
  std::string name;
  std::vector<std::string> columns;
};

// A constraint that one row meets or breaks, whatever else the step changes.
struct RowRule {
  std::string condition;             // In terms of the columns, or of `convoy_new`. NULL meets it.
  std::vector<std::string> columns;  // If any, an update that leaves them alone is not checked.
  std::string sqlstate;
  std::string message;
};

enum class Method : uint16_t {
  RowByRow,  // Changes to different keys may bear on each other.
  Rounds,    // The first change of every key, then the second, and so on.
  Fold,      // A key's changes are worked out in memory, and the result is written.
};

struct ChangedTable {
  std::string name;
  std::vector<TableColumn> columns;
  bool is_set = false;
  std::vector<std::string> twin_key;  // Unless it is SET, the key that keeps identical rows out.
  bool filters_rows = false;          // A trigger may set rows aside.
  bool sees_statements = false;       // It has rules, or triggers for each statement.
  Method method = Method::RowByRow;
  std::vector<std::string> key;      // In terms of `stored_row`. Empty if no two changes can meet.
  std::vector<ColumnSet> contested;  // Rows of different keys may conflict if these are equal.
  std::vector<ColumnSet> unique_keys;  // With `rules`, all that a fold must check.
  std::vector<RowRule> rules;
  std::string rejects;
  std::string violations;                      // Empty for Stream, whose one table takes all.
  std::vector<std::string> violation_columns;  // Those added to the table's, in order.
  std::vector<std::string> reject_columns;
};

struct ChangePlan {
  std::vector<TallyLabel> tallies;
  std::vector<std::string> tables;        // Those that it changes, quoted and qualified.
  std::vector<std::string> error_tables;  // All that it may write to.
  std::vector<ChangedTable> targets;      // In the order of `tables`.
  std::vector<Change> changes;            // In the order in which a row meets them.
  bool deletes_once = false;
  std::string start_time;  // Of the step, for Stream's error table.
  // Of a row of the work table: a hash that is equal for all rows that may bear on each other.
  // Empty if there is none, and one session must apply them all.
  std::string divider;
  std::string key_hash;  // Likewise, if any. While it has no value twice, no key recurs.
};

}  // namespace convoy
