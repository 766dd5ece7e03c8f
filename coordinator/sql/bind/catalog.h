#pragma once

// What the binder asks of a database.

#include <memory>
#include <optional>
#include <vector>

#include "common/types/type.h"
#include "coordinator/sql/parse/token.h"

namespace convoy::sql {

struct Column {
  std::string name;
  Type type;  // With its FORMAT, its equality and whether it is UPPERCASE.
  bool not_null = false;
  bool is_generated = false;
  bool is_identity = false;
  bool varies = false;  // Its default differs from row to row.
  bool is_in_key = false;
  bool lacks_index = false;  // As far as is known.
  std::string default_sql = "NULL";
  std::string base_name;  // In a view, the column of `Table::base` that it shows as it stands.
  std::optional<std::string> title;  // In a report, if it is not the name.
  size_t width = 0;  // In a report, of a computed value whose type does not tell. 0 if unknown.
};

// The line of totals that a WITH clause adds to a report. Its values are extra columns of the
// query: first the number of rows in the row's group, and then each total.
struct SummaryLine {
  std::vector<std::optional<size_t>> places;  // For each total, the column that it stands under.
};

struct Table {
  using Key = std::vector<std::string>;

  std::string schema;  // Empty if it is left to the search path.
  std::string name;
  std::vector<Column> columns;
  bool is_open = false;  // Nothing is known of it, so it may have any column.
  bool is_view = false;
  bool is_set = false;
  bool has_primary_index = false;
  bool is_global_temporary = false;
  std::vector<Key> keys;              // The primary key comes first.
  std::vector<Key> null_safe_keys;    // No two rows agree in them, even with NULLs.
  std::vector<Key> plain_keys;        // With an index that a foreign key can use.
  std::vector<Key> indexes;           // The columns of every index that is not partial.
  std::shared_ptr<const Table> base;  // The one table that a view's rows are written to.

  // As SQL.
  std::string sql() const;
  // Ignoring case, but an exact match wins.
  const Column* find(std::string_view column) const;
};

// The server's types for an expression, and for its parameters.
struct Signature {
  Type result;
  std::vector<Type> parameters;
};

struct FunctionTraits {
  bool is_volatile = false;
  bool is_aggregate = false;
};

// The letters that the database's upper() changes.
enum class CaseMapping : uint8_t {
  Other,
  Ascii,
  Unicode,  // In UTF-8, and it does to ASCII text just what the C collation does.
};

// As it stands, it knows nothing and objects to nothing, which suits a job that is only checked.
class Catalog {
 public:
  enum class Use : bool { Rows, Definition };

  virtual ~Catalog() = default;

  // Null if there is none. For its rows, a global temporary table is the session's own instance.
  virtual std::shared_ptr<const Table> find_table(const TableName& name, Use use);
  // Teradata's error 3807, or 3802.
  virtual pg::Error::Fields missing_table(const TableName& name);
  // As the catalog spells it. Nothing if there is none.
  virtual std::optional<std::string> find_schema(const std::string& name);
  // Of an expression in PostgreSQL's SQL, which may have parameters. Throws pg::Error if the server
  // refuses it, and leaves the transaction usable.
  virtual Signature describe(const std::string& expression);
  // The columns of a query, likewise. Nothing if that is not known.
  virtual std::optional<std::vector<Column>> describe_query(const std::string& query);
  virtual FunctionTraits find_function(const std::string& name);
  // Whether the server has MERGE, which came with version 15.
  virtual bool has_merge();
  virtual CaseMapping case_mapping() { return CaseMapping::Other; }
};

}  // namespace convoy::sql
