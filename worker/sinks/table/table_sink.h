#pragma once

#include <optional>

#include "common/pg/indexes.h"
#include "common/pg/ledger.h"
#include "worker/changes/applier.h"
#include "worker/sinks/sink.h"
#include "worker/sinks/table/reject_text.h"

namespace convoy {

// Writes batches in the session's open transaction: rows to the target or the work table, rejects
// beside them, and a ledger row when a split is complete. A Stream's splits must be applied
// before each commit. Make it outside any transaction. The plan must outlive it.
class TableSink final : public Sink {
 public:
  TableSink(pg::Connection& session, const TargetPlan& plan);

  void write(Batch& batch, std::string_view rows, const FindOrigins& find_origins) override;
  void end_split(const Split& split, const Counts& counts) override;
  void before_commit() override;
  double seconds_on_wire() const override { return session_->seconds_on_wire(); }
  Written apply(const Counts& so_far, Partition partition) override;

 private:
  Written apply_stream(Applier& applier, const Counts& so_far);
  void name_staged_files();
  void keep_rejects(const Split& split, const std::vector<Reject>& rejects);
  void keep_applied_rejects(const Counts& counts);
  bool has_own_tables() const { return plan_->tables.ledger_object == 0; }
  void write_rows(Batch& batch, std::string_view rows, const FindOrigins& find_origins);
  void write_rejects(const Split& split, const std::vector<Reject>& rejects);

  pg::Connection* session_;
  const TargetPlan* plan_;
  ServerText server_text_;
  std::string copy_target_;
  bool may_drop_indexes_ = plan_->target.rebuilds_indexes && plan_->path == Path::Direct;
  bool has_emptied_ = false;
  std::vector<pg::RebuiltIndex> dropped_indexes_;
  int error_parts_ = 0;  // Of the current split.
  std::optional<Applier> stream_;
  // Of the splits that are yet to be applied, unless a ledger table has them.
  FilePaths paths_;
  std::optional<pg::LedgerEntry> last_;
};

std::unique_ptr<Sink> open_table(const TargetPlan& plan, Sessions& sessions);

}  // namespace convoy
