#include "coordinator/run/transfer/tableless.h"

#include <fmt/core.h>

#include "common/hash.h"
#include "common/pg/large_object.h"
#include "common/pg/ledger.h"
#include "common/pg/quote.h"
#include "coordinator/run/context/error_tables.h"

namespace convoy::run {
namespace {

// Staging tells a row with another's key from its identical twin, by reading the target.
bool needs_to_read(const TargetPlan& plan, const catalog::Table& table) {
  return !table.may_select && table.has_key && !plan.tables.violations.empty();
}

bool is_schema_published(pg::Connection& session, const std::string& tables) {
  return !session
              .run(
                  "SELECT FROM pg_publication_namespace, unnest($1::text[]) AS name WHERE pnnspid "
                  "= "
                  "quote_ident((parse_ident(name))[1])::regnamespace",
                  {tables})
              .empty();
}

// The number is chosen here, so that the journal has it before the object exists.
uint32_t unused_object(pg::Connection& session) {
  while (true) {
    const auto object = static_cast<uint32_t>(random_number()) | (uint32_t{1} << 31);
    if (!pg::object_exists(session, object)) return object;
  }
}

}  // namespace

std::optional<std::string> reason_for_no_tables(pg::Connection& session, const TargetPlan& plan,
                                                const catalog::Table& table, bool are_chosen) {
  std::vector<std::string> names{plan.tables.ledger};
  for (const auto& error_table : error_tables_of(plan)) names.push_back(error_table.name);
  const auto tables = pg::array_of(names);
  const auto facts = session.run(
      "SELECT to_regclass(($1::text[])[1]) IS NOT NULL, EXISTS (SELECT FROM pg_publication WHERE "
      "puballtables), "
      "EXISTS (SELECT FROM pg_publication) AND to_regclass('pg_publication_namespace') IS NOT "
      "NULL, "
      "(SELECT bool_and(has_schema_privilege((parse_ident(name))[1], 'CREATE')) FROM "
      "unnest($1::text[]) AS name)",
      {tables});
  const auto& row = facts.front();
  if (needs_to_read(plan, table)) return "the role may not read the table";
  // A ledger that is there holds paused rows, or is that of a run that has begun with it.
  if (row.flag(0) && (row.flag(3) || are_chosen)) return std::nullopt;
  if (row.flag(1) || (row.flag(2) && is_schema_published(session, tables))) {
    return "a publication would send new tables to its subscribers";
  }
  if (!row.flag(3) && !are_chosen) return "the role may not create tables beside the target";
  return std::nullopt;
}

void use_no_tables(pg::Connection& session, const catalog::Table& table, uint32_t number,
                   uint32_t object, TargetPlan& plan) {
  const bool can_stage =
      !needs_to_read(plan, table) &&
      session.run("SELECT has_database_privilege(current_database(), 'TEMPORARY')").front().flag(0);
  plan.target.rejects_conflicts = !can_stage && plan.kind == TargetKind::Inserts;
  plan.target.hashes_rows = false;

  std::map<std::string, std::string> renamed;
  const auto make_temporary = [&](std::string& name) {
    if (name.empty()) return;
    name = renamed.try_emplace(name, fmt::format("pg_temp.convoy_{}_{}", number, renamed.size()))
               .first->second;
  };
  auto& tables = plan.tables;
  for (auto* name : {&tables.ledger, &tables.work, &tables.rejects, &tables.violations}) {
    make_temporary(*name);
  }
  for (auto& name : plan.changes.error_tables) make_temporary(name);
  for (auto& target : plan.changes.targets) {
    make_temporary(target.rejects);
    make_temporary(target.violations);
  }
  tables.ledger_object = object != 0 ? object : unused_object(session);
  for (const auto& error_table : error_tables_of(plan)) {
    tables.temporary.push_back(
        fmt::format("CREATE TABLE {} ({})", error_table.name, error_table.definition()));
  }
}

}  // namespace convoy::run
