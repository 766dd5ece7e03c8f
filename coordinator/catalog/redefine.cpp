#include "coordinator/catalog/redefine.h"

#include <fmt/core.h>

#include "coordinator/sql/types.h"

namespace convoy::catalog {
namespace {

// The statements that give a new view of the same name and place what this one has.
std::vector<std::string> describe_rights(pg::Connection& session, const Relation& view) {
  std::vector<std::string> statements;
  for (const auto& row : session.run(R"(
      SELECT statement FROM pg_class c, LATERAL (
        SELECT 1, format('GRANT %s ON %s TO %s%s', privilege_type, $2::text,
          CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END,
          CASE WHEN is_grantable THEN ' WITH GRANT OPTION' END)
        FROM aclexplode(COALESCE(relacl, acldefault('r', relowner)))
        UNION ALL SELECT 2, format('COMMENT ON VIEW %s IS %L', $2::text, obj_description(c.oid, 'pg_class'))
        UNION ALL SELECT 3, format('ALTER VIEW %s OWNER TO %s', $2::text, relowner::regrole)) AS steps(place, statement)
      WHERE c.oid = $1 ORDER BY place)",
                                     {view.oid, view.sql()})) {
    statements.push_back(row.text(0));
  }
  return statements;
}

void check_remakable(pg::Connection& session, const Relation& view) {
  const auto found = session.run(R"(
      SELECT DISTINCT format('the view %s depends on it', ev_class::regclass)
      FROM pg_depend JOIN pg_rewrite r ON r.oid = objid
      WHERE classid = 'pg_rewrite'::regclass AND refclassid = 'pg_class'::regclass AND refobjid = $1 AND ev_class <> $1
      UNION ALL SELECT 'it has a trigger' FROM pg_trigger WHERE tgrelid = $1
      UNION ALL SELECT 'it has a rule' FROM pg_rewrite WHERE ev_class = $1 AND rulename <> '_RETURN'
      UNION ALL SELECT 'it has rights on single columns' FROM pg_attribute WHERE attrelid = $1 AND attacl IS NOT NULL)",
                                 {view.oid});
  if (found.empty()) return;
  throw pg::Error(
      {.sqlstate = "42P16",
       .message = fmt::format("The columns of the view {} cannot change, since {}.", view.name,
                              found.front().text(0)),
       .hint = "drop that first and make it again afterwards, or only add columns at the end"});
}

void remake_view(pg::Connection& session, sql::Span statement) {
  const auto name = sql::Cursor(statement.subspan(4)).dotted_name("the view's name");
  const auto view = require_table(session, sql::table_name(name));
  check_remakable(session, view);
  const auto rights = describe_rights(session, view);
  session.run("DROP VIEW " + view.sql());
  session.run(
      fmt::format("CREATE VIEW {} {}", view.sql(), sql::print(statement.subspan(4 + name.size()))));
  // Default privileges may have granted what was revoked from the old view.
  for (const auto& row : session.run(R"(
      SELECT DISTINCT CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END
      FROM pg_class, aclexplode(relacl) WHERE oid = $1::regclass AND grantee <> relowner)",
                                     {view.sql()})) {
    session.run(fmt::format("REVOKE ALL ON {} FROM {}", view.sql(), row.text(0)));
  }
  for (const auto& each : rights) session.run(each);
}

// Every value of `from` is then one of `to`.
bool is_wider(const ValueType& to, const ValueType& from) {
  if (from.modifier < 0 || to.modifier <= from.modifier || to.kind != from.kind) return false;
  if (to.kind == TypeKind::Numeric) return (to.modifier & 0x7FF) == (from.modifier & 0x7FF);
  return to.name.starts_with("character varying") && from.name.starts_with("character varying");
}

}  // namespace

void replace_view(pg::Connection& session, sql::Span statement) {
  const bool was_idle = session.is_idle();
  if (was_idle) session.begin();
  session.run("SAVEPOINT convoy_view");
  try {
    session.run(sql::print(statement));
  } catch (const pg::Error& error) {
    if (error.fields.sqlstate != "42P16") throw;
    session.run("ROLLBACK TO convoy_view");
    remake_view(session, statement);
  }
  session.run("RELEASE convoy_view");
  if (was_idle) session.commit();
}

void widen_added_columns(pg::Connection& session, sql::Nodes& statement) {
  sql::Cursor cursor(statement);
  if (!cursor.accept({"ALTER", "TABLE"}) || sql::split(statement, "ADD").size() < 2) return;
  const auto name = cursor.dotted_name("the table's name");
  const auto relation = find_relation(session, sql::table_name(name));
  if (!relation) return;
  const Table table{*relation, describe_columns(session, *relation)};
  std::vector<sql::Nodes> actions;
  for (const auto action : sql::split(cursor.rest())) {
    auto& out = actions.emplace_back(action.begin(), action.end());
    if (action.size() < 3 || !action[0].is("ADD")) continue;
    sql::Cursor rest(action.subspan(2));
    const auto* column = table.find(action[1].text);
    const auto type = sql::take_type(rest, sql::Dialect::Postgres);
    if (column != nullptr && type && rest.done() && is_wider(*type, column->type)) {
      out = sql::compose("ALTER $1 TYPE " + type->name, {action.subspan(1, 1)},
                         action[0].byte_offset);
    }
  }
  statement = sql::compose("ALTER TABLE $1 $2", {name, sql::with_commas(actions)},
                           statement[0].byte_offset);
}

}  // namespace convoy::catalog
