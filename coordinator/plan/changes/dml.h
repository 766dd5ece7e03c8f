#pragma once

// The DML of an Update or Stream operator, as far as it can be known without a database.

#include <optional>

#include "coordinator/plan/operators/operators.h"
#include "coordinator/sql/parse/statement.h"

namespace convoy::plan {

class Fields;

struct DmlGroup {
  struct Entry {
    script::Text source;
    sql::Statement statement;         // A change, a MERGE, or an EXEC for the catalog to expand.
    bool inserts_if_missing = false;  // By the next entry.
    bool is_from_macro = false;
    bool continues_request = false;  // It comes from the same EXEC as the entry before it.

    bool is_exec() const { return statement.kind == sql::Statement::Kind::Exec; }
  };

  uint32_t branch = 0;
  std::vector<Entry> entries;
  std::vector<script::GroupOption> options;
};

struct Dml {
  using Names = std::vector<std::optional<sql::TableName>>;

  std::vector<sql::TableName> tables;  // Less those that only macros change.
  bool deletes_once = false;
  uint32_t statements_per_row = 0;  // The most of any branch.
  std::string text;                 // All statements and options.

  bool is_stream = false;
  std::vector<DmlGroup> groups;
  Names declared;       // TargetTable.
  Names error_tables1;  // Or Stream's one table.
  Names error_tables2;
  bool appends_errors = true;
  sql::Settings settings;
};

// `default_table` is the variable TargetTable. Throws Failure.
Dml compile_dml(const script::Clause& clause, const Operator& consumer,
                const std::optional<script::Text>& default_table, const sql::Settings& settings);
// As far as can be without a database. `fields` is null if they are not yet known.
void check_statements(const Dml& dml, const Fields* fields);
// For whoever sets `deletes_once`.
void check_delete_task(const Dml& dml);

// Adds a statement to a group, in the schema that TargetTable gives its table. Throws sql::Error.
void add_statement(const Dml& dml, const script::Text& source, sql::Span written, DmlGroup& group);
// Once the group holds no macro calls: joins the statements of INSERT FOR MISSING UPDATE ROWS.
void join_upsert(DmlGroup& group);
Marks marks_of(const Dml& dml, const DmlGroup& group, const Change& change);

}  // namespace convoy::plan
