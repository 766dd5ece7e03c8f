#include "coordinator/catalog/views.h"

#include <fmt/core.h>

#include <algorithm>
#include <functional>

#include "common/hash.h"
#include "common/pg/quote.h"
#include "coordinator/catalog/global_temporary.h"
#include "coordinator/catalog/waiting_view.h"

namespace convoy::catalog {
namespace {

constexpr std::string_view columns_differ = "42P16";
// Ours, for a view that Convoy must leave alone.
constexpr std::string_view in_the_way = "2BP01";

struct View : Relation {
  std::string owner;  // Quoted.
  bool is_ours = false;
  std::string obstacle;  // Why its query cannot be put aside, if so.
};

// Who wrote a definition, and so whose rights it gets.
enum class Author : uint8_t { Caller, Owner };

// Undoes `work` and returns its error if that is the statement's fault, rather than the server's.
std::optional<pg::Error> attempt(pg::Connection& session, const std::function<void()>& work) {
  session.run("SAVEPOINT convoy_view");
  try {
    work();
  } catch (const pg::Error& error) {
    if (error.fault_kind() != FaultKind::Fatal ||
        is_one_of(error.fields.sqlstate.substr(0, 2), {"25", "53", "57", "58", "XX"})) {
      throw;
    }
    session.run("ROLLBACK TO convoy_view; RELEASE convoy_view");
    return error;
  }
  session.run("RELEASE convoy_view");
  return std::nullopt;
}

// What the server prints under these settings means the same to every session.
void with_fixed_settings(pg::Connection& session, const std::function<void()>& work) {
  const std::string set =
      "SELECT pg_catalog.set_config('search_path', $1, true), pg_catalog.set_config('DateStyle', "
      "$2, true), pg_catalog.set_config('IntervalStyle', $3, true)";
  const auto before = session.run(
      "SELECT current_setting('search_path'), current_setting('DateStyle'), "
      "current_setting('IntervalStyle')");
  session.run(set, {"pg_catalog, pg_temp", "ISO", "postgres"});
  work();
  session.run(set, {before.front().text(0), before.front().text(1), before.front().text(2)});
}

// Nothing if it is gone.
std::optional<View> describe_view(pg::Connection& session, uint32_t oid) {
  const auto found = session.run(R"(
      SELECT nspname, relname, relkind, relowner::regrole, pg_get_userbyid(relowner) = current_user, CASE
        WHEN relkind = 'm' THEN 'is a materialized view'
        WHEN pg_is_other_temp_schema(n.oid) THEN 'belongs to another session'
        WHEN NOT pg_has_role(relowner, 'USAGE') THEN format('belongs to the role %s', relowner::regrole)
        WHEN NOT has_schema_privilege(relowner, n.oid, 'CREATE') OR NOT has_schema_privilege(relowner, n.oid, 'USAGE')
          THEN format('belongs to the role %s, which lacks CREATE or USAGE on the schema', relowner::regrole)
        WHEN EXISTS (SELECT FROM pg_trigger WHERE tgrelid = c.oid) THEN 'has a trigger'
        WHEN EXISTS (SELECT FROM pg_rewrite WHERE ev_class = c.oid AND ev_type <> '1') THEN 'has a rule' END
      FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace WHERE c.oid = $1)",
                                 {oid});
  if (found.empty()) return std::nullopt;
  const auto& row = found.front();
  return View{
      {oid, row.text(0), row.text(1), row.text(2)[0]}, row.text(3), row.flag(4), row.text(5)};
}

pg::Error blocked_by(const View& view, const Relation& changed) {
  return pg::Error(
      {.sqlstate = std::string(in_the_way),
       .message = fmt::format("{} cannot be changed, since {}.{}{} {}.", changed.name, view.schema,
                              view.name, view.oid == changed.oid ? "" : ", which reads it,",
                              view.obstacle),
       .hint = "Convoy rebuilds only plain views of the job's role, or of a role that it is a "
               "member of; drop that one first and make it again afterwards"});
}

// LOCK TABLE would also lock all the tables that a view reads. Resetting an option that no view can
// have takes the same exclusive lock, and changes nothing.
void lock(pg::Connection& session, const Relation& view) {
  session.run(fmt::format("ALTER VIEW IF EXISTS {} RESET (user_catalog_table)", view.sql()));
}

// Even parsing a query can run its author's code, in the CHECK of a domain. After SET ROLE that
// code could take the caller's role back, but inside a SECURITY DEFINER function it cannot.
void run_as_owner(pg::Connection& session, const View& view, const std::string& sql) {
  if (view.is_ours) {
    session.run(sql, {});
    return;
  }
  const auto function =
      fmt::format("{}.convoy_as_owner_{}", pg::quote_name(view.schema), to_hex(random_number()));
  session.run(
      fmt::format("CREATE FUNCTION {0}(text) RETURNS void LANGUAGE plpgsql SECURITY DEFINER AS "
                  "'BEGIN EXECUTE $1; END'; ALTER FUNCTION {0}(text) OWNER TO {1}",
                  function, view.owner));
  session.run(fmt::format("SELECT {}($1::pg_catalog.text)", function), {sql});
  session.run(fmt::format("DROP FUNCTION {}(pg_catalog.text)", function));
}

// `command` is CREATE, or CREATE OR REPLACE.
void define(pg::Connection& session, std::string_view command, const View& view,
            const std::string& definition, Author author) {
  const auto sql = fmt::format("{} VIEW {} {}", command, view.sql(), definition);
  if (author == Author::Caller) {
    session.run(sql, {});
  } else {
    with_fixed_settings(session, [&] { run_as_owner(session, view, sql); });
  }
}

// Such as security_barrier, which replacing a view clears. The CHECK OPTION is not among them,
// since it is a part of the definition.
std::string describe_options(pg::Connection& session, const View& view) {
  return session
      .run(R"(
      SELECT string_agg(format('%I = %L', option_name, option_value), ', ')
      FROM pg_class, pg_options_to_table(reloptions) WHERE oid = $1 AND option_name <> 'check_option')",
           {view.oid})
      .front()
      .text(0);
}

void set_options(pg::Connection& session, const View& view, const std::string& options) {
  if (!options.empty()) session.run(fmt::format("ALTER VIEW {} SET ({})", view.sql(), options));
}

SavedView save(pg::Connection& session, const View& view) {
  SavedView saved;
  with_fixed_settings(session, [&] {
    saved.definition = session
                           .run(R"(
        SELECT concat((SELECT '(' || string_agg(quote_ident(attname), ', ' ORDER BY attnum) || ') '
                       FROM pg_attribute WHERE attrelid = c.oid AND attnum > 0),
          'AS', rtrim(pg_get_viewdef(c.oid), ';'),
          (SELECT ' WITH ' || upper(option_value) || ' CHECK OPTION' FROM pg_options_to_table(reloptions)
           WHERE option_name = 'check_option'))
        FROM pg_class c WHERE c.oid = $1)",
                                {view.oid})
                           .front()
                           .text(0);
  });
  for (const auto& row : session.run(R"(
      SELECT DISTINCT nspname, relname FROM pg_rewrite r
      JOIN pg_depend ON (classid, objid, refclassid) = (r.tableoid, r.oid, 'pg_class'::regclass)
      JOIN pg_class c ON c.oid = refobjid JOIN pg_namespace n ON n.oid = relnamespace
      WHERE ev_class = $1 AND c.oid <> $1 ORDER BY 1, 2)",
                                     {view.oid})) {
    saved.reads.push_back({row.text(0), row.text(1)});
  }
  return saved;
}

// Makes the view wait. It stays the same object, so the views that are stacked on it are untouched.
void suspend(pg::Connection& session, const View& view) {
  lock(session, view);
  const auto function = waiting_function_name(view);
  session.run(waiting_function_sql(function, view, save(session, view)));
  session.run(
      fmt::format("ALTER FUNCTION {0} OWNER TO {1}; GRANT EXECUTE ON FUNCTION {0} TO PUBLIC",
                  function, view.owner));
  const auto columns = session.run(R"(
      SELECT string_agg(format('CAST(NULL AS %s)%s AS %I', format_type(atttypid, atttypmod),
        ' COLLATE ' || NULLIF(attcollation, 0)::regcollation, attname), ', ' ORDER BY attnum)
      FROM pg_attribute WHERE attrelid = $1 AND attnum > 0)",
                                   {view.oid});
  const auto options = describe_options(session, view);
  define(session, "CREATE OR REPLACE", view,
         fmt::format("AS SELECT {} WHERE {}", columns.front().text(0), function), Author::Caller);
  set_options(session, view, options);
}

enum class Partitions : uint8_t { Without, With };

// The views that name the relation in their own query.
std::vector<View> readers_of(pg::Connection& session, const Relation& relation,
                             Partitions partitions) {
  std::vector<View> views;
  for (const auto& row : session.run(R"(
      WITH RECURSIVE tree(id) AS (
        SELECT $1::oid UNION SELECT inhrelid FROM pg_inherits JOIN tree ON id = inhparent AND $2::boolean)
      SELECT DISTINCT ev_class FROM tree JOIN pg_depend ON (refclassid, refobjid) = ('pg_class'::regclass, id)
      JOIN pg_rewrite r ON (r.tableoid, r.oid) = (classid, objid)
      WHERE ev_type = '1' AND ev_class <> $1 ORDER BY 1)",
                                     {relation.oid, partitions == Partitions::With})) {
    if (auto view = describe_view(session, static_cast<uint32_t>(row.integer(0)))) {
      views.push_back(std::move(*view));
    }
  }
  return views;
}

// Locks those that can be suspended. The list is read again, since waiting for a lock gives another
// session time to change it.
std::vector<View> lock_readers(pg::Connection& session, const Relation& relation,
                               Partitions partitions) {
  const auto readers = readers_of(session, relation, partitions);
  if (readers.empty()) return {};
  for (const auto& view : readers) {
    if (view.obstacle.empty()) lock(session, view);
  }
  return readers_of(session, relation, partitions);
}

void suspend_readers(pg::Connection& session, const Relation& relation,
                     Partitions partitions = Partitions::Without) {
  const auto readers = lock_readers(session, relation, partitions);
  for (const auto& view : readers) {
    if (!view.obstacle.empty()) throw blocked_by(view, relation);
  }
  for (const auto& view : readers) suspend(session, view);
}

// A statement that gives a new view something that the old one had.
struct Property {
  std::string column;  // Empty if it is of the whole view.
  std::string sql;
};

std::vector<Property> describe_properties(pg::Connection& session, const View& view) {
  std::vector<Property> properties;
  with_fixed_settings(session, [&] {
    for (const auto& row : session.run(R"(
        WITH parts(name, list, place, rights) AS (
          SELECT NULL::name, '', 0, COALESCE(relacl, acldefault('r', relowner)) FROM pg_class WHERE oid = $1
          UNION ALL SELECT attname, format('(%I)', attname), attnum, attacl FROM pg_attribute
          WHERE attrelid = $1 AND attnum > 0)
        SELECT name, format('GRANT %s %s ON %s TO %s%s', privilege_type, list, $2::text,
          CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END,
          CASE WHEN is_grantable THEN ' WITH GRANT OPTION' END)
        FROM parts, aclexplode(rights)
        UNION ALL SELECT name, format('COMMENT ON %s %s%s IS %L', CASE place WHEN 0 THEN 'VIEW' ELSE 'COLUMN' END,
          $2::text, '.' || quote_ident(name), description)
        FROM parts JOIN pg_description ON (objoid, classoid, objsubid) = ($1, 'pg_class'::regclass, place)
        UNION ALL SELECT name, format('ALTER VIEW %s ALTER %I SET DEFAULT %s', $2::text, name, pg_get_expr(adbin, adrelid))
        FROM parts JOIN pg_attrdef ON (adrelid, adnum) = ($1, place))",
                                       {view.oid, view.sql()})) {
      properties.push_back({row.text(0), row.text(1)});
    }
  });
  return properties;
}

void restore_properties(pg::Connection& session, const View& view,
                        const std::vector<Property>& properties) {
  session.run(fmt::format("ALTER VIEW {} OWNER TO {}", view.sql(), view.owner));
  // Default privileges may have granted what was revoked from the old view.
  for (const auto& row : session.run(R"(
      SELECT DISTINCT CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END
      FROM pg_class, aclexplode(COALESCE(relacl, acldefault('r', relowner))) WHERE oid = $1::regclass)",
                                     {view.sql()})) {
    session.run(fmt::format("REVOKE ALL ON {} FROM {}", view.sql(), row.text(0)));
  }
  std::vector<std::string> columns{""};
  for (const auto& row :
       session.run("SELECT attname FROM pg_attribute WHERE attrelid = $1::regclass AND attnum > 0",
                   {view.sql()})) {
    columns.push_back(row.text(0));
  }
  std::vector<std::string> statements;
  for (const auto& property : properties) {
    if (std::find(columns.begin(), columns.end(), property.column) != columns.end()) {
      statements.push_back(property.sql);
    }
  }
  with_fixed_settings(session, [&] {
    for (const auto& sql : statements) run_as_owner(session, view, sql);
  });
}

// Gives views their definitions, from the one that has changed up through those stacked on it.
class Rebuilder {
 public:
  // What happens if a view's columns must change, and a view that Convoy must leave alone reads it.
  enum class IfBlocked : uint8_t { Fail, KeepWaiting };

  Rebuilder(pg::Connection& session, IfBlocked if_blocked)
      : session_(&session), if_blocked_(if_blocked) {}

  void adopt(const Relation& relation) {
    for (const uint32_t oid : views_waiting_for(*session_, relation)) {
      // A view that is made anew has another oid, so look at each only when its turn comes.
      if (const auto view = describe_view(*session_, oid)) resume(*view, &relation);
    }
  }

  // Rebuilds the view if it waits, and reads `awaited` where that is given.
  void resume(const View& seen, const Relation* awaited = nullptr) {
    // Views that read each other could otherwise change each other's columns for ever.
    if (std::find(under_way_.begin(), under_way_.end(), seen.sql()) != under_way_.end()) return;
    if (!saved_for(seen, awaited)) return;
    lock(*session_, seen);
    const auto locked = describe_view(*session_, seen.oid);
    const auto waiting = saved_for(seen, awaited);
    if (!locked || !waiting) return;
    const auto& view = *locked;
    const auto& saved = *waiting->saved;
    const size_t depth = under_way_.size();
    const auto error = attempt(*session_, [&] {
      if (reads(saved, view)) throw pg::Error({"42P17", "it would read itself"});
      redefine(view, saved.definition, Author::Owner);
    });
    under_way_.resize(depth);
    if (!error) return;
    if (if_blocked_ == IfBlocked::Fail && error->fields.sqlstate == in_the_way) {
      throw pg::Error(error->fields);
    }
    // If even this is refused, the view fails with its earlier message.
    attempt(*session_,
            [&] { session_->run(waiting_function_sql(waiting->function, view, saved, &*error)); });
  }

  void redefine(const View& view, const std::string& definition, Author author) {
    under_way_.push_back(view.sql());
    const auto waiting = find_waiting(*session_, view);
    const auto options = describe_options(*session_, view);
    const auto error = attempt(
        *session_, [&] { define(*session_, "CREATE OR REPLACE", view, definition, author); });
    if (error && error->fields.sqlstate != columns_differ) throw pg::Error(error->fields);
    if (error) remake(view, definition, author);
    set_options(*session_, view, options);
    if (waiting) drop_function(*session_, *waiting);
    adopt(view);
    under_way_.pop_back();
  }

  // It stays if it is another role's, or if somebody has made another view call it.
  static void drop_function(pg::Connection& session, const WaitingView& waiting) {
    attempt(session, [&] { session.run("DROP FUNCTION " + waiting.function); });
  }

 private:
  static bool reads(const SavedView& saved, const Relation& relation) {
    return std::any_of(saved.reads.begin(), saved.reads.end(), [&](const sql::TableName& name) {
      return name.schema == relation.schema && name.name == relation.name;
    });
  }

  std::optional<WaitingView> saved_for(const View& view, const Relation* awaited) {
    auto waiting = find_waiting(*session_, view);
    if (!waiting || !waiting->saved || (awaited != nullptr && !reads(*waiting->saved, *awaited))) {
      return std::nullopt;
    }
    return waiting;
  }

  // PostgreSQL replaces a view in place only if its columns stay as they are.
  void remake(const View& view, const std::string& definition, Author author) {
    if (!view.obstacle.empty()) throw blocked_by(view, view);
    suspend_readers(*session_, view);
    lock(*session_, view);
    const auto properties = describe_properties(*session_, view);
    session_->run("DROP VIEW " + view.sql());
    define(*session_, "CREATE", view, definition, author);
    restore_properties(*session_, view, properties);
  }

  pg::Connection* session_;
  IfBlocked if_blocked_;
  std::vector<std::string> under_way_;
};

std::string_view keyword_of(const Relation& relation) {
  switch (relation.kind) {
    case 'v': return "VIEW";
    case 'm': return "MATERIALIZED VIEW";
    case 'f': return "FOREIGN TABLE";
    default: return "TABLE";
  }
}

}  // namespace

void drop_relation(pg::Connection& session, const Relation& relation) {
  suspend_readers(session, relation, Partitions::With);
  const auto waiting = relation.kind == 'v' ? find_waiting(session, relation) : std::nullopt;
  drop_instance(session, relation);
  session.run(fmt::format("DROP {} {}", keyword_of(relation), relation.sql()));
  if (waiting) Rebuilder::drop_function(session, *waiting);
}

void rename_relation(pg::Connection& session, const Relation& relation,
                     const std::string& new_name) {
  // Readers lock a view before its table, and the same order here avoids a deadlock with them. The
  // second look finds any view that was made before the lock was had.
  suspend_readers(session, relation);
  if (relation.kind == 'v') {
    lock(session, relation);
  } else if (relation.kind == 'r' || relation.kind == 'p') {
    session.run("LOCK TABLE ONLY " + relation.sql());
  }
  suspend_readers(session, relation);
  session.run(fmt::format("ALTER {} {} RENAME TO {}", keyword_of(relation), relation.sql(),
                          pg::quote_name(new_name)));
  // The server may have cut the name.
  const auto renamed = describe_view(session, relation.oid).value();
  Rebuilder rebuilder(session, Rebuilder::IfBlocked::KeepWaiting);
  if (renamed.kind == 'v') rebuilder.resume(renamed);
  rebuilder.adopt(renamed);
}

void adopt_views(pg::Connection& session, const Relation& created) {
  Rebuilder(session, Rebuilder::IfBlocked::KeepWaiting).adopt(created);
}

void replace_view(pg::Connection& session, const Relation& view, const std::string& definition) {
  const auto old = view.oid == 0 ? std::nullopt : describe_view(session, view.oid);
  if (old && old->kind == 'v') {
    return Rebuilder(session, Rebuilder::IfBlocked::Fail)
        .redefine(*old, definition, Author::Caller);
  }
  session.run(fmt::format("CREATE VIEW {} {}", view.sql(), definition), {});
  adopt_views(session, view);
}

void alter_under_views(pg::Connection& session, const Relation& table,
                       const std::string& alter_sql) {
  const auto alter = [&] { session.run(alter_sql); };
  // The server's refusals to drop a column that a view uses, and to change its type.
  const auto is_for_views = [](const pg::Error& error) {
    return is_one_of(error.fields.sqlstate, {"2BP01", "0A000"});
  };
  if (const auto refusal = attempt(session, alter)) {
    if (!is_for_views(*refusal)) throw pg::Error(refusal->fields);
    // A view that must be left alone is in the way only if it uses the column, and then the server
    // names it.
    const auto readers = lock_readers(session, table, Partitions::With);
    for (const auto& view : readers) {
      if (view.obstacle.empty()) suspend(session, view);
    }
    if (const auto error = attempt(session, alter)) {
      auto fields = error->fields;
      for (const auto& view : readers) {
        if (is_for_views(*error) && !view.obstacle.empty()) {
          fields.message += fmt::format("; {}.{} {}", view.schema, view.name, view.obstacle);
        }
      }
      throw pg::Error(fields);
    }
    Rebuilder rebuilder(session, Rebuilder::IfBlocked::Fail);
    for (const auto& reader : readers) {
      if (const auto view = describe_view(session, reader.oid)) rebuilder.resume(*view);
    }
  }
  adopt_views(session, table);
}

}  // namespace convoy::catalog
