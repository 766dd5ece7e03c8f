#include "coordinator/run/context/error_tables.h"

#include <algorithm>

#include "common/pg/quote.h"

namespace convoy::run {
namespace {

using Columns = std::vector<TargetColumn>;

constexpr size_t most_columns = 1600;
// So many fit in a page whatever they hold, since the server stores long values elsewhere.
constexpr size_t columns_of_wide_target = 250;

Columns columns_of(std::initializer_list<std::pair<const char*, const char*>> list) {
  Columns columns;
  for (const auto& [name, type] : list) columns.push_back({name, {.name = type}});
  return columns;
}

Columns load_columns() {
  return columns_of({{"errorcode", "integer"},
                     {"dataparcel", "bytea"},
                     {"sqlstate", "text"},
                     {"errormsg", "text"},
                     {"sourcefile", "text"},
                     {"sourceline", "bigint"},
                     {"jobid", "text"}});
}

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

Columns reject_columns(TargetKind kind) {
  if (kind == TargetKind::Inserts) {
    auto columns = load_columns();
    columns.insert(columns.begin() + 1, {"errorfieldname", {.name = "text"}});
    return columns;
  }
  auto columns = update_columns("errorcode", "errorfield");
  if (kind != TargetKind::Stream) return columns;
  columns[0].name = "dataseq";
  for (const char* name : {"loadstarttime", "rowinserttime"}) {
    columns.push_back({name, {.name = "timestamp with time zone"}});
  }
  return columns;
}

Columns violation_columns(TargetKind kind) {
  if (kind == TargetKind::Inserts) return load_columns();
  auto columns = update_columns("dbcerrorcode", "dbcerrorfield");
  columns.push_back({"uniqueness", {.name = "integer"}});
  return columns;
}

Columns after_target(Columns columns, TargetKind kind, const std::vector<std::string>& names) {
  if (columns.size() + names.size() > most_columns) columns.resize(columns_of_wide_target);
  const auto added = violation_columns(kind);
  for (size_t i = 0; i < added.size(); ++i) columns.push_back({names.at(i), added[i].type});
  return columns;
}

}  // namespace

std::string ErrorTable::definition() const {
  std::vector<std::string> parts;
  parts.reserve(columns.size());
  for (const auto& column : columns) {
    parts.push_back(pg::quote_name(column.name) + " " + column.type.name);
  }
  return join(parts);
}

std::vector<ErrorTable> error_tables_of(const TargetPlan& plan) {
  std::vector<ErrorTable> tables;
  const auto add = [&](const auto& names, Columns of_target) {
    if (!names.rejects.empty() &&
        std::ranges::count(tables, names.rejects, &ErrorTable::name) == 0) {
      tables.push_back({names.rejects, OwnTable::Rejects, reject_columns(plan.kind)});
    }
    if (names.violations.empty()) return;
    tables.push_back({names.violations, OwnTable::Violations,
                      after_target(std::move(of_target), plan.kind, names.violation_columns)});
  };
  add(plan.tables, plan.target.columns);
  for (const auto& target : plan.changes.targets) {
    Columns columns;
    for (const auto& column : target.columns) columns.push_back({column.name, column.type});
    add(target, std::move(columns));
  }
  return tables;
}

std::vector<std::string> reject_column_names(TargetKind kind) {
  std::vector<std::string> names;
  for (const auto& column : reject_columns(kind)) names.push_back(column.name);
  return names;
}

std::vector<std::string> violation_column_names(TargetKind kind, const catalog::Table& target) {
  std::vector<std::string> names;
  for (auto& column : violation_columns(kind)) {
    while (target.find(column.name) != nullptr) column.name += '_';
    names.push_back(column.name);
  }
  return names;
}

}  // namespace convoy::run
