#include "coordinator/catalog/foreign_tables.h"

#include <fmt/core.h>

namespace convoy::catalog {
namespace {

// A view that the server updates by itself writes to the first other relation in its stored query,
// and only reads the rest. One with rules or INSTEAD OF triggers (64 in tgtype) is taken to write
// to all that it names.
constexpr const char* foreign_tables_under = R"(
    WITH RECURSIVE written(id) AS (
      SELECT $1::oid UNION SELECT below FROM written, LATERAL (
        SELECT inhrelid FROM pg_inherits WHERE inhparent = id
        UNION ALL (
          SELECT found[1]::oid FROM pg_rewrite,
            regexp_matches(ev_action::text, ' :relid (\d+) :', 'g') WITH ORDINALITY AS named(found, place)
          WHERE ev_class = id AND ev_type = '1' AND found[1]::oid <> id ORDER BY place LIMIT 1)
        UNION ALL SELECT refobjid FROM pg_class v JOIN pg_rewrite r ON ev_class = v.oid
          JOIN pg_depend ON (classid, objid, refclassid) = (r.tableoid, r.oid, v.tableoid)
          WHERE v.oid = id AND relkind = 'v' AND (ev_type <> '1' OR
            EXISTS (SELECT FROM pg_trigger WHERE tgrelid = id AND tgtype & 64 <> 0))) AS step(below)
      WHERE NOT EXISTS (SELECT FROM pg_class WHERE oid = below AND relkind = 'm'))
    SELECT oid::regclass FROM written JOIN pg_class ON oid = id WHERE relkind = 'f' ORDER BY oid LIMIT 1)";

}  // namespace

void refuse_foreign_target(pg::Connection& session, const Table& table) {
  constexpr std::string_view reason =
      "whose rows would not commit together with Convoy's record of them, so that a retry could "
      "apply them twice";
  constexpr std::string_view advice =
      "connect to the database that holds the rows, and write there";
  if (table.kind == 'f') {
    throw Failure(fmt::format("{} is a foreign table, {}", table.name, reason),
                  std::string(advice));
  }
  if (table.kind != 'v' && !table.has_relatives) return;
  const auto found = session.run(foreign_tables_under, {table.oid});
  if (found.empty()) return;
  throw Failure(fmt::format("writing to {} may write to the foreign table {}, {}", table.name,
                            found.front().text(0), reason),
                fmt::format("{}; name local tables, such as single partitions, directly", advice));
}

}  // namespace convoy::catalog
