#include "coordinator/catalog/behaviour.h"

#include <fmt/core.h>

#include "common/pg/quote.h"

namespace convoy::catalog {
namespace {

// The table $1 with its partitions and other children.
constexpr std::string_view tree = R"(
    WITH RECURSIVE tree(id) AS (
      SELECT $1::oid UNION SELECT inhrelid FROM pg_inherits JOIN tree ON id = inhparent))";

pg::Result about(pg::Connection& session, const Table& table, std::string_view query) {
  return session.run(fmt::format("{} {}", tree, query), {table.oid});
}

void describe_indexes(pg::Connection& session, const Table& table, Behaviour& behaviour) {
  int64_t last = 0;
  for (const auto& row : about(session, table, R"(
      SELECT indexrelid, relname, indisunique OR indisexclusion, attname, place IS NOT NULL,
        plain, indrelid = $1 AND indisvalid AND indpred IS NULL AND indexprs IS NULL AND
          bool_and(plain OR place IS NULL) OVER (PARTITION BY indexrelid)
      FROM pg_index JOIN tree ON id = indrelid JOIN pg_class c ON c.oid = indexrelid
      JOIN pg_attribute ON attrelid = indrelid AND attnum > 0,
      array_position((indkey::int2[])[:indnkeyatts - 1], attnum) AS place,
      LATERAL (SELECT COALESCE(indisunique AND indcollation[place - 1] = attcollation AND
        pg_get_indexdef(indexrelid) !~ 'NULLS NOT DISTINCT', false)) AS kind(plain)
      WHERE NOT relispartition AND (place IS NOT NULL OR EXISTS (
        SELECT FROM pg_depend WHERE (objid, refobjid, refobjsubid) = (indexrelid, indrelid, attnum))
        OR indisexclusion AND indexprs IS NOT NULL)
      ORDER BY NOT indisprimary, indexrelid)")) {
    if (row.flag(4)) behaviour.indexed.insert(row.text(3));
    if (!row.flag(2)) continue;
    auto& indexes = behaviour.unique_indexes;
    if (std::exchange(last, row.integer(0)) != row.integer(0)) {
      indexes.push_back({.name = row.text(1), .is_exact = row.flag(6)});
    }
    indexes.back().inputs.insert(row.text(3));
    if (row.flag(5)) indexes.back().columns.insert(row.text(3));
  }
}

void describe_checks(pg::Connection& session, const Table& table, Behaviour& behaviour) {
  for (const auto& row : session.run(R"(
      SELECT pg_get_expr(conbin, conrelid), conname FROM pg_constraint
      WHERE conrelid = $1 AND contype = 'c' AND NOT starts_with(conname, 'convoy_') ORDER BY conname)",
                                     {table.oid})) {
    behaviour.rules.push_back(
        {row.text(0),
         {},
         "23514",
         fmt::format(R"(new row for relation "{}" violates check constraint "{}")", table.name,
                     row.text(1))});
  }
  const auto bounds = about(session, table, R"(
      SELECT COALESCE(string_agg(COALESCE(pg_get_partition_constraintdef(id), 'true'), ' OR '), 'false')
      FROM tree JOIN pg_class ON oid = id WHERE relkind <> 'p')")
                          .front()
                          .text(0);
  if (bounds != "true") {
    behaviour.rules.push_back(
        {bounds,
         {},
         "23514",
         fmt::format(R"(no partition of relation "{}" found for row)", table.name)});
  }
}

void describe_foreign_keys(pg::Connection& session, const Table& table, Behaviour& behaviour) {
  int64_t last = 0;
  for (const auto& row : session.run(R"(
      SELECT k.oid, conname, child.attname,
        string_agg(format('convoy_new.%I IS NULL', child.attname), ' OR ') OVER whole,
        string_agg(format('convoy_parent.%I = convoy_new.%I', parent.attname, child.attname), ' AND ') OVER whole,
        confrelid::regclass,
        confmatchtype = 's' AND has_table_privilege(confrelid, 'SELECT') AND NOT row_security_active(confrelid)
      FROM pg_constraint k, unnest(conkey, confkey) AS pair(child, parent), pg_attribute child, pg_attribute parent
      WHERE conrelid = $1 AND contype = 'f' AND (child.attrelid, child.attnum) = (conrelid, pair.child)
        AND (parent.attrelid, parent.attnum) = (confrelid, pair.parent)
        AND NOT EXISTS (SELECT FROM pg_constraint up WHERE up.oid = k.conparentid AND up.conrelid = $1)
      WINDOW whole AS (PARTITION BY k.oid) ORDER BY k.oid)",
                                     {table.oid})) {
    if (std::exchange(last, row.integer(0)) != row.integer(0)) {
      behaviour.rules.push_back(
          {fmt::format("{} OR EXISTS (SELECT FROM {} AS convoy_parent WHERE {})", row.text(3),
                       row.text(5), row.text(4)),
           {},
           "23503",
           fmt::format(R"(insert or update on table "{}" violates foreign key constraint "{}")",
                       table.name, row.text(1))});
    }
    behaviour.rules.back().columns.push_back(row.text(2));
    behaviour.has_unknown_rules |= !row.flag(6);
  }
  for (const auto& row : about(session, table, R"(
      SELECT attname FROM pg_constraint JOIN tree ON id = confrelid
      JOIN pg_attribute ON attrelid = confrelid AND attnum = ANY (confkey))")) {
    behaviour.referenced.insert(row.text(0));
  }
}

// In tgtype, 1 is FOR EACH ROW, 2 is BEFORE and 64 is INSTEAD OF. 28 covers the three changes.
void describe_triggers(pg::Connection& session, const Table& table, Behaviour& behaviour) {
  for (const auto& row : about(session, table, R"sql(
      SELECT tgtype & 1 = 0, tgtype & 66 <> 0, attname
      FROM pg_trigger JOIN tree ON id = tgrelid JOIN pg_proc p ON p.oid = tgfoid
      LEFT JOIN pg_attribute ON attrelid = $1 AND attnum > 0 AND tgtype & 2 = 2 AND (
        prosrc ~* '\mnew\s*:=|\minto\s+(strict\s+)?new\M(?!\.)' OR lower(attname) IN (
          SELECT COALESCE(found[1], found[2]) FROM regexp_matches(lower(prosrc),
            '(?:^|;|\m(?:begin|then|else|loop)\M)\s*(?:--[^\n]*\s*)*new\."?(\w+)"?\s*:?=|\minto\s+(?:strict\s+)?new\."?(\w+)',
            'g') AS found))
      WHERE NOT tgisinternal AND tgenabled <> 'D' AND tgtype & 28 <> 0)sql")) {
    behaviour.has_triggers = true;
    behaviour.sees_statements |= row.flag(0);
    behaviour.filters_rows |= !row.flag(0) && row.flag(1);
    if (!row.is_null(2)) behaviour.set_by_triggers.insert(row.text(2));
  }
}

// Whether a chain of foreign keys or of inheritance leads from one of the tables to one of them.
bool are_related(pg::Connection& session, const std::string& oids) {
  return !session
              .run(R"(
      WITH RECURSIVE link(parent, child) AS (
        SELECT confrelid, conrelid FROM pg_constraint WHERE contype = 'f'
        UNION ALL SELECT inhparent, inhrelid FROM pg_inherits),
      below(id) AS (SELECT child FROM link WHERE parent = ANY ($1::oid[])
        UNION SELECT child FROM link JOIN below ON id = parent)
      SELECT FROM below WHERE id = ANY ($1::oid[]))",
                   {oids})
              .empty();
}

// Follows names through the user's functions, views and triggers. Text in quotes can be run only by
// EXECUTE. Code that only reads other tables, or only adds to them, has the same effect in any
// order.
bool run_meddling_code(pg::Connection& session, const std::string& oids,
                       const std::vector<std::string>& words_read) {
  return !session
              .run(R"(
      WITH RECURSIVE tree(id) AS (
        SELECT unnest($1::oid[]) UNION SELECT inhrelid FROM pg_inherits JOIN tree ON id = inhparent),
      start(word) AS (
        SELECT unnest($2::text[]) COLLATE "C"
        UNION SELECT lower(proname) FROM pg_trigger JOIN tree ON id = tgrelid JOIN pg_proc p ON p.oid = tgfoid
          WHERE NOT tgisinternal AND tgenabled <> 'D'
        UNION SELECT lower(proname) FROM pg_depend JOIN pg_proc p ON p.oid = refobjid WHERE objid IN (
          SELECT oid FROM pg_constraint JOIN tree ON id = conrelid UNION ALL
          SELECT oid FROM pg_attrdef JOIN tree ON id = adrelid UNION ALL
          SELECT oid FROM pg_policy JOIN tree ON id = polrelid)),
      reached(word, in_code) AS (
        SELECT word, false FROM start
        UNION SELECT found[1] COLLATE "C", true FROM reached, LATERAL (
          SELECT COALESCE(pg_get_function_sqlbody(oid), prosrc) COLLATE "C" FROM pg_proc
            WHERE lower(proname) = word AND oid >= 16384
          UNION ALL SELECT pg_get_viewdef(oid) FROM pg_class WHERE relname = word::name AND relkind = 'v'
          UNION ALL SELECT tgfoid::regproc::text FROM pg_trigger JOIN pg_class c ON c.oid = tgrelid
            WHERE relname = word::name AND NOT tgisinternal) AS code(source),
          regexp_matches(regexp_replace(lower(source), '''[^'']*''|--[^\n]*|distinct\s+from', '', 'g'), '\w+', 'g') AS found)
      SELECT FROM reached HAVING
        bool_or(word IN (SELECT lower(relname) FROM pg_class JOIN tree ON id = oid)) OR
        bool_or(in_code AND word IN ('execute', 'update', 'delete', 'merge')) OR
        bool_or(in_code AND word = 'insert') AND bool_or(word = 'from'))",
                   {oids, pg::array_of(words_read)})
              .empty();
}

}  // namespace

Behaviour describe_behaviour(pg::Connection& session, const Table& table) {
  Behaviour behaviour{.sees_statements = table.has_rules};
  describe_indexes(session, table, behaviour);
  describe_checks(session, table, behaviour);
  describe_foreign_keys(session, table, behaviour);
  describe_triggers(session, table, behaviour);
  const auto facts = about(session, table, R"(
      SELECT EXISTS (SELECT FROM pg_class JOIN tree ON id = oid WHERE id <> $1 AND (NOT relispartition OR relkind = 'f'))
        OR EXISTS (SELECT FROM pg_constraint JOIN tree ON id = conrelid WHERE id <> $1 AND conislocal AND contype IN ('c', 'f') AND conparentid = 0)
        OR EXISTS (SELECT FROM pg_attribute own JOIN tree ON id = attrelid JOIN pg_attribute top USING (attname)
          WHERE top.attrelid = $1 AND own.attnotnull AND NOT top.attnotnull))");
  behaviour.has_unknown_rules |= table.has_row_security || facts.front().flag(0);
  return behaviour;
}

bool may_interact(pg::Connection& session, const std::vector<Table>& tables,
                  const std::vector<std::string>& words_read) {
  std::vector<std::string> oids;
  for (const auto& table : tables) {
    if (table.has_rules || (table.kind != 'r' && table.kind != 'p')) return true;
    oids.push_back(std::to_string(table.oid));
  }
  return are_related(session, pg::array_of(oids)) ||
         run_meddling_code(session, pg::array_of(oids), words_read);
}

}  // namespace convoy::catalog
