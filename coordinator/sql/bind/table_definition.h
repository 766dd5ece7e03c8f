#pragma once

// A table while its columns, constraints and indexes are being defined. Each method gives SQL, and
// brings the description up to date.

#include "coordinator/sql/bind/binder.h"

namespace convoy::sql {

class TableDefinition {
 public:
  TableDefinition(Binder& binder, Table table) : binder_(&binder), table_(std::move(table)) {}

  const Table& table() const { return table_; }
  const Column& require_column(const Token& name) const;

  Column column_of(const ColumnDefinition& written, Type type) const;
  // Its part of CREATE TABLE, or what follows ADD.
  std::string add_column(const ColumnDefinition& written, Type type);
  // Actions of ALTER TABLE, for a column that the table has.
  std::vector<std::string> change_column(const ColumnDefinition& written);
  // These give whole statements.
  std::vector<std::string> add_constraint(const Constraint& written);
  std::vector<std::string> add_index(const Index& written);

 private:
  std::string default_of(const ColumnDefinition& written, const Column& column) const;
  std::vector<std::string> add_foreign_key(const Constraint& written, const std::string& start);

  Binder* binder_;
  Table table_;
};

}  // namespace convoy::sql
