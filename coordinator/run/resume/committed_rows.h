#pragma once

// Whether the rows that a step has committed are still in its table, among whatever others it has.
// They are found by the transactions that wrote them, which takes a scan of the table.

#include "common/pg/ledger.h"
#include "coordinator/run/context/context.h"

namespace convoy::run {

struct CommittedRows {
  std::string table;
  int64_t committed = 0;
  int64_t found = 0;  // All of them, if they cannot be counted and nothing speaks against it.
  bool are_counted = true;
  bool is_empty = false;  // The table is, or it has been dropped.
  bool are_gone = false;  // They were only inserted, and none of them can be there in any form.

  bool are_all_there() const { return found >= committed; }
  std::string describe() const;
};

DeadEnd rows_are_missing(const Context& context, const CommittedRows& rows);
void warn_if_uncounted(const Context& context, const CommittedRows& rows);

// 0 if the table has been dropped.
uint32_t catalog_xid_of(pg::Connection& session, uint32_t table);
RowChanges count_row_changes(pg::Connection& session, uint32_t table);
// `table` has the xids, and `counts` are of the step's rows so far.
CommittedRows find_committed_rows(pg::Connection& session, const TableState& table,
                                  const Counts& counts);

}  // namespace convoy::run
