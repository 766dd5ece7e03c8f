#pragma once

#include <set>
#include "coordinator/catalog/catalog.h"
#include "coordinator/plan/column.h"
#include "coordinator/run/transfer/databases.h"
#include "coordinator/run/transfer/step_ledger.h"

namespace convoy::run {

// A target that is a table, or Update's several, from the coordinator's side. Call it only while
// the step has no sessions.
class TableTarget {
 public:
  TableTarget(Context& context, Databases& databases, const plan::Target& target, uint32_t number);
  TableTarget(const TableTarget&) = delete;

  // Opens its database, if need be.
  Database& open() { return databases_->open(output_->access); }
  bool lacks_table();
  catalog::Table first_table();
  // Binds the DML to the catalog, and names the target's own tables, avoiding those `taken`.
  // `columns` is empty if the step has no source.
  void bind(const plan::Columns& columns, const Stamp& stamp, std::set<std::string>& taken);
  // Keeps other jobs from its tables, for as long as the session lasts.
  void claim();

  // Of its tables as they are now, and of its ledger.
  std::vector<Fingerprint> fingerprints();
  bool has_ledger();
  // Throws if another unfinished run has put rows of these files into the table.
  void check_other_runs(const std::vector<FileStamp>& files);
  // Throws if the table lacks rows that the ledger has, or if Load finds other rows there than
  // those of earlier passes.
  void check_rows(const StepLedger::Contents& contents, const Counts& earlier);
  void prepare_error_tables(bool is_resumed);
  // Whether a foreign key leads from its tables to one of the other's.
  bool refers_to(const TableTarget& other);
  bool shares_a_table(const TableTarget& other) const;
  bool shares_sessions(const TableTarget& other) const;

  void say_error_tables(const Counts& counts) const;
  // What is to be dropped or emptied afterwards.
  void list_tables(bool with_ledger, TargetResult& result) const;

  uint32_t number() const { return number_; }
  const plan::Speaker& speaker() const { return target_->speaker; }
  const plan::TableOutput& output() const { return *output_; }
  const std::vector<catalog::Table>& tables() const { return tables_; }
  TargetPlan& plan() { return plan_; }
  Database& database() { return *database_; }
  StepLedger& ledger() { return ledger_; }

 private:
  bool is(plan::OperatorType type) const { return target_->speaker.type == type; }
  bool shares_table() const;
  std::string oids() const;
  std::vector<sql::TableName> named_tables() const;
  plan::Columns paused_columns();
  void name_tables(std::set<std::string>& taken);

  Context* context_;
  Databases* databases_;
  Database* database_;
  const plan::Target* target_;
  const plan::TableOutput* output_;
  const plan::Inserts* inserts_;  // One of these two is null.
  const plan::Dml* dml_;
  uint32_t number_;
  std::string place_;  // Tells databases apart, however they are named.
  std::vector<catalog::Table> tables_;
  TargetPlan plan_;
  StepLedger ledger_;
};

}  // namespace convoy::run
