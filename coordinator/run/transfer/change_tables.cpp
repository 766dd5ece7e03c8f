#include "coordinator/run/transfer/change_tables.h"

#include <fmt/core.h>

#include <algorithm>

#include "coordinator/run/context/own_tables.h"

namespace convoy::run {
namespace {

using Columns = std::vector<TargetColumn>;

Columns columns_of(std::initializer_list<std::pair<const char*, const char*>> list) {
  Columns columns;
  for (const auto& [name, type] : list) columns.push_back({name, {.name = type}});
  return columns;
}

// The order of all three lists is the one in which worker/changes/outcomes.cpp gives the values.
Columns update_columns(const char* code, const char* field) {
  return columns_of({{"importseq", "integer"},
                     {"dmlseq", "integer"},
                     {"smtseq", "integer"},
                     {"applyseq", "integer"},
                     {"sourceseq", "bigint"},
                     {code, "integer"},
                     {field, "text"},
                     {"hostdata", "bytea"},
                     {"sqlstate", "text"},
                     {"errormsg", "text"},
                     {"sourcefile", "text"},
                     {"sourceline", "bigint"},
                     {"jobid", "text"}});
}

Columns violation_columns() {
  auto columns = update_columns("dbcerrorcode", "dbcerrorfield");
  columns.push_back({"uniqueness", {.name = "integer"}});
  return columns;
}

Columns reject_columns(bool is_stream) {
  auto columns = update_columns("errorcode", "errorfield");
  if (!is_stream) return columns;
  columns[0].name = "dataseq";
  for (const char* name : {"loadstarttime", "rowinserttime"}) {
    columns.push_back({name, {.name = "timestamp with time zone"}});
  }
  return columns;
}

// A table's place in TargetTable, which its error tables share.
size_t place_of(pg::Connection& session, const plan::Dml& dml, const catalog::Table& table,
                size_t otherwise) {
  for (size_t i = 0; i < dml.declared.size(); ++i) {
    const auto found = dml.declared[i] ? catalog::find_relation(
                                             session, dml.declared[i].value_or(sql::TableName()))
                                       : std::nullopt;
    if (found && found->oid == table.oid) return i;
  }
  // With one name for one table, the two are matched even if TargetTable names another.
  return dml.declared.empty() || dml.tables.size() == 1 ? otherwise : std::string::npos;
}

}  // namespace

void name_change_tables(pg::Connection& session, const plan::Dml& dml,
                        const std::vector<catalog::Table>& tables, TargetPlan& plan) {
  if (dml.deletes_once) return;
  auto& all = plan.changes.error_tables;
  const auto is_listed = [&](const std::string& name) {
    return std::find(all.begin(), all.end(), name) != all.end();
  };
  for (size_t i = 0; i < tables.size(); ++i) {
    const auto& table = tables[dml.is_stream ? 0 : i];
    const size_t place = dml.is_stream ? 0 : place_of(session, dml, table, i);
    const auto name = [&](const plan::Dml::Names& given, const char* ending) {
      return place_own_table(session, place < given.size() ? given[place] : std::nullopt, table,
                             ending)
          .sql();
    };
    auto& target = plan.changes.targets[i];
    target.rejects = name(dml.error_tables1, "_et");
    if (!is_listed(target.rejects)) all.push_back(target.rejects);
    for (const auto& column : reject_columns(dml.is_stream)) {
      target.reject_columns.push_back(column.name);
    }
    if (dml.is_stream) continue;
    target.violations = name(dml.error_tables2, "_uv");
    if (is_listed(target.violations)) {
      throw Failure(fmt::format("the error table {} is named twice", target.violations),
                    "give each target an ErrorTable2 of its own");
    }
    all.push_back(target.violations);
    for (auto& column : violation_columns()) {
      while (table.find(column.name) != nullptr) column.name += '_';
      target.violation_columns.push_back(column.name);
    }
  }
}

void prepare_change_tables(Database& database, const plan::Dml& dml, const TargetPlan& plan,
                           bool is_resumed) {
  if (dml.deletes_once) return;
  auto& session = database.session();
  for (const auto& target : plan.changes.targets) {
    if (!dml.appends_errors && !is_resumed &&
        own_table_exists(session, target.rejects, OwnTable::Rejects) &&
        !session.run(fmt::format("SELECT FROM {} LIMIT 1", target.rejects)).empty()) {
      throw Failure(fmt::format("the error table {} has rows of an earlier job", target.rejects),
                    "drop it, or set AppendErrorTable = 'Yes'");
    }
    prepare_error_table(database, target.rejects, OwnTable::Rejects, reject_columns(dml.is_stream));
    if (dml.is_stream) return;
    Columns columns;
    for (const auto& column : target.columns) columns.push_back({column.name, column.type});
    auto added = violation_columns();
    for (size_t i = 0; i < added.size(); ++i) {
      columns.push_back({target.violation_columns[i], added[i].type});
    }
    prepare_error_table(database, target.violations, OwnTable::Violations, columns);
  }
}

}  // namespace convoy::run
