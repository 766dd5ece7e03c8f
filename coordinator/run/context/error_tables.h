#pragma once

// The layout of every operator's error tables, with no database. docs/formats.md and
// docs/changes.md describe them.

#include "coordinator/run/context/own_tables.h"

namespace convoy::run {

struct ErrorTable {
  std::string name;  // Quoted and qualified.
  OwnTable kind = OwnTable::Rejects;
  std::vector<TargetColumn> columns;

  // What CREATE TABLE has in parentheses.
  std::string definition() const;
};

// Those that the plan names, each once.
std::vector<ErrorTable> error_tables_of(const TargetPlan& plan);

// The names of Convoy's columns, in the order in which the workers give their values.
std::vector<std::string> reject_column_names(TargetKind kind);
// These keep clear of the target's own.
std::vector<std::string> violation_column_names(TargetKind kind, const catalog::Table& target);

}  // namespace convoy::run
