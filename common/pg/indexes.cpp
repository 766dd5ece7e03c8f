#include "common/pg/indexes.h"

#include <fmt/core.h>

#include <algorithm>

#include "common/pg/index_shapes.h"

namespace convoy::pg {
namespace {

// Triggers and logical decoding would see the table without its key. A repeated key must be met
// before a missing parent.
constexpr std::string_view candidates = R"(
    SELECT indexrelid::regclass, pg_get_indexdef(indexrelid), quote_ident(conname), indisprimary,
      indexprs IS NULL AND indpred IS NULL, indrelid, indexrelid
    FROM pg_index JOIN pg_class i ON i.oid = indexrelid JOIN pg_class t ON t.oid = indrelid
      LEFT JOIN pg_constraint k ON conindid = indexrelid AND conrelid = indrelid AND contype IN ('p', 'u')
    WHERE indrelid = $1::regclass AND t.relkind = 'r' AND NOT t.relispartition AND NOT t.relhassubclass
      AND pg_has_role(t.relowner, 'USAGE') AND has_schema_privilege(t.relnamespace, 'CREATE')
      AND has_table_privilege(indrelid, 'SELECT') AND current_setting('wal_level') <> 'logical'
      AND current_setting('statement_timeout') = '0' AND current_setting('temp_file_limit') = '-1'
      AND NOT (indisunique AND EXISTS (SELECT FROM pg_constraint WHERE conrelid = indrelid AND contype = 'f'))
      AND NOT EXISTS (SELECT FROM pg_trigger WHERE tgrelid = indrelid AND NOT tgisinternal)
      AND NOT EXISTS (SELECT FROM pg_event_trigger WHERE evtenabled <> 'D')
      AND NOT EXISTS (SELECT FROM pg_depend JOIN pg_proc p ON refclassid = 'pg_proc'::regclass AND p.oid = refobjid
        WHERE (classid, objid) IN (SELECT 'pg_attrdef'::regclass, oid FROM pg_attrdef WHERE adrelid = indrelid
                                   UNION ALL SELECT 'pg_constraint'::regclass, oid FROM pg_constraint WHERE conrelid = indrelid))
      AND i.relam = (SELECT oid FROM pg_am WHERE amname = 'btree') AND i.reltablespace = 0
      AND indisvalid AND indimmediate AND NOT indisexclusion AND NOT indisclustered AND NOT indisreplident
      AND coalesce(conname = i.relname, true)
      AND NOT EXISTS (SELECT FROM pg_description WHERE objoid IN (indexrelid, k.oid))
      AND NOT EXISTS (SELECT FROM pg_depend WHERE refobjid IN (indexrelid, k.oid) AND objid <> indexrelid)
      AND NOT EXISTS (SELECT FROM pg_depend WHERE objid IN (indexrelid, k.oid) AND deptype IN ('e', 'x'))
    ORDER BY i.oid)";

// Any other expression or predicate may refuse a row, which must then cost that row alone.
bool takes_every_row(Connection& session, int64_t table, int64_t index) {
  return std::ranges::any_of(describe_indexes(session, static_cast<uint32_t>(table)),
                             [&](const IndexShape& shape) {
                               return shape.oid == index && shape.has_known_parts() &&
                                      (!shape.is_partial || shape.is_for_nulls);
                             });
}

}  // namespace

std::vector<RebuiltIndex> rebuildable_indexes(Connection& session, const std::string& table) {
  std::vector<RebuiltIndex> indexes;
  for (const auto& row : session.run(std::string(candidates), {table})) {
    if (!row.flag(4) && !takes_every_row(session, row.integer(5), row.integer(6))) continue;
    if (row.is_null(2)) {
      indexes.push_back({"DROP INDEX " + row.text(0), row.text(1)});
      continue;
    }
    indexes.push_back(
        {fmt::format("ALTER TABLE {} DROP CONSTRAINT {}", table, row.text(2)),
         fmt::format("{0}; ALTER TABLE {1} ADD CONSTRAINT {2} {3} USING INDEX {2}", row.text(1),
                     table, row.text(2), row.flag(3) ? "PRIMARY KEY" : "UNIQUE")});
  }
  if (!indexes.empty() && !session.run(fmt::format("SELECT FROM {} LIMIT 1", table)).empty()) {
    indexes.clear();
  }
  return indexes;
}

std::vector<RebuiltIndex> drop_indexes(Connection& session, const std::string& table) {
  std::vector<RebuiltIndex> indexes;
  session.run("SAVEPOINT indexes");
  try {
    const auto usual = session.run("SHOW lock_timeout").front().text(0);
    session.run(fmt::format("SET LOCAL lock_timeout = '250ms'; LOCK TABLE {}", table));
    indexes = rebuildable_indexes(session, table);
    for (const auto& index : indexes) session.run(index.drop);
    session.run("SELECT set_config('lock_timeout', $1, true)", {usual});
  } catch (const Error& error) {
    if (error.fields.sqlstate != "55P03") throw;
    indexes.clear();
  }
  session.run(indexes.empty() ? "ROLLBACK TO indexes; RELEASE indexes" : "RELEASE indexes");
  return indexes;
}

void rebuild_indexes(Connection& session, const std::vector<RebuiltIndex>& indexes) {
  if (!indexes.empty()) session.run("SET LOCAL default_tablespace = ''");
  for (const auto& index : indexes) session.run(index.create);
}

}  // namespace convoy::pg
