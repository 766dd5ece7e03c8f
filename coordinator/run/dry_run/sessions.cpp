#include "coordinator/run/dry_run/sessions.h"

#include <fmt/core.h>

#include <algorithm>

#include "coordinator/catalog/execute.h"
#include "coordinator/run/context/log_on.h"

namespace convoy::run {
namespace {

// From a text to the tables and routines that it names, and on to all that writing to them sets
// off.
constexpr std::string_view reached_objects = R"(
    WITH RECURSIVE own AS (SELECT oid FROM pg_namespace WHERE nspname NOT IN ('pg_catalog', 'information_schema')),
    named(class, id, name) AS (
      SELECT 'pg_class'::regclass, oid, lower(relname) FROM pg_class WHERE relnamespace IN (TABLE own) AND relkind IN ('r', 'p', 'v', 'S')
      UNION ALL SELECT 'pg_proc'::regclass, oid, lower(proname) FROM pg_proc WHERE pronamespace IN (TABLE own)),
    reached(class, id) AS (
      SELECT class, id FROM named WHERE name = ANY (regexp_split_to_array(lower($1), '\W+')) OR strpos(lower($1), '"' || name || '"') > 0
      UNION SELECT next.* FROM reached, LATERAL (
        SELECT 'pg_class'::regclass, inhrelid FROM pg_inherits WHERE class = 'pg_class'::regclass AND inhparent = id
        UNION ALL SELECT 'pg_proc', tgfoid FROM pg_trigger WHERE class = 'pg_class'::regclass AND tgrelid = id AND NOT tgisinternal
        UNION ALL SELECT classid, objid FROM pg_depend WHERE (refclassid, refobjid) = (class, id) AND deptype IN ('a', 'i')
          AND classid IN ('pg_class'::regclass, 'pg_attrdef'::regclass, 'pg_rewrite'::regclass)
        UNION ALL SELECT refclassid, refobjid FROM pg_depend WHERE (classid, objid) = (class, id) AND deptype = 'n'
          AND refclassid IN ('pg_class'::regclass, 'pg_proc'::regclass, 'pg_type'::regclass)
        UNION ALL SELECT named.class, named.id FROM pg_proc JOIN named ON name = ANY (regexp_split_to_array(lower(prosrc), '\W+'))
          WHERE reached.class = 'pg_proc'::regclass AND pg_proc.oid = reached.id) AS next)
    SELECT seqrelid::regclass::text, seqincrement FROM reached JOIN pg_sequence ON class = 'pg_class'::regclass AND seqrelid = id
      JOIN pg_class ON pg_class.oid = seqrelid WHERE pg_has_role(relowner, 'USAGE')
    UNION ALL SELECT NULL, NULL FROM reached JOIN pg_proc ON class = 'pg_proc'::regclass AND oid = id WHERE prosrc ~* '\m(setval|dblink\w*)\M'
    UNION ALL SELECT NULL, NULL WHERE $1 ~* '\m(setval|dblink\w*)\M')";

}  // namespace

DryRunSessions::Session& DryRunSessions::log_on(const Logon& logon,
                                                const plan::Tenacity& tenacity) {
  for (auto& session : sessions_) {
    if (std::ranges::count(session.logons, logon.parameters) > 0) return session;
  }
  auto opened = run::log_on(logon, {tenacity.limit, tenacity.longest_pause}, control_->waiting());
  auto identity = opened
                      .run(
                          "SELECT concat_ws(' ', extract(epoch FROM pg_postmaster_start_time()), "
                          "current_database(), current_user)")
                      .front()
                      .text(0);
  auto found = std::ranges::find(sessions_, identity, &Session::identity);
  if (found == sessions_.end()) {
    // Two of these sessions that wait for each other would do so for ever.
    if (!control_->waiting().lock_timeout) opened.run("SET lock_timeout = '10s'");
    opened.run("SET DateStyle = 'ISO, YMD'");
    opened.begin_dry_run();
    opened.run("SAVEPOINT convoy_step");
    found = sessions_.insert(found, {std::move(opened), std::move(identity)});
  }
  found->logons.push_back(logon.parameters);
  return *found;
}

pg::Connection& DryRunSessions::open(const plan::Access& access) {
  auto& session =
      log_on({sandbox_.value_or(access.logon.parameters), access.logon.settings}, access.tenacity)
          .connection;
  session.run("RESET search_path");
  if (!access.working_database.empty()) {
    catalog::use_database(
        session, access.working_database,
        sandbox_ ? catalog::MissingSchema::Create : catalog::MissingSchema::Leave);
  }
  return session;
}

void DryRunSessions::begin_step() {
  for (auto& session : sessions_) session.connection.run("SAVEPOINT convoy_step");
}

// Drawing from a sequence locks it until the whole transaction ends.
std::vector<std::string> DryRunSessions::end_step(bool keeps_work) {
  std::vector<std::string> advanced;
  for (auto& [connection, identity, logons, known_sequences] : sessions_) {
    connection.run(keeps_work ? "DISCARD TEMP; RELEASE convoy_step"
                              : "ROLLBACK TO convoy_step; RELEASE convoy_step");
    for (const auto& row : connection.run(
             "SELECT relation::regclass FROM pg_locks JOIN pg_sequence ON seqrelid = relation "
             "WHERE pid = pg_backend_pid() AND mode = 'RowExclusiveLock'")) {
      if (known_sequences.insert(row.text(0)).second) advanced.push_back(row.text(0));
    }
  }
  return advanced;
}

void DryRunSessions::shield_sequences(pg::Connection& session, std::string_view sql) {
  auto& known = std::ranges::find(sessions_, &session, [](Session& own) {
                  return &own.connection;
                })->known_sequences;
  session.run("SET LOCAL jit = off");
  const auto found = session.run(std::string(reached_objects), {std::string(sql)});
  if (std::ranges::any_of(found, [](const pg::Row& row) { return row.is_null(0); })) {
    throw NoDryRun{"it may call setval or dblink, which a rollback would not undo"};
  }
  for (const auto& row : found) {
    session.run(fmt::format("ALTER SEQUENCE {} INCREMENT {}", row.text(0), row.text(1)));
    known.insert(row.text(0));
  }
}

}  // namespace convoy::run
