#include "coordinator/sql/parse/statement.h"

#include <fmt/core.h>

#include "coordinator/sql/parse/access.h"
#include "coordinator/sql/parse/macro.h"
#include "coordinator/sql/parse/parser.h"
#include "coordinator/sql/parse/plain_statements.h"
#include "coordinator/sql/parse/postgres_parser.h"
#include "coordinator/sql/parse/procedure.h"
#include "coordinator/sql/parse/procedure_extent.h"

namespace convoy::sql {
namespace {

// libpg_query recurses once for each operator in a chain, and does not guard its stack.
constexpr size_t max_chain = 4000;

void check_chains(Span tokens, size_t outer_length) {
  for (const auto part : split(tokens)) {
    if (outer_length + part.size() > max_chain) {
      throw Error(
          part[0].byte_offset,
          fmt::format("an SQL expression is longer than the limit of {} tokens", max_chain));
    }
    for (const auto& token : part) check_chains(token.children, outer_length + part.size());
  }
}

// The first word, sign or string that Teradata's SQL has no use for. It is looked for only in
// statements that the parser cannot read.
const Token* find_postgres_form(Span tokens) {
  for (size_t i = 0; i < tokens.size(); ++i) {
    const auto& token = tokens[i];
    const bool is_form =
        token.is_any({"ALTER",        "ARRAY",      "ATTACH",     "CASCADE",    "COLLATE",
                      "CONCURRENTLY", "CONFLICT",   "DEFERRABLE", "DETACH",     "DISABLE",
                      "ENABLE",       "EXCLUDE",    "FETCH",      "FILTER",     "FORCE",
                      "IF",           "ILIKE",      "INCLUDE",    "INCLUDING",  "INHERIT",
                      "INHERITS",     "LATERAL",    "LIMIT",      "LOGGED",     "MATERIALIZED",
                      "NATURAL",      "ONLY",       "ORDINALITY", "OVERRIDING", "OWNER",
                      "REPLICA",      "RESTRICT",   "RETURNING",  "STORED",     "SYMMETRIC",
                      "TABLESAMPLE",  "TABLESPACE", "UNLOGGED",   "VALID",      "VALIDATE",
                      "VARIADIC",     "VIRTUAL",    "WINDOW"}) ||
        token.text == "[" || token.is("::") || token.is("=>") ||
        (token.kind == Token::Kind::String && !token.string_value()) ||
        (token.is("FOR") && i + 1 < tokens.size() &&
         tokens[i + 1].is_any({"UPDATE", "SHARE", "NO", "KEY"})) ||
        (token.is_any({"INSERT", "UPDATE", "DELETE", "TABLE"}) && i == 0);
    if (is_form) return &token;
    if (const auto* inner = find_postgres_form(token.children)) return inner;
  }
  return nullptr;
}

bool is_postgres(Span tokens) {
  check_chains(tokens, 0);
  return fields_in(tokens).empty() && count_statements(print(tokens)).has_value();
}

// In a definition, whatever the parser stops at and PostgreSQL's takes is PostgreSQL's own: it
// holds no rows that a gap in the grammar could change. A query or a change must show a known form.
const Token* postgres_form_in(Span tokens, const Error& error) {
  const auto has_query = [&] {
    return std::ranges::any_of(tokens, [](const Token& token) { return token.is("AS"); }) &&
           !tokens[0].is("ALTER");
  };
  const bool is_definition =
      tokens[0].is_any({"CREATE", "ALTER", "DROP", "SET", "LOCK", "ROLLBACK"}) && !has_query();
  if (!is_definition) {
    return tokens.size() > 1
               ? find_postgres_form(tokens.subspan(tokens[1].is_any({"TABLE"}) ? 2 : 1))
               : nullptr;
  }
  const auto stop = std::ranges::find_if(
      tokens, [&](const Token& token) { return token.byte_offset >= error.byte_offset; });
  return stop == tokens.end() ? &tokens.back() : &*stop;
}

Statements passed_through(Span tokens, Settings settings, const Token* form) {
  Statement statement{{tokens.begin(), tokens.end()}};
  if (!std::exchange(settings.is_postgres, true) && form != nullptr) {
    const bool replaces = form == tokens.data() && Cursor(tokens).accept({"CREATE", "OR"});
    statement.postgres_form =
        Token{form->kind, replaces ? "CREATE OR REPLACE" : form->text, form->byte_offset};
  }
  statement.settings = settings;
  return {std::move(statement)};
}

}  // namespace

bool Statement::is_query() const {
  if (kind != Kind::Postgres) return as<Query>() != nullptr;
  return tokens[0].is_any({"SELECT", "WITH", "VALUES", "TABLE"}) || tokens[0].is_parentheses();
}

std::string Statement::dialect_note() const {
  if (!postgres_form) return {};
  return fmt::format(
      "this statement has PostgreSQL's meaning, since Teradata has no {} there",
      postgres_form->kind == Token::Kind::String ? "such string" : show_value(postgres_form->text));
}

// A procedure, and a function's BEGIN ATOMIC body, hold semicolons of their own.
std::vector<Span> split_statements(Span tokens) {
  std::vector<Span> statements;
  bool in_body = false;
  for (const auto part : split(tokens, ";")) {
    if (part.empty() || (!statements.empty() && part.data() <= &statements.back().back())) continue;
    if (const Span rest(part.data(), tokens.data() + tokens.size()); starts_procedure(rest)) {
      statements.push_back(rest.first(procedure_length(rest).value_or(rest.size())));
    } else if (in_body) {
      statements.back() = Span(statements.back().data(), part.data() + part.size());
      in_body = !part[0].is("END");
    } else {
      statements.push_back(part);
      in_body = part[0].is("CREATE") && split(part, "ATOMIC").size() > 1 &&
                split(part, "BEGIN").size() > 1;
    }
  }
  return statements;
}

Statements parse_statement(Span tokens, const Settings& settings, Purpose purpose) {
  const auto is_valid = [&] { return is_postgres(tokens); };
  for (const auto& rule :
       {procedure_statement, macro_statement, access_statement, plain_statement}) {
    auto statements = rule(tokens, settings, is_valid);
    if (!statements) continue;
    for (auto& statement : *statements) statement.settings = settings;
    return std::move(*statements);
  }
  Parser parser(tokens);
  std::optional<std::vector<Syntax>> trees;
  try {
    trees = parser.statement();
  } catch (const Error& error) {
    if (purpose == Purpose::Apply ||
        (!error.is_syntax && !settings.is_postgres && parser.postgres_form() == nullptr)) {
      throw;
    }
    const auto* form = parser.postgres_form() != nullptr ? parser.postgres_form()
                                                         : postgres_form_in(tokens, error);
    if ((form == nullptr && !settings.is_postgres) || !is_valid()) throw;
    return passed_through(tokens, settings, form);
  }
  if (!trees) {
    if (!is_valid()) check_syntax(tokens);
    return passed_through(tokens, settings, nullptr);
  }
  const auto* form = parser.postgres_form();
  // Fields hide a statement from PostgreSQL's parser, so there the form alone decides.
  const bool keeps_meaning = (form != nullptr || settings.is_postgres) &&
                             !parser.has_teradata_name() &&
                             (purpose == Purpose::Apply || is_valid());
  auto model = keeps_meaning
                   ? passed_through(tokens, settings, form)[0]
                   : Statement{.tokens = {tokens.begin(), tokens.end()}, .settings = settings};
  if (keeps_meaning && purpose == Purpose::Run) return {std::move(model)};
  model.kind = Statement::Kind::Tree;
  model.table_places = parser.table_places();
  Statements statements;
  for (auto& tree : *trees) {
    statements.emplace_back(model).syntax = std::make_shared<const Syntax>(std::move(tree));
  }
  return statements;
}

Statements parse_statements(std::string_view text, const Settings& settings, Purpose purpose) {
  const auto tokens = tokenize(text);
  Statements statements;
  for (const auto part : split_statements(tokens)) {
    for (auto& statement : parse_statement(part, settings, purpose)) {
      keep_source(statement, text);
      statements.push_back(std::move(statement));
    }
  }
  return statements;
}

}  // namespace convoy::sql
