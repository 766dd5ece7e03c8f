#include "common/pg/column_types.h"

#include <map>

#include "common/failure.h"
#include "common/pg/quote.h"

namespace convoy::pg {
namespace {

// A type is its number, a blank and its size. Empty if no column differs up to `end`.
std::string find_altered(Connection& session, const TargetPlan& plan, char end) {
  std::map<std::string, std::string> known;
  for (const auto& [name, type] : plan.column_types) known[name] = type.substr(0, type.find(end));
  for (const auto& [name, type] : column_types(session, plan)) {
    const auto found = known.find(name);
    if (found != known.end() && found->second != type.substr(0, type.find(end))) return name;
  }
  return "";
}

}  // namespace

std::vector<Setting> column_types(Connection& session, const TargetPlan& plan) {
  const auto tables =
      plan.kind == TargetKind::Inserts ? std::vector{plan.target.table} : plan.changes.tables;
  std::vector<Setting> types;
  for (const auto& row :
       session.run("SELECT name || '.' || attname, atttypid || ' ' || atttypmod FROM "
                   "unnest($1::text[]) AS name JOIN pg_attribute ON attrelid = to_regclass(name) "
                   "WHERE attnum > 0 AND NOT attisdropped",
                   {array_of(tables)})) {
    types.push_back({row.text(0), row.text(1)});
  }
  return types;
}

bool are_columns_altered(Connection& session, const TargetPlan& plan) {
  return !find_altered(session, plan, '\0').empty();
}

void check_column_types(Connection& session, const TargetPlan& plan) {
  const auto column = find_altered(session, plan, ' ');
  if (column.empty()) return;
  throw Failure("the type of " + column + " has been altered during the step",
                "run the job again, which goes on with the new type");
}

}  // namespace convoy::pg
