#include "coordinator/sql/parse/access.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

namespace convoy::sql {
namespace {

enum class Effect : uint8_t {
  OnTables,
  Executes,
  MakesObjects,
  MakesDatabases,
  OwnerOnly,
  Refused
};

struct Privilege {
  std::string_view names;
  Effect effect;
};

// One on tables is first as PostgreSQL names it.
// clang-format off
constexpr auto privileges = std::to_array<Privilege>({
    {"SELECT,SEL,RETRIEVE,R", Effect::OnTables},
    {"INSERT,INS,I", Effect::OnTables},
    {"UPDATE,UPD,U", Effect::OnTables},
    {"DELETE,DEL,D", Effect::OnTables},
    {"REFERENCES,RF", Effect::OnTables},
    {"TRUNCATE", Effect::OnTables},
    {"TRIGGER,CREATE TRIGGER,CG", Effect::OnTables},
    {"EXECUTE,EXEC,E,EXECUTE PROCEDURE,EXECUTE FUNCTION,PE,EF", Effect::Executes},
    {"TABLE,VIEW,MACRO,PROCEDURE,FUNCTION,CREATE TABLE,CREATE VIEW,CREATE MACRO,CREATE PROCEDURE,CREATE FUNCTION,CT,CV,CM,PC,CF", Effect::MakesObjects},
    {"DATABASE,CREATE DATABASE,CD", Effect::MakesDatabases},
    {"DROP TABLE,DROP VIEW,DROP MACRO,DROP PROCEDURE,DROP FUNCTION,DROP TRIGGER,DROP DATABASE,ALTER PROCEDURE,ALTER FUNCTION,"
     "INDEX,STATISTICS,SHOW,DUMP,RESTORE,CHECKPOINT,DT,DV,DM,DD,DG,PD,DF,AP,AF,IX,ST,SH,DP,RS,CP", Effect::OwnerOnly},
    {"USER,ROLE,PROFILE,CREATE USER,CREATE ROLE,CREATE PROFILE,DROP USER,DROP ROLE,DROP PROFILE,CU,DU,CR,DR,CO,DO", Effect::Refused},
});
// clang-format on

std::string take_name(Cursor& cursor, std::string_view what) {
  if (!cursor.peek().is_name()) throw cursor.expected(what);
  return cursor.take()[0].text;
}

std::vector<std::string> take_names(Cursor& cursor) {
  std::vector<std::string> names;
  do {
    if (cursor.peek().is("ALL")) {
      throw unsupported(cursor.peek().byte_offset, "ALL before a user's name is not supported",
                        "name each user, or grant to a role");
    }
    names.push_back(take_name(cursor, "a user or role"));
  } while (cursor.accept({","}));
  return names;
}

void expect_end(const Cursor& cursor) {
  if (!cursor.done()) throw cursor.expected("the end of the statement");
}

std::string take_setting(Cursor& cursor) {
  cursor.accept({"="});
  return cursor.accept_any({"NULL", "NONE", "ALL"}) ? "" : take_name(cursor, "a name");
}

// The options left out are about space, journals, accounts and how sessions show values.
void take_option(Cursor& cursor, RoleChange& change) {
  if (cursor.accept({"DEFAULT", "DATABASE"})) {
    change.default_database = take_setting(cursor);
  } else if (cursor.accept({"DEFAULT", "ROLE"})) {
    change.default_role = take_setting(cursor);
  } else if (cursor.accept({"PROFILE"})) {
    change.profile = take_setting(cursor);
  } else if (cursor.accept_any({"PERM", "PERMANENT"})) {
    cursor.accept({"="});
    change.has_space = cursor.peek().text != "0";
  } else if (cursor.peek().is("STARTUP") && cursor.peek(2).kind == Token::Kind::String) {
    throw unsupported(cursor.peek().byte_offset, "a STARTUP string is not supported",
                      "use ALTER ROLE ... SET");
  } else if (change.sort == RoleChange::Sort::User && cursor.accept({"RELEASE", "PASSWORD"})) {
    cursor.expect("LOCK");
  } else if (change.sort == RoleChange::Sort::User && cursor.accept({"PASSWORD"})) {
    if (!cursor.peek().string_value()) throw cursor.expected("a password, outside any macro");
    change.password = cursor.take().data();
  } else {
    cursor.take();
  }
}

const Privilege* find_privilege(Span words) {
  std::vector<std::string> parts;
  for (const auto& word : words) {
    if (!word.is_parentheses()) parts.push_back(upper(word.text));
  }
  const auto* found = std::find_if(privileges.begin(), privileges.end(), [&](const Privilege& p) {
    return fmt::format(",{},", p.names).find("," + join(parts, " ") + ",") != std::string::npos;
  });
  return found == privileges.end() ? nullptr : found;
}

void add_privilege(const Privilege& privilege, Span columns, Grant& grant) {
  grant.executes |= privilege.effect == Effect::Executes;
  grant.makes_objects |= privilege.effect == Effect::MakesObjects;
  grant.makes_databases |= privilege.effect == Effect::MakesDatabases;
  if (privilege.effect != Effect::OnTables) return;
  grant.on_tables.emplace_back(privilege.names.substr(0, privilege.names.find(',')),
                               Tokens(columns.begin(), columns.end()));
}

void read_privileges(Cursor cursor, Grant& grant) {
  if (cursor.accept({"ALL"})) {
    cursor.accept({"PRIVILEGES"});
    if (!cursor.done()) {
      throw Error(cursor.peek().byte_offset, "only ON may follow ALL", "list the privileges");
    }
    for (const auto& privilege : privileges) {
      if (privilege.effect != Effect::MakesDatabases) add_privilege(privilege, {}, grant);
    }
    return;
  }
  for (const auto words : split(cursor.rest())) {
    const auto* privilege = find_privilege(words);
    if (privilege == nullptr) throw Cursor(words).expected("one of Teradata's privileges");
    if (privilege->effect == Effect::Refused) {
      throw Error(words[0].byte_offset, "the right to make or drop users is not granted this way",
                  "PostgreSQL's is far wider; if you mean it, use ALTER ROLE name CREATEROLE");
    }
    add_privilege(*privilege, words.last(words.back().is_parentheses() ? 1 : 0), grant);
  }
}

// Some of PostgreSQL's grants are Teradata's too, which may be on a database.
bool may_be_teradata_grant(Span statement) {
  try {
    read_grant(statement);
  } catch (const Error&) {
    return false;
  }
  const auto halves = split(statement, "ON");
  return halves.size() == 2 && !halves[1][0].is_any({"TABLE", "FUNCTION", "PROCEDURE"});
}

bool changes_role(const Cursor& cursor, const IsPostgres& is_postgres) {
  if (!cursor.peek(1).is_any({"USER", "ROLE", "PROFILE"})) return false;
  if (cursor.peek().is("DROP")) return cursor.rest().size() == 3;
  return cursor.peek().is_any({"CREATE", "MODIFY"}) && !cursor.peek(1).is("ROLE") && !is_postgres();
}

Statement without_password(Span statement) {
  Statement out{{statement.begin(), statement.end()}, Statement::Kind::ChangeRole};
  if (const auto* password = read_role_change(statement).password) {
    out.password = password->string_value().value_or("");
    out.tokens[password - statement.data()].text = "'********'";
  }
  return out;
}

}  // namespace

RoleChange read_role_change(Span statement) {
  using Action = RoleChange::Action;
  using Sort = RoleChange::Sort;
  Cursor cursor(statement);
  RoleChange change;
  const auto start = cursor.take(2);
  if (!start[0].is("CREATE")) change.action = start[0].is("DROP") ? Action::Drop : Action::Modify;
  if (!start[1].is("USER")) change.sort = start[1].is("ROLE") ? Sort::Role : Sort::Profile;
  change.name = take_name(cursor, "a name");
  if (cursor.accept({"FROM"})) take_name(cursor, "the owner's name");
  if (!cursor.done()) cursor.expect("AS");
  while (!cursor.done()) take_option(cursor, change);
  return change;
}

Grant read_grant(Span statement) {
  Cursor cursor(statement);
  Grant grant{.revokes = cursor.take()[0].is("REVOKE")};
  grant.with_option = grant.revokes && cursor.accept({"GRANT", "OPTION", "FOR"});
  grant.is_logon = cursor.accept({"LOGON", "ON", "ALL"});
  if (!grant.is_logon) {
    const auto parts = split(cursor.rest(), "ON");
    if (parts.size() < 2) {
      // A privilege that needs no ON is refused in words of its own.
      for (const auto part : split(cursor.rest(), grant.revokes ? "FROM" : "TO")) {
        read_privileges(Cursor(part), grant);
      }
      throw cursor.expected("privileges and ON");
    }
    if (parts[0].empty()) throw cursor.expected("a privilege");
    read_privileges(Cursor(cursor.take(parts[0].size())), grant);
    cursor.expect("ON");
    cursor.accept({"SPECIFIC"});
    cursor.accept_any({"TABLE", "PROCEDURE", "FUNCTION"});
    grant.object = table_name(cursor.dotted_name("a database or an object"));
  }
  if (!cursor.accept_any({"TO", "FROM"})) throw cursor.expected(grant.revokes ? "FROM" : "TO");
  grant.grantees = take_names(cursor);
  grant.with_option |= cursor.accept({"WITH", "GRANT", "OPTION"});
  expect_end(cursor);
  return grant;
}

QueryLogging read_query_logging(Span statement) {
  QueryLogging logging;
  Cursor cursor(statement.subspan(3));
  if (!statement[0].is("END")) logging.is_on = !cursor.accept({"WITH", "NONE"});
  while (!cursor.done() && !cursor.peek().is("ON")) cursor.take();
  cursor.expect("ON");
  if (!cursor.accept({"ALL"})) logging.users = take_names(cursor);
  if (!cursor.done()) {
    throw Error(cursor.peek().byte_offset,
                "query logging can be for users or for ALL, and no other");
  }
  return logging;
}

std::optional<Statements> access_statement(Span whole, const Settings& /*settings*/,
                                           const IsPostgres& is_postgres) {
  using Kind = Statement::Kind;
  Cursor cursor(whole);
  const auto as = [](Kind kind, Span tokens) {
    return Statements{{{tokens.begin(), tokens.end()}, kind}};
  };
  if (changes_role(cursor, is_postgres)) return Statements{without_password(whole)};
  if (cursor.peek().is_any({"GRANT", "REVOKE"}) && whole.size() > 1) {
    if (is_postgres() && !may_be_teradata_grant(whole)) return std::nullopt;
    read_grant(whole);
    return as(Kind::Grant, whole);
  }
  if (cursor.accept_any({"BEGIN", "END", "REPLACE"}) && cursor.accept({"QUERY", "LOGGING"})) {
    read_query_logging(whole);
    return as(Kind::LogQueries, whole);
  }
  cursor = Cursor(whole);
  if (cursor.accept({"GIVE"})) {
    take_name(cursor, "a database");
    cursor.expect("TO");
    take_name(cursor, "its new owner");
    expect_end(cursor);
    return as(Kind::Give, whole);
  }
  if (cursor.accept_any({"DELETE", "DEL"}) && cursor.accept_any({"DATABASE", "USER"})) {
    take_name(cursor, "a database");
    cursor.accept({"ALL"});
    expect_end(cursor);
    return as(Kind::DeleteDatabase, whole.subspan(2, 1));
  }
  return std::nullopt;
}

}  // namespace convoy::sql
