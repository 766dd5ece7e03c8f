#pragma once

#include <set>
#include "coordinator/catalog/catalog.h"
#include "coordinator/plan/column.h"
#include "coordinator/run/context/databases.h"
#include "coordinator/run/transfer/step_ledger.h"

namespace convoy::run {

// The parts of a step that may differ between a run and the one that finishes its work.
constexpr std::string_view ledger_part = "the LogTable";
constexpr std::string_view tolerances_part = "a size in the schema";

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
  // Once it is bound: does without tables of its own, if it has begun so or must. `earlier` is what
  // the journal has of it, or null.
  void choose_ledger(const TableState* earlier);
  // Keeps other jobs from its tables, for as long as the session lasts.
  void claim();
  // Likewise keeps them from adding the same rows at the same time. Equal inputs have one `hash`.
  void claim_input(uint64_t hash);

  // Of its tables as they are now, and of its ledger.
  std::vector<Fingerprint> fingerprints();
  // As the journal is to have it.
  TableState state();
  bool has_own_tables() const { return plan_.tables.ledger_object == 0; }
  bool is_empty();
  // Throws if the table lacks rows that the ledger has, or if Load finds other rows there than
  // those of earlier passes.
  void check_rows(const LedgerContents& contents, const Counts& earlier);
  void prepare_error_tables(bool is_resumed);
  // Whether a foreign key leads from its tables to one of the other's.
  bool refers_to(const TableTarget& other);
  bool shares_a_table(const TableTarget& other) const;
  bool shares_sessions(const TableTarget& other) const;

  // Copies the bad rows out of a ledger that is an object. Safe to repeat.
  void keep_rejects();
  void log_error_tables(const Counts& counts) const;
  // What is to be dropped or emptied afterwards.
  void list_tables(bool with_ledger, TargetResult& result) const;

  uint32_t number() const { return number_; }
  const plan::Logger& logger() const { return target_->logger; }
  const plan::TableOutput& output() const { return *output_; }
  const std::vector<catalog::Table>& tables() const { return tables_; }
  TargetPlan& plan() { return plan_; }
  Database& database() { return *database_; }
  StepLedger& ledger() { return ledger_; }

 private:
  bool is(plan::OperatorType type) const { return target_->logger.type == type; }
  bool shares_table() const;
  bool is_with_journal();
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
  std::string input_name_;
  std::vector<catalog::Table> tables_;
  TargetPlan plan_;
  StepLedger ledger_;
};

}  // namespace convoy::run
