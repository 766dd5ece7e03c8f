#pragma once

// The columns that a query can name, with the FORMAT that each carries.

#include <map>

#include "coordinator/catalog/catalog.h"
#include "coordinator/sql/clauses.h"
#include "coordinator/sql/operands.h"

namespace convoy::catalog {

struct VisibleColumn {
  std::string table;
  std::string name;
  std::string format;
  TypeKind kind = TypeKind::Other;
};
// The innermost come first.
using VisibleColumns = std::vector<VisibleColumn>;

struct QueryResults {
  std::map<std::string, VisibleColumns> named;  // By WITH.
  std::map<const sql::Node*, VisibleColumns> subqueries;
};

const VisibleColumn* find_column(const VisibleColumns& columns, sql::Span dotted_name);
// Of a FROM list.
VisibleColumns columns_of_sources(pg::Connection& session, sql::Span sources,
                                  const QueryResults& results);
// Of a select list.
VisibleColumns columns_of_list(sql::Span list, const VisibleColumns& sources,
                               const sql::Operands& operands);
// By a list of names in parentheses.
void rename_columns(VisibleColumns& columns, const sql::Node& list);

// Reads each string that goes straight into a column by that column's FORMAT, and takes the
// table's name off the columns after SET.
void resolve_assignments(pg::Connection& session, std::span<sql::Clause> clauses);

}  // namespace convoy::catalog
