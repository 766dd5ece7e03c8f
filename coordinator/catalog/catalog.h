#pragma once

#include <optional>
#include <string>
#include <vector>

#include "common/pg/connection.h"
#include "coordinator/sql/parse/token.h"
#include "coordinator/sql/settings.h"

namespace convoy::catalog {

struct Relation {
  uint32_t oid = 0;
  std::string schema;
  std::string name;
  char kind = 'r';  // pg_class.relkind.
  std::string comment;

  // Quoted and qualified.
  std::string sql() const;
};

struct Column {
  std::string name;
  ValueType type;
  bool not_null = false;
  bool generated = false;  // Computed from other columns, so never inserted.
  bool varies = false;     // Its default differs from row to row.
  std::string default_sql;
  std::string format;
  bool is_uppercase = false;
  std::string collation;  // Quoted, unless it is the default.
  std::string comment;
  bool is_in_text_key = false;  // A unique index compares it by `pg::comparable`.
};

struct Table : Relation {
  std::vector<Column> columns;
  // The rest covers its partitions too.
  bool is_set = false;
  bool has_primary_index = false;
  bool has_key = false;  // Any unique or exclusion constraint or index.
  bool has_deferrable_key = false;
  bool has_before_trigger = false;
  bool has_rules = false;
  bool has_row_security = false;
  bool may_insert = false;
  bool may_select = false;
  bool is_unlogged = false;
  bool has_relatives = false;  // It is a partition, or may have partitions or other children.
  // No two rows are the same in all the columns of a key, each by its `equality`, unless one of
  // them is NULL. The primary key comes first.
  std::vector<std::vector<std::string>> keys;
  std::vector<std::vector<std::string>> null_safe_keys;  // Those on which NULLs collide too.
  std::vector<SelfReference> self_references;
  std::vector<std::string> primary_key;

  const Column* find(const std::string& column) const;
  std::vector<const Column*> insertable_columns() const;
};

// The one of `candidates` that `name` means. Case is ignored, but an exact match wins, and then one
// in lower case. Throws Failure if that leaves several.
std::optional<size_t> match_name(std::string_view name, const std::vector<std::string>& candidates);

std::optional<std::string> find_schema(pg::Connection& session, const std::string& name);
// These two throw Teradata's errors 3802 and 3807.
std::string require_schema(pg::Connection& session, const std::string& name);
Table require_table(pg::Connection& session, const sql::TableName& name);
// The table or view that `name` is most likely a misspelling of. Throws 3802 for a missing schema.
std::optional<std::string> nearest_table(pg::Connection& session, const sql::TableName& name);

std::optional<Relation> find_relation(pg::Connection& session, const sql::TableName& name);
std::vector<Column> describe_columns(pg::Connection& session, const Relation& relation);
Table describe_table(pg::Connection& session, const Relation& relation);
// A table is described as Teradata's factory settings see it. This makes its text columns as strict
// as the job's settings ask, and as its keys and marks allow.
void apply_settings(Table& table, const sql::Settings& settings);
ValueType describe_type(pg::Connection& session, uint32_t oid, int32_t modifier = -1);

}  // namespace convoy::catalog
