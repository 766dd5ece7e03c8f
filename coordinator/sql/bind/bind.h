#pragma once

// What the rest of Convoy asks of the binder. These functions throw Error, BindError and pg::Error.

#include "coordinator/sql/bind/bound.h"
#include "coordinator/sql/bind/catalog.h"
#include "coordinator/sql/parse/statement.h"

namespace convoy::sql {

// The values that :name can mean. One that is a CHAR may come without its padding.
struct Field {
  std::string name;
  Type type;
};

// What the statements of a procedure see besides their tables.
class Variables {
 public:
  virtual ~Variables() = default;

  // By its name, which may follow that of a block or of a FOR loop's row.
  virtual std::optional<Bound> find(const std::vector<std::string>& path) = 0;
  // The SQL for the time at which the statement began. Nothing if the server's own will do.
  virtual std::optional<std::string> clock() = 0;
};

struct Context {
  Catalog* catalog = nullptr;
  Settings settings;
  std::vector<Field> fields;
  bool has_any_field = false;     // The input is not known, so any other name is a field of text.
  bool uses_date_formats = true;  // Those of columns, for reading fields.
  Variables* variables = nullptr;
};

// Of fields and constants alone.
Bound bind_value(const Expression& value, const Context& context);

struct BoundQuery {
  Bound tree;
  std::vector<Column> columns;
};
BoundQuery bind_query(const Query& query, const Context& context);

// A query that is a statement of its own, and so may have WITH ... BY.
struct BoundReport {
  BoundQuery rows;
  std::vector<SummaryLine> summaries;
};
BoundReport bind_report(const Query& query, const Context& context);

// An INSERT, UPDATE or DELETE in its parts, from which an operator builds statements of its own.
struct BoundChange {
  struct Value {
    const Column* column;  // Of `table`.
    Bound value;           // As the column stores it. For DEFAULT it is that word, as Text.
    std::optional<Bound> subscript;  // Only in a whole statement.
  };
  // The condition finds only rows in which the column equals this value, which uses no table of the
  // statement and is not volatile. The comparison is no looser than the column's own equality.
  struct Match {
    const Column* column;
    Bound value;
    bool is_exactly = false;  // It is by the column's own equality, and a whole conjunct.
  };

  Change::Kind kind = Change::Kind::Insert;
  std::shared_ptr<const Table> table;
  std::string alias;  // Quoted.
  std::vector<Value> values;
  // The other tables of an UPDATE or DELETE. Of an INSERT, its query as a derived table, whose
  // columns the values use.
  std::optional<Bound> sources;
  Bounds conditions;  // All must hold.
  std::vector<Match> matches;
  std::optional<Bound> whole;  // In place of those parts, a statement that cannot be taken apart.
  bool inserts_if_missing = false;  // By the next change.
  // In lower case: the functions and types that it uses, and the tables that it reads.
  std::vector<std::string> words_read;
  size_t at = 0;
  Bounds unplaced;  // Values that go by position into a table whose columns are not known.
};
// Of a Change or a Merge. An upsert, by ELSE INSERT or by a MERGE of one row, gives two. In a
// value, bit 0 of `scopes` says that it uses the target or the sources.
std::vector<BoundChange> bind_changes(const Syntax& syntax, const Context& context);

// One of the things that the server does for a statement.
struct Command {
  enum class Outcome : uint8_t { Any, WritesRow, FindsNoRow };

  std::string sql;
  Outcome outcome = Outcome::Any;
  pg::Error::Fields failure;   // If it has another outcome.
  bool follows_write = false;  // It is left out if the command before it has changed no row.
};

struct Compiled {
  std::vector<Command> commands;  // For a view, one: what follows its name.
  // What CREATE TABLE or CREATE VIEW makes, or ALTER TABLE leaves.
  std::shared_ptr<const Table> table;
};
// Of any tree but Removal and DropIndex, which need the catalog alone.
Compiled compile(const Syntax& syntax, const Context& context);

// Index names belong to a table in Teradata, and to a schema in PostgreSQL.
std::string index_name(const std::string& table, const std::string& name);
// Of the case-blind index that goes with a named constraint, as its table calls it.
std::string key_name(const std::string& constraint);
// That of the index which makes the NULLs of a key collide.
std::string null_index_name(const std::string& index);

}  // namespace convoy::sql
