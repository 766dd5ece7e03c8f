#include "coordinator/catalog/global_temporary.h"

#include <fmt/core.h>

#include "common/pg/quote.h"

namespace convoy::catalog {
namespace {

// A CHECK that is never true. Its name is what other clients are told when they insert a row.
constexpr const char* mark = "convoy_global_temporary_table_holds_no_rows";
constexpr const char* preserve_rows = "ON COMMIT PRESERVE ROWS";
constexpr const char* delete_rows = "ON COMMIT DELETE ROWS";

// The oid tells apart tables of one name, and outlasts a RENAME. The name follows, for messages.
std::string instance_prefix(const Relation& table) {
  return fmt::format("convoy_temp_{}_", table.oid);
}

// The server cuts a name that is too long.
std::string instance_name(const Relation& table) {
  return "pg_temp." + pg::quote_name(instance_prefix(table) + table.name);
}

// Its comment is the shape of the table that it was made from.
std::optional<Relation> find_instance(pg::Connection& session, const Relation& table) {
  const auto found = session.run(R"(
      SELECT c.oid, nspname, relname, obj_description(c.oid, 'pg_class')
      FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
      WHERE relname LIKE $1 AND relnamespace = pg_my_temp_schema() AND relkind = 'r')",
                                 {replace_all(instance_prefix(table), "_", "\\_") + "%"});
  if (found.empty()) return std::nullopt;
  const auto& row = found.front();
  return Relation{static_cast<uint32_t>(row.integer(0)), row.text(1), row.text(2), 'r',
                  row.text(3)};
}

// Changes with the table's columns, defaults and checks.
std::string shape_of(pg::Connection& session, const Relation& table) {
  return session
      .run(R"(
      SELECT concat_ws(' ',
        ARRAY(SELECT (attname, atttypid, atttypmod, attcollation, attnotnull, attidentity) FROM pg_attribute
              WHERE attrelid = $1 AND attnum > 0 ORDER BY attnum),
        ARRAY(SELECT oid FROM pg_attrdef WHERE adrelid = $1 ORDER BY 1),
        ARRAY(SELECT oid FROM pg_constraint WHERE conrelid = $1 AND contype = 'c' ORDER BY 1)))",
           {table.oid})
      .front()
      .text(0);
}

Relation make_instance(pg::Connection& session, const Relation& table, const std::string& on_commit,
                       const std::string& shape) {
  const auto name = instance_name(table);
  session.run(fmt::format(
      "CREATE TEMP TABLE {0} (LIKE {1} INCLUDING ALL EXCLUDING INDEXES EXCLUDING STATISTICS) {2};"
      "ALTER TABLE {0} DROP CONSTRAINT {3}; COMMENT ON TABLE {0} IS {4}",
      name, table.sql(), on_commit, mark, pg::quote_literal(shape)));
  return find_instance(session, table).value();
}

// Gives the instance the indexes that the table has now. LIKE would lose the ends of their names,
// which mark helper indexes.
void copy_indexes(pg::Connection& session, const Relation& table, const Relation& instance) {
  for (const auto& row :
       session.run(R"(
      WITH indexes AS (
        SELECT indrelid, relname, pg_get_constraintdef(k.oid) AS constraint_sql,
          CASE WHEN indisunique THEN 'UNIQUE ' ELSE '' END AS kind, indexrelid,
          format('convoy_index_%s_%s', indexrelid,
            CASE WHEN octet_length(right(relname, 36)) <= 36 THEN right(relname, 36) ELSE right(relname, 9) END) AS copy
        FROM pg_index JOIN pg_class c ON c.oid = indexrelid
        LEFT JOIN pg_constraint k ON (conrelid, conindid) = (indrelid, indexrelid) AND contype IN ('p', 'u', 'x')
        WHERE indrelid IN ($1, $2) AND indisvalid)
      SELECT 1, CASE WHEN constraint_sql IS NULL THEN format('DROP INDEX pg_temp.%I', relname)
        ELSE format('ALTER TABLE %s DROP CONSTRAINT %I', $3::text, relname) END
      FROM indexes WHERE indrelid = $2 AND starts_with(relname, 'convoy_index_')
        AND relname NOT IN (SELECT copy FROM indexes WHERE indrelid = $1)
      UNION ALL SELECT 2, CASE WHEN constraint_sql IS NULL THEN format('CREATE %sINDEX %I ON %s %s', kind, copy, $3::text,
          substr(pg_get_indexdef(indexrelid), 1 + length(format('CREATE %sINDEX %I ON %I.%I ', kind, relname, $4::text, $5::text))))
        ELSE format('ALTER TABLE %s ADD CONSTRAINT %I %s', $3::text, copy, constraint_sql) END
      FROM indexes WHERE indrelid = $1 AND copy NOT IN (SELECT relname FROM indexes WHERE indrelid = $2)
      ORDER BY 1)",
                   {table.oid, instance.oid, instance.sql(), table.schema, table.name})) {
    session.run(row.text(1));
  }
}

}  // namespace

void mark_global_temporary(pg::Connection& session, const Relation& table, bool keeps_rows) {
  session.run(
      fmt::format("ALTER TABLE {0} DROP CONSTRAINT IF EXISTS {1}, ADD CONSTRAINT {1} CHECK (false "
                  "AND {2} = '')",
                  table.sql(), mark, pg::quote_literal(keeps_rows ? preserve_rows : delete_rows)));
}

std::optional<std::string> on_commit_clause(pg::Connection& session, const Relation& relation) {
  if (relation.kind != 'r') return std::nullopt;
  const auto found = session.run(
      "SELECT strpos(pg_get_constraintdef(oid), $3) > 0 FROM pg_constraint "
      "WHERE conrelid = $1 AND conname = $2",
      {relation.oid, mark, preserve_rows});
  if (found.empty()) return std::nullopt;
  return found.front().flag(0) ? preserve_rows : delete_rows;
}

bool is_global_temporary(pg::Connection& session, const Relation& relation) {
  return on_commit_clause(session, relation).has_value();
}

Relation instance_of(pg::Connection& session, const Relation& relation) {
  const auto on_commit = on_commit_clause(session, relation);
  if (!on_commit) return relation;
  const auto shape = shape_of(session, relation);
  auto instance = find_instance(session, relation);
  if (instance && instance->comment != shape) {
    if (!session.run(fmt::format("SELECT FROM {} LIMIT 1", instance->sql())).empty()) {
      throw pg::Error(
          {.sqlstate = "55006",
           .message = fmt::format(
               "The global temporary table {} was altered while this session had rows in it.",
               relation.name),
           .hint = "alter it before the first INSERT, or delete its rows first"});
    }
    session.run("DROP TABLE " + instance->sql());
    instance.reset();
  }
  if (!instance) instance = make_instance(session, relation, *on_commit, shape);
  copy_indexes(session, relation, *instance);
  instance->comment = relation.comment;
  return *instance;
}

std::string code_for_instance(pg::Connection& session, const Relation& table) {
  const auto name = instance_name(table);
  return fmt::format(
      "IF to_regclass({0}) IS NULL THEN\nCREATE TEMP TABLE {1} (LIKE {2} INCLUDING ALL) {3};\n"
      "ALTER TABLE {1} DROP CONSTRAINT {4};\nEND IF;\n",
      pg::quote_literal(name), name, table.sql(), on_commit_clause(session, table).value(), mark);
}

void drop_instance(pg::Connection& session, const Relation& relation) {
  if (const auto instance = find_instance(session, relation)) {
    session.run("DROP TABLE " + instance->sql());
  }
}

void refuse_global_temporary_target(pg::Connection& session, const Relation& target) {
  if (!is_global_temporary(session, target)) return;
  throw Failure(
      fmt::format("{} is a global temporary table, whose rows would end with the load's sessions",
                  target.name),
      "load an ordinary table, and fill this one from it in the step that uses it");
}

std::vector<std::string> tables_with_session_rows(pg::Connection& session) {
  std::vector<std::string> names;
  for (const auto& row : session.run(R"(
      SELECT DISTINCT relname FROM pg_constraint k JOIN pg_class c ON c.oid = conrelid
      WHERE conname = $1 AND strpos(pg_get_constraintdef(k.oid), $2) > 0)",
                                     {mark, preserve_rows})) {
    names.push_back(lower(row.text(0)));
  }
  return names;
}

}  // namespace convoy::catalog
