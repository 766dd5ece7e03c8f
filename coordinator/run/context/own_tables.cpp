#include "coordinator/run/context/own_tables.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "common/hash.h"
#include "common/hint.h"
#include "common/pg/ledger.h"
#include "common/pg/quote.h"
#include "coordinator/run/context/error_tables.h"

namespace convoy::run {
namespace {

constexpr std::string_view mark_start = "Made by Convoy: ";
constexpr size_t longest_name = 63;

std::string mark_of(OwnTable kind) {
  constexpr std::array names{"ledger", "work table", "error table 1", "error table 2"};
  return fmt::format("{}{}, format {}", mark_start, names.at(static_cast<size_t>(kind)),
                     kind == OwnTable::Ledger ? 3 : 1);
}

bool is_older_ledger(std::string_view comment) {
  return comment == std::string(mark_start) + "ledger, format 1" ||
         comment == std::string(mark_start) + "ledger, format 2";
}

std::optional<std::string> comment_of(pg::Connection& session, const std::string& table) {
  const auto found = session.run(
      "SELECT obj_description(oid, 'pg_class') FROM pg_class WHERE oid = to_regclass($1)", {table});
  return found.empty() ? std::nullopt : std::optional(found.front().text(0));
}

// The server would cut a long name, and with it the ending that sets it apart.
std::string fitted(const std::string& name, const std::string& ending) {
  if (name.size() + ending.size() <= longest_name) return name + ending;
  size_t kept = longest_name - ending.size() - 9;
  while (continues_character(name[kept])) --kept;
  return name.substr(0, kept) + "_" + to_hex(hash_bytes(name)).substr(0, 8) + ending;
}

// Runs an ALTER or DROP of an error table only if the table is to be had at once: while it waited
// for a reader, every other client would wait behind it. A dry run would keep the lock to its end,
// so it changes only a table that it has locked already, by making it.
std::string if_free(pg::Connection& session, const std::string& table, const std::string& change) {
  const auto is_locked = fmt::format(
      "EXISTS (SELECT FROM pg_locks WHERE relation = {}::regclass AND pid = pg_backend_pid() AND "
      "mode = 'AccessExclusiveLock')",
      pg::quote_literal(table));
  return "DO " + pg::quote_literal(fmt::format(
                     "DECLARE usual text := current_setting('lock_timeout'); BEGIN IF {} THEN "
                     "SET LOCAL lock_timeout = '50ms'; {}; PERFORM set_config('lock_timeout', "
                     "usual, true); END IF; "
                     "EXCEPTION WHEN lock_not_available OR dependent_objects_still_exist OR "
                     "insufficient_privilege OR too_many_columns OR duplicate_column THEN END",
                     session.is_idle() ? "true" : is_locked, change));
}

bool is_empty(pg::Connection& session, const std::string& table) {
  return session.run(fmt::format("SELECT FROM {} LIMIT 1", table)).empty();
}

// Nothing depends on its success: the workers write to the columns that they find.
void add_missing_columns(pg::Connection& session, const ErrorTable& table) {
  const auto present = catalog::describe_columns(
      session, catalog::find_relation(session, sql::parse_table_name(table.name)).value());
  std::vector<std::string> additions;
  for (const auto& column : table.columns) {
    const auto found = std::ranges::find(present, column.name, &catalog::Column::name);
    if (found == present.end()) {
      additions.push_back(fmt::format("ADD {} {}", pg::quote_name(column.name), column.type.name));
    } else if (found->type.name != column.type.name && !is_empty(session, table.name)) {
      throw Failure(
          fmt::format(
              "the error table {} has rows of an earlier job, in which column {} was {} and not {}",
              table.name, column.name, found->type.name, column.type.name),
          hint_for_each("rename or drop it, or name another as ErrorTable2",
                        "rename or drop it, or give --work-schema", "rename or drop it"));
    }
  }
  if (additions.empty()) return;
  session.run(
      if_free(session, table.name, fmt::format("ALTER TABLE {} {}", table.name, join(additions))));
}

// A reader such as pg_dump, or a view, may stand in the way, and must not hold the job up.
void drop_if_free(pg::Connection& session, const std::string& tables) {
  const auto block = fmt::format(
      "BEGIN SET LOCAL lock_timeout = '1s'; DROP TABLE {}; "
      "EXCEPTION WHEN lock_not_available OR dependent_objects_still_exist OR "
      "insufficient_privilege THEN END",
      tables);
  session.run("DO " + pg::quote_literal(block));
}

void drop_if_empty(Database& database, const std::string& table) {
  auto& session = database.session();
  const auto drop = if_free(session, table, "DROP TABLE " + table);
  session.begin();
  if (database.is_alone_with(table) && is_empty(session, table)) session.run(drop);
  session.commit();
}

void prepare_error_table(Database& database, const ErrorTable& table) {
  auto& session = database.session();
  const auto exists = [&] { return own_table_exists(session, table.name, table.kind); };
  database.share_name(table.name);
  if (table.kind == OwnTable::Violations && exists()) drop_if_empty(database, table.name);
  if (exists()) return add_missing_columns(session, table);
  // Jobs that add to one table may start together.
  session.begin();
  session.run("SELECT pg_advisory_xact_lock($1)", {hash_bytes("convoy makes " + table.name)});
  if (!exists()) create_own_table(session, table.name, table.kind, table.definition());
  session.commit();
}

}  // namespace

catalog::Relation place_own_table(pg::Connection& session,
                                  const std::optional<sql::TableName>& given,
                                  const catalog::Table& target, const std::string& ending) {
  const auto name =
      given.value_or(sql::TableName{target.schema, fitted(lower(target.name), ending)});
  if (auto existing = catalog::find_relation(session, name)) return *existing;
  const auto schema = name.schema.empty() ? session.run("SELECT current_schema").front().text(0)
                                          : catalog::require_schema(session, name.schema);
  return {.schema = schema.empty() ? target.schema : schema, .name = fitted(lower(name.name), "")};
}

bool own_table_exists(pg::Connection& session, const std::string& table, OwnTable kind) {
  const auto comment = comment_of(session, table);
  if (!comment || *comment == mark_of(kind)) return comment.has_value();
  if (kind == OwnTable::Ledger && is_older_ledger(*comment)) {
    session.run(fmt::format("ALTER TABLE {0} {1}; COMMENT ON TABLE {0} IS {2}", table,
                            pg::ledger_migration, pg::quote_literal(mark_of(kind))));
    return true;
  }
  const auto* attribute = kind == OwnTable::Rejects      ? "ErrorTable1"
                          : kind == OwnTable::Violations ? "ErrorTable2"
                                                         : "LogTable";
  const auto problem = comment->starts_with(mark_start)
                           ? fmt::format("is of another kind or format ({})", *comment)
                           : "Convoy did not make it";
  throw Failure(fmt::format("the table {} exists, but {}", table, problem),
                hint_for_each(fmt::format("drop or rename it, or name another as {}", attribute),
                              "drop or rename it, or give --work-schema", "drop or rename it"));
}

std::vector<std::string> find_ledgers(pg::Connection& session, const catalog::Relation& target,
                                      const std::string& other_schema) {
  const auto name = lower(target.name);
  const auto numbered = fitted(name, "_ledger_01234567");
  std::vector<std::string> ledgers;
  for (const auto& row : session.run(
           "SELECT nspname, relname FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace "
           "WHERE (relname = $1 OR relname BETWEEN ($2 || '00000000')::name AND ($2 || 'g')::name) "
           "AND nspname IN ($3, $4) AND pg_has_role(relowner, 'USAGE') "
           "AND starts_with(obj_description(c.oid, 'pg_class'), $5)",
           {fitted(name, "_ledger"), numbered.substr(0, numbered.size() - 8), target.schema,
            other_schema, std::string(mark_start) + "ledger"})) {
    ledgers.push_back(catalog::Relation{.schema = row.text(0), .name = row.text(1)}.sql());
  }
  return ledgers;
}

bool is_ledger(pg::Connection& session, const std::string& table) {
  return comment_of(session, table).value_or("").starts_with(std::string(mark_start) + "ledger");
}

bool is_error_table(const catalog::Relation& relation) {
  return relation.comment == mark_of(OwnTable::Rejects) ||
         relation.comment == mark_of(OwnTable::Violations);
}

void create_own_table(pg::Connection& session, const std::string& table, OwnTable kind,
                      const std::string& definition) {
  try {
    session.run(fmt::format("CREATE {0} TABLE {1} ({2}); COMMENT ON TABLE {1} IS {3}",
                            kind == OwnTable::Work ? "UNLOGGED" : "", table, definition,
                            pg::quote_literal(mark_of(kind))));
  } catch (const pg::Error& error) {
    if (error.fields.sqlstate != "42501") throw;
    throw pg::Error({"42501",
                     fmt::format("{}: making the table {} needs the CREATE privilege on its schema",
                                 error.fields.message, table),
                     "grant it, or name a schema where the role has it with --work-schema"});
  }
}

catalog::Relation with_ending(const catalog::Relation& relation, const std::string& ending) {
  return {.schema = relation.schema, .name = fitted(relation.name, ending)};
}

catalog::Relation distinct_name(const catalog::Relation& wanted, std::set<std::string>& taken) {
  auto name = wanted;
  for (int number = 2; !taken.insert(name.sql()).second; ++number) {
    name = with_ending(wanted, fmt::format("_{}", number));
  }
  return name;
}

void name_error_tables(pg::Connection& session, const plan::Inserts& inserts,
                       const catalog::Table& target, TargetPlan& plan,
                       std::set<std::string>& taken) {
  auto& tables = plan.tables;
  tables.rejects = place_own_table(session, inserts.error_table1, target, "_et").sql();
  if (!plan.target.keyed) return;
  tables.violations =
      distinct_name(place_own_table(session, inserts.error_table2, target, "_uv"), taken).sql();
  tables.violation_columns = violation_column_names(plan.kind, target);
}

void prepare_error_tables(Database& database, const TargetPlan& plan) {
  for (const auto& table : error_tables_of(plan)) prepare_error_table(database, table);
}

void drop_own_tables(Database& database, TargetResult& lists) {
  auto& session = database.session();
  const auto is_own = [&](const std::string& table) {
    return comment_of(session, table).value_or("").starts_with(mark_start);
  };
  const auto forget_missing = [&] {
    std::erase_if(lists.scratch_tables, [&](const std::string& table) { return !is_own(table); });
  };
  forget_missing();
  if (!lists.scratch_tables.empty()) drop_if_free(session, join(lists.scratch_tables));
  forget_missing();
  // A ledger that kept its rows would look like that of an unfinished run.
  for (const auto& table : lists.scratch_tables) session.run("DELETE FROM " + table);
  for (const auto& table : lists.error_tables) {
    // First, so that of jobs that end together, the last finds itself alone.
    database.unshare_name(table);
    if (is_own(table)) drop_if_empty(database, table);
  }
  lists.error_tables.clear();
  for (const auto& table : lists.kept_tables) {
    if (is_own(table)) session.run("DELETE FROM " + table);
  }
  lists.kept_tables.clear();
}

}  // namespace convoy::run
