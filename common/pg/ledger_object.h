#pragma once

// The ledger of a step that makes no tables: a large object to which its one session appends
// records. docs/formats.md describes it.

#include "common/messages/state.h"
#include "common/pg/connection.h"

namespace convoy::pg {

void create_ledger_object(Connection& session, uint32_t object);
void append_record(Connection& session, uint32_t object, const LedgerRecord& record);
// In the order in which they were written.
void read_records(Connection& session, uint32_t object,
                  const std::function<void(LedgerRecord&)>& take);
// Staged records come after all direct ones, unless they have been applied.
void discard_staged_records(Connection& session, uint32_t object);

}  // namespace convoy::pg
