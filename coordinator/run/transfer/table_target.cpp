#include "coordinator/run/transfer/table_target.h"

#include <fmt/core.h>
#include "common/hash.h"
#include "common/hint.h"
#include "common/pg/column_types.h"
#include "common/pg/constraints.h"
#include "common/pg/ledger_object.h"
#include "common/pg/quote.h"
#include "coordinator/catalog/names.h"
#include "coordinator/catalog/time_zone.h"
#include "coordinator/log/kept_rejects.h"
#include "coordinator/plan/bind/bind_inserts.h"
#include "coordinator/plan/bind/bind_record.h"
#include "coordinator/plan/changes/bind_changes.h"
#include "coordinator/plan/changes/method.h"
#include "coordinator/plan/rows.h"
#include "coordinator/run/context/own_tables.h"
#include "coordinator/run/transfer/change_tables.h"
#include "coordinator/run/transfer/tableless.h"

namespace convoy::run {
namespace {

using plan::OperatorType;

int64_t count_rows(pg::Connection& session, const catalog::Table& table, int64_t most) {
  return session
      .run(fmt::format("SELECT count(*) FROM (SELECT FROM {} LIMIT {}) AS counted", table.sql(),
                       most))
      .front()
      .integer(0);
}

}  // namespace

TableTarget::TableTarget(Context& context, Databases& databases, const plan::Target& target,
                         uint32_t number)
    : context_(&context),
      databases_(&databases),
      database_(&databases.of(std::get<plan::TableOutput>(target.output).access)),
      target_(&target),
      output_(&std::get<plan::TableOutput>(target.output)),
      inserts_(std::get_if<plan::Inserts>(&output_->dml)),
      dml_(std::get_if<plan::Dml>(&output_->dml)),
      number_(number),
      ledger_(*database_, plan_, dml_ != nullptr ? dml_->text : "") {}

std::vector<sql::TableName> TableTarget::named_tables() const {
  return inserts_ != nullptr ? std::vector{inserts_->table} : dml_->tables;
}

bool TableTarget::lacks_table() {
  auto& session = open().session();
  const auto tables = named_tables();
  if (database_->missing_schema() == catalog::MissingSchema::Create) {
    std::vector<std::optional<sql::TableName>> names{output_->log_table, output_->work_table};
    names.insert(names.end(), tables.begin(), tables.end());
    if (inserts_ != nullptr) {
      names.insert(names.end(), {inserts_->error_table1, inserts_->error_table2});
    }
    for (const auto& name : names) {
      if (name && !name->schema.empty()) catalog::create_missing_schema(session, name->schema);
    }
  }
  return std::any_of(tables.begin(), tables.end(),
                     [&](const auto& name) { return !catalog::find_relation(session, name); });
}

catalog::Table TableTarget::first_table() {
  auto& session = open().session();
  return inserts_ != nullptr ? catalog::require_table(session, inserts_->table)
                             : plan::first_table(session, *dml_);
}

// Nothing is read, but the DML must bind as it did when the rows were staged.
plan::Columns TableTarget::paused_columns() {
  if (!target_->schema.columns.empty()) {
    return plan::declared_columns(target_->schema, RecordFormat::Delimited, "");
  }
  std::vector<sql::Tokens> statements;
  if (dml_ != nullptr) statements.push_back(sql::tokenize(dml_->text));
  for (size_t i = 0; inserts_ != nullptr && i < inserts_->statements.size(); ++i) {
    statements.push_back(inserts_->statements[i].insert.tokens);
  }
  plan::Columns columns;
  for (const auto& statement : statements) {
    for (const auto* field : sql::fields_in(statement)) {
      const auto is_named = [&](const auto& other) {
        return same_word(other.field.name, field->text);
      };
      if (std::ranges::none_of(columns, is_named)) columns.push_back({{field->text}});
    }
  }
  return columns.empty() ? plan::columns_of(first_table()) : columns;
}

void TableTarget::bind(const plan::Columns& columns, const Stamp& stamp,
                       std::set<std::string>& taken) {
  auto& session = open().session();
  const plan::Fields fields(columns.empty() ? paused_columns() : columns);
  plan_ = {.stamp = stamp,
           .limits = output_->limits,
           .path = Path::Staged,
           .session_is_utc = is_one_of(session.run("SHOW timezone").front().text(0),
                                       {"UTC", "Etc/UTC", "GMT", "Etc/GMT"}),
           .conversions = output_->settings.conversions()};
  if (!columns.empty()) plan_.branch = plan::bind_branch(*target_, columns);
  if (inserts_ != nullptr) {
    tables_ = {plan::bind_inserts(session, *output_, is(OperatorType::Inserter), fields, plan_)};
    if (output_->pauses || columns.empty()) plan_.path = Path::Staged;
  } else {
    plan_.kind = is(OperatorType::Stream) ? TargetKind::Stream : TargetKind::Changes;
    tables_ = plan::bind_changes(session, *dml_, fields, output_->uses_column_formats, plan_);
    for (const auto& line : plan::describe_methods(plan_.changes)) {
      context_->record(logger(), line);
    }
  }
  for (auto& slot : plan_.slots) {
    if (!columns.empty()) plan::adapt_fields(columns, slot.value, slot.type);
  }
  if (!plan_.session_is_utc && std::ranges::any_of(plan_.slots, [](const Slot& slot) {
        return slot.type.kind == TypeKind::TimestampTz;
      })) {
    plan_.zone = catalog::read_zone_offsets(session);
  }
  plan_.column_types = pg::column_types(session, plan_);
  name_tables(taken);
  place_ = database_->place();
}

// Several jobs may add to one table at once, but only one may fill, replace or update it.
bool TableTarget::shares_table() const {
  return is(OperatorType::Inserter) || is(OperatorType::Stream) ||
         (inserts_ != nullptr && inserts_->existing_rows == ExistingRows::Keep);
}

void TableTarget::name_tables(std::set<std::string>& taken) {
  auto& session = database_->session();
  // Convoy's tables are placed as if the targets were in the work schema.
  auto placed = tables_;
  if (!context_->work_schema.empty()) {
    const auto schema = catalog::require_schema(session, context_->work_schema);
    for (auto& table : placed) table.schema = schema;
  }
  const auto ending =
      "_ledger" + (shares_table() ? "_" + context_->journal.state().ledger_mark : "");
  const auto ledger =
      distinct_name(place_own_table(session, output_->log_table, placed.at(0), ending), taken);
  plan_.tables.ledger = ledger.sql();
  plan_.tables.work =
      distinct_name(output_->work_table
                        ? place_own_table(session, output_->work_table, placed[0], "")
                        : with_ending(ledger, "_work"),
                    taken)
          .sql();
  if (is(OperatorType::Stream)) plan_.tables.work = fmt::format("pg_temp.convoy_work_{}", number_);
  if (is(OperatorType::Load)) name_error_tables(session, *inserts_, placed[0], plan_, taken);
  if (dml_ != nullptr) name_change_tables(session, *dml_, placed, plan_);
}

void TableTarget::choose_ledger(const TableState* earlier) {
  auto& session = database_->session();
  const uint32_t object = earlier != nullptr ? earlier->ledger_object : 0;
  if (object == 0) {
    const bool are_chosen =
        output_->log_table || output_->work_table || !context_->work_schema.empty() ||
        (inserts_ != nullptr && (inserts_->error_table1 || inserts_->error_table2));
    const auto reason = reason_for_no_tables(session, plan_, tables_[0], are_chosen);
    if (!reason) return;
    if (output_->pauses) {
      throw Failure("PauseAcq needs tables of Convoy's own, but " + *reason,
                    "leave PauseAcq out, or give --work-schema");
    }
    context_->notice(logger(),
                     fmt::format("note: {}, so the rows go through one session, and Convoy "
                                 "makes no tables of its own",
                                 *reason));
  }
  use_no_tables(session, tables_[0], number_, object, plan_);
}

void TableTarget::claim_input(uint64_t hash) {
  if (shares_table()) input_name_ = fmt::format("input {} {}", oids(), hash);
}

void TableTarget::claim() {
  for (const auto& table : tables_) {
    if (shares_table() || database_->claim_name("load " + table.sql())) continue;
    throw pg::Error(
        {.sqlstate = "55006",
         .message = fmt::format("{} is already being loaded by another job.", table.name),
         .code = 2652});
  }
  if (!input_name_.empty() && !database_->claim_name(input_name_)) {
    // That job goes on loading after this one's earlier steps.
    context_->journal.state().signature = 0;
    throw Failure(
        fmt::format("another running job is already loading this same input into {}",
                    output_->describe()),
        "if its machine is lost, the server notices within a minute; then run this job again");
  }
  if (!has_own_tables()) return;
  for (const auto& [attribute, table] :
       {std::pair{"LogTable", plan_.tables.ledger},
        {"WorkTable", output_->work_table ? plan_.tables.work : ""}}) {
    if (table.empty() || database_->claim_name(table)) continue;
    throw Failure(fmt::format("another running job is already using the {} {}", attribute, table),
                  "give each job its own");
  }
}

// The same however the server's name is spelt, and another if a table is dropped and made again.
std::vector<Fingerprint> TableTarget::fingerprints() {
  const auto database = database_->session()
                            .run("SELECT oid FROM pg_database WHERE datname = current_database()")
                            .front()
                            .text(0);
  std::vector<Fingerprint> parts;
  for (const auto& table : tables_) {
    auto text = fmt::format("{} {}", database, table.oid);
    for (const auto& column : plan_.target.columns) text += " " + column.name;
    parts.push_back({"the table " + table.name, hash_bytes(text)});
  }
  parts.push_back({std::string(ledger_part), hash_bytes(plan_.tables.ledger)});
  return parts;
}

// Whether the session that keeps the journal can read and drop this target's ledger.
bool TableTarget::is_with_journal() {
  if (database_ == &context_->database) return true;
  if (!context_->journal.is_in_database()) return false;
  auto& home = databases_->open(context_->home.value());
  if (place_ != home.place()) return false;
  const auto role = database_->session().run("SELECT current_user").front().text(0);
  return home.session().run("SELECT pg_has_role($1::name, 'USAGE')", {role}).front().flag(0);
}

TableState TableTarget::state() {
  TableState state{.target = number_,
                   .is_with_journal = is_with_journal(),
                   .ledger_object = plan_.tables.ledger_object,
                   .name = tables_.at(0).sql()};
  for (const auto& table : tables_) state.oids.push_back(table.oid);
  if (has_own_tables()) {
    state.ledger = plan_.tables.ledger;
    state.work = plan_.tables.work;
  }
  return state;
}

bool TableTarget::is_empty() {
  return tables_[0].may_select && count_rows(database_->session(), tables_[0], 1) == 0;
}

void TableTarget::check_rows(const LedgerContents& contents, const Counts& earlier) {
  const auto& table = tables_[0];
  if (inserts_ == nullptr || !table.may_select) return;
  auto& session = database_->session();
  const int64_t applied = contents.total().applied;
  const bool shows_its_rows = table.kind != 'v' && !table.has_rules && !table.has_row_security;
  if (const int64_t present = shows_its_rows && applied > 0 && !context_->accepts_missing_rows
                                  ? count_rows(session, table, applied)
                                  : applied;
      present < applied) {
    throw context_->cannot_resume(fmt::format(
        "{} rows were committed to {}, and it has {} now{}", applied, table.name, present,
        table.is_unlogged ? "; a crash of the server empties an unlogged table" : ""));
  }
  if (shares_table() || plan_.target.replaces() || contents.has_committed() ||
      earlier.applied > 0 || count_rows(session, table, 1) == 0) {
    return;
  }
  throw pg::Error(
      {.sqlstate = "55000",
       .message =
           fmt::format("{} is not empty, and the Load operator needs an empty table.", table.name),
       .hint = hint_for_each(
           "empty it in an earlier DDL step, or append to it with the Inserter operator", "",
           "DELETE its rows before BEGIN LOADING, or add to it with mload"),
       .code = 2636});
}

void TableTarget::prepare_error_tables(bool is_resumed) {
  if (!has_own_tables()) return;
  if (dml_ != nullptr) return prepare_change_tables(*database_, *dml_, plan_, is_resumed);
  run::prepare_error_tables(*database_, plan_);
}

std::string TableTarget::oids() const {
  std::vector<std::string> oids;
  for (const auto& table : tables_) oids.push_back(std::to_string(table.oid));
  return pg::array_of(oids);
}

bool TableTarget::refers_to(const TableTarget& other) {
  return place_ == other.place_ &&
         !database_->session()
              .run(
                  "SELECT FROM pg_constraint k WHERE contype = 'f' AND conrelid = ANY ($1) AND "
                  "confrelid = ANY ($2) AND conrelid <> confrelid AND " +
                      pg::is_enforced("k"),
                  {oids(), other.oids()})
              .empty();
}

bool TableTarget::shares_sessions(const TableTarget& other) const {
  return database_->resolved_logon().parameters == other.database_->resolved_logon().parameters;
}

bool TableTarget::shares_a_table(const TableTarget& other) const {
  return place_ == other.place_ &&
         std::find_first_of(
             tables_.begin(), tables_.end(), other.tables_.begin(), other.tables_.end(),
             [](const auto& a, const auto& b) { return a.oid == b.oid; }) != tables_.end();
}

void TableTarget::keep_rejects() {
  if (has_own_tables()) return;
  auto& session = open().session();
  std::optional<log::RejectsWriter> file;
  const auto database = session.run("SELECT current_database()").front().text(0);
  pg::read_records(session, plan_.tables.ledger_object, [&](const LedgerRecord& record) {
    if (record.rejects.empty()) return;
    if (!file) file.emplace(context_->rejects_path, database, tables_[0].sql());
    file->write(record.rejects);
  });
  if (file) file->sync();
}

void TableTarget::log_error_tables(const Counts& counts) const {
  if (output_->pauses || tables_.empty()) return;
  const auto notice = [&](const std::string& text) { context_->notice(logger(), text); };
  if (counts.rejected + counts.also_rejected + counts.violations + counts.also_violations == 0) {
    return;
  }
  if (!has_own_tables()) return notice("the rejected rows are kept in " + context_->rejects_path);
  if (dml_ != nullptr) {
    return notice("the rejected and marked rows are in " +
                  join(plan_.changes.error_tables, " or "));
  }
  if (counts.rejected > 0) notice("the rejected rows are in " + plan_.tables.rejects);
  if (counts.violations > 0) notice("the rows that break a key are in " + plan_.tables.violations);
}

void TableTarget::list_tables(bool with_ledger, TargetResult& result) const {
  const auto& tables = plan_.tables;
  result.scratch_tables = result.kept_tables = result.error_tables = {};
  if (!has_own_tables()) return;
  if (with_ledger) {
    (output_->keeps_log_table ? result.kept_tables : result.scratch_tables)
        .push_back(tables.ledger);
    (output_->keeps_work_table ? result.kept_tables : result.scratch_tables).push_back(tables.work);
  }
  if (output_->keeps_error_tables) return;
  result.error_tables = plan_.changes.error_tables;
  for (const auto& table : {tables.rejects, tables.violations}) {
    if (!table.empty()) result.error_tables.push_back(table);
  }
}

}  // namespace convoy::run
