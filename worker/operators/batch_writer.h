#pragma once

#include <functional>
#include <map>
#include <optional>

#include "common/messages/control.h"
#include "worker/operators/reject_text.h"

namespace convoy {

// Writes batches in the session's open transaction: rows to the target or the work table, rejects
// beside them, and a ledger row when a split is complete.
class BatchWriter {
 public:
  using FindOrigins = std::function<std::vector<Origin>(const std::vector<uint64_t>& rows)>;

  BatchWriter(pg::Connection& session, const TargetPlan& plan);

  // Returns the account of the split, if this batch ends it.
  std::optional<Written> write(Batch batch, std::string_view rows, const FindOrigins& find_origins);

 private:
  struct OpenSplit {
    Written written;
    int error_parts = 0;
  };

  void write_rows(Batch& batch, std::string_view rows, const FindOrigins& find_origins);
  void write_rejects(const Split& split, const std::vector<Reject>& rejects);

  pg::Connection* session_;
  const TargetPlan* plan_;
  ServerText server_text_;
  std::string copy_target_;
  std::map<SplitId, OpenSplit> open_splits_;
};

}  // namespace convoy
