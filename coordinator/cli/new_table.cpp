#include "coordinator/cli/new_table.h"

#include <fmt/core.h>

#include "coordinator/frontends/one_line/table_names.h"
#include "coordinator/launch/stop_signals.h"

namespace convoy::cli {
namespace {

// Which of these the server raises depends on how far the other session had come.
bool is_name_taken(const pg::Error& error) {
  return is_one_of(error.fields.sqlstate, {"42P07", "42710", "23505"});
}

// The new table's OID, or 0 if another load was first.
uint32_t create_table(pg::Connection& session, const one_line::LoadPlan& plan,
                      const sql::TableName& as_typed) {
  // From here on a signal must leave time to drop the table again.
  launch::defer_stop_signals();
  for (bool is_last_try = false;; is_last_try = true) {
    try {
      session.begin();
      session.run(one_line::create_table_sql(plan));
      const uint32_t oid = oid_of(session, plan.table);
      session.commit();
      return oid;
    } catch (const pg::Error& error) {
      if (!is_name_taken(error)) throw;
      session.run("ROLLBACK");
      if (oid_of(session, as_typed) != 0) return 0;
      // Either the other load has dropped its table again, or a type has the name.
      if (is_last_try) throw;
    }
  }
}

}  // namespace

uint32_t oid_of(pg::Connection& session, const sql::TableName& table) {
  const auto relation = catalog::find_relation(session, table);
  return relation ? relation->oid : 0;
}

SettledLoad plan_and_create(pg::Connection& session, const one_line::LoadRequest& request) {
  while (true) {
    SettledLoad load{.table_oid = oid_of(session, request.table)};
    const auto has_changed = [&] { return oid_of(session, request.table) != load.table_oid; };
    try {
      load.plan = one_line::plan_load(session, request);
    } catch (const Failure&) {
      if (!session.is_idle() || !has_changed()) throw;
      continue;
    }
    if (has_changed() || load.plan.creates != (load.table_oid == 0)) continue;
    if (load.plan.creates) load.table_oid = create_table(session, load.plan, request.table);
    if (load.table_oid != 0) return load;
  }
}

bool drop_if_unused(pg::Connection& session, const SettledLoad& load) {
  const auto table = one_line::sql_name(load.plan.table);
  session.begin();
  session.run("SET LOCAL lock_timeout = '2s'; LOCK " + table);
  // A job that is still staging its rows holds no lock on the table, but it has a ledger.
  const bool is_used = oid_of(session, load.plan.table) != load.table_oid ||
                       !session.run(fmt::format("SELECT FROM {} LIMIT 1", table)).empty() ||
                       !session
                            .run("SELECT FROM pg_class WHERE starts_with(relname, $1 || '_ledger')",
                                 {load.plan.table.name})
                            .empty();
  if (!is_used) session.run("DROP TABLE " + table);
  session.commit();
  return !is_used;
}

}  // namespace convoy::cli
