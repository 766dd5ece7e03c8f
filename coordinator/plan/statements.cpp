#include "coordinator/plan/statements.h"

#include <fmt/core.h>

#include "coordinator/sql/bind/bind.h"
#include "coordinator/sql/parse/macro.h"

namespace convoy::plan {

void bind_without_database(const sql::Statement& statement) {
  if (statement.kind == sql::Statement::Kind::CreateMacro) {
    for (const auto& inner :
         sql::parse_body(sql::read_macro(statement.tokens), statement.settings)) {
      bind_without_database(inner);
    }
  }
  if (!statement.syntax || statement.as<sql::Removal>() != nullptr ||
      statement.as<sql::DropIndex>() != nullptr) {
    return;
  }
  sql::Catalog catalog;
  try {
    sql::compile(*statement.syntax, {&catalog, statement.settings});
  } catch (const pg::Error&) {
    // It is found again when the statement runs, where an ErrorList may forgive it.
  }
}

sql::Statements compile_statements(const script::Text& text, const sql::Settings& settings,
                                   Step& step) {
  auto statements = sql::parse_statements(text.value, settings);
  for (const auto& statement : statements) {
    bind_without_database(statement);
    if (!statement.postgres_form) continue;
    step.dialect_notes.push_back(
        fmt::format("{}: note: {}", text.location(statement.postgres_form->byte_offset).describe(),
                    statement.dialect_note()));
  }
  return statements;
}

}  // namespace convoy::plan
