#include "coordinator/catalog/roles.h"

#include <fmt/core.h>

#include "common/pg/password.h"
#include "common/pg/quote.h"
#include "coordinator/sql/parse/access.h"

namespace convoy::catalog {
namespace {

using Action = sql::RoleChange::Action;
using Sort = sql::RoleChange::Sort;

// A profile may have the same name as a user.
constexpr std::string_view profile_prefix = "convoy_profile_";
// The comment on a schema that came with its user, and goes with it.
constexpr std::string_view user_space_mark = "convoy: the database of the user of this name";

std::string profile_role(const std::string& name) { return std::string(profile_prefix) + name; }

std::optional<std::string> find_role(pg::Connection& session, const std::string& name) {
  std::vector<std::string> names;
  for (const auto& row :
       session.run("SELECT rolname FROM pg_roles WHERE lower(rolname) = lower($1::name)", {name})) {
    names.push_back(row.text(0));
  }
  const auto index = match_name(name, names);
  return index ? std::optional(pg::quote_name(names[*index])) : std::nullopt;
}

std::string this_database(pg::Connection& session) {
  return pg::quote_name(session.run("SELECT current_database()").front().text(0));
}

// Some things only a member may do, which whoever may make roles can become for the moment.
void run_as_member(pg::Connection& session, const std::string& role, const std::string& sql) {
  const bool is_member =
      session.run("SELECT pg_has_role($1::regrole, 'USAGE')", {role}).front().flag(0);
  session.run(
      is_member
          ? sql
          : fmt::format("GRANT {0} TO CURRENT_USER; {1}; REVOKE {0} FROM CURRENT_USER", role, sql));
}

// A profile's default database is set for this database alone, which makes it win over the user's.
void apply_profile(pg::Connection& session, const std::string& user) {
  const auto path = session.run(R"(
      SELECT entry FROM pg_auth_members JOIN pg_roles p ON p.oid = roleid, unnest(p.rolconfig) AS entry
      WHERE member = $1::regrole AND starts_with(p.rolname, $2) AND starts_with(entry, 'search_path='))",
                                {user, std::string(profile_prefix)});
  session.run(fmt::format("ALTER ROLE {} IN DATABASE {} {}", user, this_database(session),
                          path.empty() ? "RESET search_path" : "SET " + path.front().text(0)));
}

void set_profile(pg::Connection& session, const std::string& user, const std::string& profile) {
  for (const auto& row :
       session.run("SELECT roleid::regrole FROM pg_auth_members JOIN pg_roles p ON p.oid = roleid "
                   "WHERE member = $1::regrole AND starts_with(p.rolname, $2)",
                   {user, std::string(profile_prefix)})) {
    session.run(fmt::format("REVOKE {} FROM {}", row.text(0), user));
  }
  if (!profile.empty()) {
    session.run(fmt::format("GRANT {} TO {}", require_role(session, profile_role(profile)), user));
  }
  apply_profile(session, user);
}

pg::Result users_of(pg::Connection& session, const std::string& profile) {
  return session.run(
      "SELECT DISTINCT member::regrole FROM pg_auth_members JOIN pg_roles u ON u.oid = member "
      "WHERE roleid = $1::regrole AND u.rolname <> CURRENT_USER",
      {profile});
}

void make_user_space(pg::Connection& session, const std::string& name, const std::string& role) {
  if (find_schema(session, name)) return;
  session.run(fmt::format(
      "CREATE SCHEMA {0}; COMMENT ON SCHEMA {0} IS {1}; GRANT ALL ON SCHEMA {0} TO {0} WITH GRANT "
      "OPTION",
      role, pg::quote_literal(user_space_mark)));
}

// PostgreSQL drops no role that has rights; Teradata takes them away. Neither drops its objects.
void drop_role(pg::Connection& session, const std::string& role) {
  const auto space = session.run(
      "SELECT FROM pg_namespace WHERE oid = to_regnamespace($1) AND obj_description(oid, "
      "'pg_namespace') = $2",
      {role, std::string(user_space_mark)});
  if (!space.empty()) session.run("DROP SCHEMA " + role);
  const auto ties = session.run(R"(
      SELECT count(*) > 0 AND bool_and(deptype = 'a' OR classid = 'pg_default_acl'::regclass)
      FROM pg_shdepend WHERE refclassid = 'pg_authid'::regclass AND refobjid = $1::regrole)",
                                {role});
  if (ties.front().flag(0)) run_as_member(session, role, "DROP OWNED BY " + role);
  session.run("DROP ROLE " + role);
}

void drop(pg::Connection& session, const sql::RoleChange& change, const std::string& name) {
  const auto role = change.sort == Sort::Role
                        ? find_role(session, name).value_or(pg::quote_name(lower(name)))
                        : require_role(session, name);
  if (!find_role(session, name)) {
    session.run("DROP ROLE " + role);
    return;
  }
  const auto users = change.sort == Sort::Profile ? users_of(session, role) : pg::Result();
  drop_role(session, role);
  for (const auto& user : users) apply_profile(session, user.text(0));
}

}  // namespace

std::string require_role(pg::Connection& session, const std::string& name) {
  if (auto role = find_role(session, name)) return *role;
  throw pg::Error({.sqlstate = "42704",
                   .message = name.starts_with(profile_prefix)
                                  ? fmt::format("Profile '{}' does not exist.",
                                                name.substr(profile_prefix.size()))
                                  : fmt::format("User or role '{}' does not exist.", name),
                   .code = 3802});
}

void change_role(pg::Connection& session, const sql::Statement& statement) {
  const auto change = sql::read_role_change(statement.tokens);
  const auto name = change.sort == Sort::Profile ? profile_role(change.name) : change.name;
  if (change.action == Action::Drop) return drop(session, change, name);
  if (change.action == Action::Create) {
    session.run(fmt::format("CREATE ROLE {} {}",
                            find_role(session, name).value_or(pg::quote_name(lower(name))),
                            change.sort == Sort::User ? "LOGIN" : "NOLOGIN"));
  }
  const auto role = require_role(session, name);
  if (change.password != nullptr) {
    session.run(fmt::format("ALTER ROLE {} PASSWORD {}", role,
                            pg::quote_literal(pg::password_verifier(statement.password))));
  }
  if (change.has_space) make_user_space(session, name, role);
  if (const auto& database = change.default_database) {
    const auto schema = find_schema(session, *database).value_or(lower(*database));
    session.run(fmt::format(
        "ALTER ROLE {} {}", role,
        schema.empty() ? "RESET search_path" : "SET search_path = " + pg::quote_name(schema)));
  }
  // Every role that a user has been granted is in force, so the default one need only exist.
  if (change.default_role && !change.default_role->empty()) {
    require_role(session, *change.default_role);
  }
  if (change.profile) set_profile(session, role, *change.profile);
  if (change.sort == Sort::Profile && change.default_database) {
    for (const auto& user : users_of(session, role)) apply_profile(session, user.text(0));
  }
}

void give_database(pg::Connection& session, const std::string& database, const std::string& owner) {
  // Schemas and roles do not nest, so only a schema given to a role changes anything.
  const bool to_database = !find_role(session, owner) && find_schema(session, owner);
  const auto role = to_database ? "" : require_role(session, owner);
  if (!find_schema(session, database) && find_role(session, database)) return;
  const auto schema = pg::quote_name(require_schema(session, database));
  if (to_database) return;
  // As in Teradata, the giver keeps the use of it.
  run_as_member(session, role,
                fmt::format("ALTER SCHEMA {0} OWNER TO {1}; "
                            "GRANT ALL ON SCHEMA {0} TO CURRENT_USER WITH GRANT OPTION",
                            schema, role));
}

void log_queries(pg::Connection& session, sql::Span statement) {
  const auto logging = sql::read_query_logging(statement);
  const auto action = logging.is_on
                          ? fmt::format("SET log_statement = '{}'", *logging.is_on ? "all" : "none")
                          : "RESET log_statement";
  if (logging.users.empty()) {
    session.run(fmt::format("ALTER DATABASE {} {}", this_database(session), action));
  }
  for (const auto& user : logging.users) {
    session.run(fmt::format("ALTER ROLE {} {}", require_role(session, user), action));
  }
}

}  // namespace convoy::catalog
