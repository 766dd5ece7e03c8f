#include "coordinator/run/rehearsal/stage.h"

#include <fmt/core.h>

#include <algorithm>

#include "coordinator/catalog/execute.h"

namespace convoy::run {

pg::Connection& Stage::open(const plan::Access& access) {
  const auto parameters = sandbox_.value_or(access.logon.parameters);
  auto found =
      std::ranges::find(sessions_, parameters, [](const auto& entry) { return entry.first; });
  if (found == sessions_.end()) {
    pg::Connection opened({parameters, access.logon.settings}, [this] { steering_->check(); });
    // Two of these sessions that wait for each other would do so for ever.
    opened.run("SET lock_timeout = '10s'; SET DateStyle = 'ISO, YMD'");
    opened.begin_rehearsal();
    opened.run("SET CONSTRAINTS ALL IMMEDIATE");
    found = sessions_.emplace(found, parameters, std::move(opened));
  }
  auto& session = found->second;
  session.run("RESET search_path");
  if (!access.working_database.empty()) {
    catalog::use_database(
        session, access.working_database,
        sandbox_ ? catalog::MissingSchema::Create : catalog::MissingSchema::Leave);
  }
  return session;
}

std::vector<std::string> shield_sequences(pg::Connection& session, const std::string& oids) {
  std::vector<std::string> exposed;
  for (const auto& row : session.run(R"(
      WITH written AS (
        SELECT unnest($1::oid[]) AS oid
        UNION SELECT named.oid FROM pg_trigger JOIN pg_proc ON pg_proc.oid = tgfoid
          JOIN pg_class named ON lower(relname) = ANY (regexp_split_to_array(lower(prosrc), '\W+'))
        WHERE tgrelid = ANY ($1::oid[]))
      SELECT seqrelid::regclass, seqincrement, pg_has_role(relowner, 'USAGE')
      FROM pg_sequence JOIN pg_class ON pg_class.oid = seqrelid
      WHERE seqrelid IN (
        TABLE written
        UNION SELECT objid FROM pg_depend WHERE classid = 'pg_class'::regclass
          AND refclassid = classid AND refobjid IN (TABLE written)
        UNION SELECT refobjid FROM pg_depend JOIN pg_attrdef ON pg_attrdef.oid = objid
          WHERE classid = 'pg_attrdef'::regclass AND adrelid IN (TABLE written)))",
                                     {oids})) {
    if (row.flag(2)) {
      session.run(fmt::format("ALTER SEQUENCE {} INCREMENT {}", row.text(0), row.text(1)));
    } else {
      exposed.push_back(row.text(0));
    }
  }
  return exposed;
}

}  // namespace convoy::run
