#include "coordinator/run/transfer/change_tables.h"

#include <fmt/core.h>

#include <algorithm>

#include "coordinator/run/context/error_tables.h"

namespace convoy::run {
namespace {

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
    target.reject_columns = reject_column_names(plan.kind);
    if (dml.is_stream) continue;
    target.violations = name(dml.error_tables2, "_uv");
    if (is_listed(target.violations)) {
      throw Failure(fmt::format("the error table {} is named twice", target.violations),
                    "give each target an ErrorTable2 of its own");
    }
    all.push_back(target.violations);
    target.violation_columns = violation_column_names(plan.kind, table);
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
  }
  prepare_error_tables(database, plan);
}

}  // namespace convoy::run
