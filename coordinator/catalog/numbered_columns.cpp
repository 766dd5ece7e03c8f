#include "coordinator/catalog/numbered_columns.h"

#include <set>

#include "common/pg/quote.h"

namespace convoy::catalog {
namespace {

// `shown` has the columns $2 of the table $1, and for a view those that they stand for, by the
// origin that its stored query notes. `family` has the tables of all these, with their children and
// those that they are partitions of. The values are looked for in $1, the holder, which spares a
// role the rights on any other table, unless the sequence is only a child's.
//
// A default counts if it is nextval and nothing more, but for a cast. Its sequence is known by a
// dependency, or else by a name that is looked up at each call.
constexpr const char* numbered_columns = R"(
    WITH RECURSIVE shown(top, name, given) AS (
      SELECT $1::oid, given, given FROM unnest($2::name[]) AS given
      UNION SELECT step.* FROM shown, LATERAL (
        SELECT origin.attrelid, origin.attname, given
        FROM pg_rewrite JOIN pg_attribute own ON (own.attrelid, own.attname) = (ev_class, name),
          regexp_matches(ev_action::text, ' :resno ' || own.attnum ||
            ' :resname (?:\\.|[^ \\])+ :ressortgroupref \d+ :resorigtbl (\d+) :resorigcol (\d+) ', 'g') AS found,
          pg_attribute origin
        WHERE ev_class = top AND ev_type = '1'
          AND (origin.attrelid, origin.attnum) = (found[1]::oid, found[2]::int2)) AS step),
    below(top, id, holder) AS (
      SELECT top, top, $1::oid FROM shown
      UNION SELECT top, inhrelid, inhrelid FROM below JOIN pg_inherits ON inhparent = id),
    family AS (
      TABLE below UNION SELECT top, relid::oid, holder FROM below, pg_partition_ancestors(id) WHERE id = top),
    drawing AS (
      SELECT holder, CASE holder WHEN $1 THEN given ELSE name END AS held_as, id, attnum,
        CASE typtype WHEN 'd' THEN typbasetype ELSE atttypid END AS type,
        COALESCE((SELECT objid FROM pg_depend JOIN pg_sequence ON seqrelid = objid
          WHERE (classid, refclassid) = ('pg_class'::regclass, 'pg_class'::regclass)
            AND (refobjid, refobjsubid, deptype) = (attrelid, attnum::integer, 'i')),
          CASE WHEN called IS NOT NULL THEN COALESCE(
            (SELECT refobjid FROM pg_depend JOIN pg_sequence ON seqrelid = refobjid
             WHERE (classid, objid) = (COALESCE(d.tableoid, t.tableoid), COALESCE(d.oid, t.oid))
               AND refclassid = 'pg_class'::regclass LIMIT 1),
            to_regclass(replace(called, '''''', ''''))::oid) END) AS sequence
      FROM family JOIN shown USING (top)
      JOIN pg_attribute ON (attrelid, attname) = (id, name)
      JOIN pg_type t ON t.oid = atttypid AND typcategory = 'N'
        AND (atthasdef OR attidentity <> '' OR typdefaultbin IS NOT NULL)
      LEFT JOIN pg_attrdef d ON (adrelid, adnum) = (attrelid, attnum),
      substring(pg_get_expr(COALESCE(adbin, typdefaultbin), attrelid),
        '^\(?nextval\(\(?''((?:[^'']|'''')+)''(?:::text\))?::regclass\)(?:\)::[a-z]+)?$') AS called)
    SELECT format('%s.%I', h.relnamespace::regnamespace, h.relname), quote_ident(held_as),
      format('%s.%I', s.relnamespace::regnamespace, s.relname), seqincrement,
      CASE WHEN seqincrement > 0 THEN least(seqmax, widest) ELSE greatest(seqmin, -widest - 1) END, seqcache,
      has_column_privilege(holder, held_as, 'SELECT') AND has_schema_privilege(h.relnamespace, 'USAGE'),
      has_sequence_privilege(sequence, 'SELECT') AND reachable, has_sequence_privilege(sequence, 'USAGE') AND reachable,
      has_sequence_privilege(sequence, 'UPDATE') AND reachable, quick
    FROM (
      SELECT holder, held_as, sequence,
        min(CASE type WHEN 'int2'::regtype THEN 32767 WHEN 'int4'::regtype THEN 2147483647 END) AS widest,
        bool_or(EXISTS (SELECT FROM pg_index JOIN pg_class i ON i.oid = indexrelid JOIN pg_am m ON m.oid = relam
            WHERE indrelid = id AND indkey[0] = attnum AND indisvalid AND indpred IS NULL AND amname = 'btree')
          OR EXISTS (SELECT FROM pg_class WHERE oid = id AND relkind = 'r' AND NOT relhassubclass
            AND pg_relation_size(oid) < 1 << 20)) AS quick
      FROM drawing WHERE holder = $1 OR NOT EXISTS (SELECT FROM drawing own WHERE own.holder = $1 AND own.sequence = drawing.sequence)
      GROUP BY holder, held_as, sequence) AS pairs
    JOIN pg_sequence ON seqrelid = sequence JOIN pg_class s ON s.oid = sequence JOIN pg_class h ON h.oid = holder,
    has_schema_privilege(s.relnamespace, 'USAGE') AS reachable
    ORDER BY sequence, holder, held_as)";

}  // namespace

std::vector<std::string> may_be_numbered(const Table& table,
                                         const std::vector<std::string>& columns) {
  const bool has_other_defaults = table.kind == 'v' || table.has_relatives;
  const std::set given(columns.begin(), columns.end());
  std::vector<std::string> candidates;
  for (const auto& column : table.columns) {
    if ((column.varies || has_other_defaults) && is_number(column.type.kind) &&
        given.contains(column.name)) {
      candidates.push_back(column.name);
    }
  }
  return candidates;
}

std::vector<NumberedColumn> find_numbered_columns(pg::Connection& session, const Table& table,
                                                  const std::vector<std::string>& columns) {
  const auto candidates = may_be_numbered(table, columns);
  std::vector<NumberedColumn> found;
  if (candidates.empty()) return found;
  // The planner expects thousands of rows, and would spend seconds compiling the query.
  session.run("SET LOCAL jit = off");
  for (const auto& row : session.run(numbered_columns, {table.oid, pg::array_of(candidates)})) {
    found.push_back({row.text(0), row.text(1), row.text(2), row.integer(3), row.integer(4),
                     row.integer(5), row.flag(6), row.flag(7), row.flag(8), row.flag(9),
                     row.flag(10)});
  }
  return found;
}

}  // namespace convoy::catalog
