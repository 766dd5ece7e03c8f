#include "coordinator/catalog/grants.h"

#include <fmt/core.h>

#include "common/pg/quote.h"
#include "coordinator/catalog/roles.h"
#include "coordinator/sql/dictionary.h"
#include "coordinator/sql/parse/access.h"

namespace convoy::catalog {
namespace {

class Granter {
 public:
  Granter(pg::Connection& session, sql::Span statement)
      : session_(&session), grant_(sql::read_grant(statement)) {
    for (const auto& name : grant_.grantees) {
      const bool is_keyword =
          is_one_of(name, {"PUBLIC", "CURRENT_USER", "SESSION_USER", "CURRENT_ROLE"});
      grantees_.push_back(is_keyword ? upper(name) : require_role(session, name));
    }
  }

  void run(MissingSchema missing_schema) {
    const auto& object = grant_.object;
    if (grant_.is_logon) return on_logon();
    if (const auto relation = find_relation(*session_, object)) return on_relation(*relation);
    if (object.schema.empty()) {
      if (const auto schema = find_schema(*session_, object.name)) return on_schema(*schema);
    }
    // Everyone may read the DBC and SYS_CALENDAR views.
    if (sql::is_dictionary_schema(object.schema.empty() ? object.name : object.schema)) return;
    if (on_routines()) return;
    if (object.schema.empty() && missing_schema == MissingSchema::Create) {
      create_missing_schema(*session_, object.name);
      return on_schema(require_schema(*session_, object.name));
    }
    throw pg::Error({"42P01", fmt::format("Object '{}' does not exist.", object.describe())});
  }

 private:
  std::string statement(const std::string& privileges, const std::string& objects) const {
    if (grant_.revokes) {
      return fmt::format("REVOKE {} {} ON {} FROM {}", grant_.with_option ? "GRANT OPTION FOR" : "",
                         privileges, objects, join(grantees_));
    }
    return fmt::format("GRANT {} ON {} TO {} {}", privileges, objects, join(grantees_),
                       grant_.with_option ? "WITH GRANT OPTION" : "");
  }

  // Without the grant option, the server would only warn, and grant nothing.
  void apply(const std::string& privilege, const std::string& kind, const std::string& oid,
             const std::string& name) const {
    const auto needed = privilege + " WITH GRANT OPTION";
    if (!session_->run(fmt::format("SELECT has_{}_privilege($1::oid, $2)", kind), {oid, needed})
             .front()
             .flag(0)) {
      throw pg::Error(
          {"42501", fmt::format("The role does not have {} on {} {}.", needed, kind, name)});
    }
    session_->run(statement(privilege, (kind == "function" ? "ROUTINE" : kind) + " " + name));
  }

  void apply_to_schema(const std::string& privilege, const std::string& schema) const {
    const auto name = pg::quote_name(schema);
    apply(privilege, "schema",
          session_->run("SELECT $1::regnamespace::oid", {name}).front().text(0), name);
  }

  // Teradata has no right to a database apart from the rights to what is in it.
  void open_schema(const std::string& schema) const {
    if (grant_.revokes) return;
    const auto state = session_->run(
        "SELECT has_schema_privilege($1, 'USAGE WITH GRANT OPTION') AND NOT "
        "has_schema_privilege('public', $1, 'USAGE')",
        {schema});
    if (state.front().flag(0)) apply_to_schema("USAGE", schema);
  }

  void on_logon() const {
    for (const auto& role : grantees_) {
      session_->run(fmt::format("ALTER ROLE {} {}", role, grant_.revokes ? "NOLOGIN" : "LOGIN"));
    }
  }

  void on_relation(const Relation& relation) const {
    // A sequence takes other privileges, and only PostgreSQL has them.
    if (relation.kind == 'S' && grant_.makes_objects) {
      session_->run(statement("ALL", relation.sql()));
      return;
    }
    for (const auto& [privilege, columns] : grant_.on_tables) {
      if (columns.empty()) {
        apply(privilege, "table", std::to_string(relation.oid), relation.sql());
        continue;
      }
      const auto table = describe_table(*session_, relation);
      std::vector<std::string> names;
      for (const auto written : sql::split(columns[0].children)) {
        const auto* column = written.size() == 1 ? table.find(written[0].text) : nullptr;
        names.push_back(column != nullptr ? column->name : sql::print(written));
      }
      session_->run(
          statement(fmt::format("{} ({})", privilege, pg::quote_names(names)), relation.sql()));
    }
    open_schema(relation.schema);
  }

  // A macro is one too.
  bool on_routines() const {
    const auto routines = session_->run(R"(
        SELECT p.oid, p.oid::regprocedure, nspname FROM pg_proc p JOIN pg_namespace n ON n.oid = pronamespace
        WHERE lower(proname) = lower($1::name)
          AND (lower(nspname) = lower($2) OR $2 = '' AND nspname = ANY (current_schemas(false))))",
                                        {grant_.object.name, grant_.object.schema});
    for (const auto& row : routines) {
      if (!grant_.executes) continue;
      apply("EXECUTE", "function", row.text(0), row.text(1));
      open_schema(row.text(2));
    }
    return !routines.empty();
  }

  void on_schema(const std::string& schema) const {
    const auto name = pg::quote_name(schema);
    if (!grant_.revokes) apply_to_schema("USAGE", schema);
    if (grant_.makes_objects) apply_to_schema("CREATE", schema);
    if (grant_.makes_databases) {
      const auto database = session_->run(
          "SELECT oid, quote_ident(datname) FROM pg_database WHERE datname = current_database()");
      apply("CREATE", "database", database.front().text(0), database.front().text(1));
    }
    for (const auto& [privilege, columns] : grant_.on_tables) {
      if (!columns.empty()) throw pg::Error({"0LP01", "A database has no columns."});
      on_all(privilege, "table", name,
             "SELECT oid, oid::regclass FROM pg_class WHERE relnamespace = $1::regnamespace AND "
             "relkind IN ('r', 'p', 'f', 'v', 'm')");
    }
    if (grant_.executes) {
      on_all("EXECUTE", "function", name,
             "SELECT oid, oid::regprocedure FROM pg_proc WHERE pronamespace = $1::regnamespace");
    }
  }

  // Future objects are covered for each role that may make them, and that this one may act for.
  void on_all(const std::string& privilege, const std::string& kind, const std::string& schema,
              const std::string& listing) const {
    for (const auto& row : session_->run(listing, {schema})) {
      apply(privilege, kind, row.text(0), row.text(1));
    }
    for (const auto& maker : session_->run(
             "SELECT oid::regrole FROM pg_roles WHERE pg_has_role(oid, 'USAGE') AND rolname !~ "
             "'^pg_' AND has_schema_privilege(oid, $1::regnamespace, 'CREATE')",
             {schema})) {
      session_->run(fmt::format("ALTER DEFAULT PRIVILEGES FOR ROLE {} IN SCHEMA {} {}",
                                maker.text(0), schema, statement(privilege, kind + "s")));
    }
  }

  pg::Connection* session_;
  sql::Grant grant_;
  std::vector<std::string> grantees_;
};

}  // namespace

void change_rights(pg::Connection& session, sql::Span statement, MissingSchema missing_schema) {
  Granter(session, statement).run(missing_schema);
}

}  // namespace convoy::catalog
