#pragma once

#include "coordinator/sql/insert.h"

namespace convoy::plan {

// One statement of a DML group, translated and taken apart. Its values keep their fields and casts.
struct DmlStatement {
  Verb verb = Verb::Insert;
  sql::TableName table;
  std::string alias;
  sql::Insert assigned;  // By INSERT or SET. An INSERT with no values and no query is $INSERT.
  sql::Nodes query;      // That an INSERT takes its rows from.
  sql::Nodes sources;    // The other tables of an UPDATE or DELETE.
  sql::Nodes condition;
  sql::Nodes whole;                 // Not empty if it has a form that is left to the server.
  bool inserts_if_missing = false;  // By the next statement.
  size_t byte_offset = 0;
  // The one row that a MERGE uses, whose columns the parts above may name.
  std::string row_alias;
  sql::Insert row;
};

// An upsert, by ELSE INSERT or by MERGE, comes back as two statements. Throws sql::Error.
std::vector<DmlStatement> read_dml_statement(sql::Span written);

}  // namespace convoy::plan
