#include "coordinator/plan/values/statements.h"

#include <algorithm>

namespace convoy::plan {

sql::Statement parse_dml(sql::Span written, const sql::Settings& settings) {
  const auto is_verb = [](const sql::Token& token) {
    return token.is_any({"INSERT", "INS", "UPDATE", "UPD", "DELETE", "DEL", "MERGE"});
  };
  const auto verb = written[0].is_any({"LOCKING", "LOCK"}) ? std::ranges::find_if(written, is_verb)
                                                           : written.begin();
  if (verb != written.end() && is_verb(*verb)) {
    auto parsed = sql::parse_statement({verb, written.end()}, settings, sql::Purpose::Apply);
    if (parsed.size() == 1 &&
        (parsed[0].as<sql::Change>() != nullptr || parsed[0].as<sql::Merge>() != nullptr)) {
      return std::move(parsed[0]);
    }
  }
  throw sql::Error(written[0].byte_offset, "this statement cannot be applied to each row",
                   "write INSERT, UPDATE or DELETE; Stream also takes MERGE and EXEC");
}

sql::Statement generated_insert(const sql::TableName& table, const sql::Settings& settings) {
  return {.kind = sql::Statement::Kind::Tree,
          .syntax = std::make_shared<const sql::Syntax>(sql::Change{.target = {.name = table}}),
          .settings = settings};
}

bool is_generated(const sql::Statement& statement) {
  const auto* change = statement.as<sql::Change>();
  return change != nullptr && change->kind == sql::Change::Kind::Insert && change->values.empty() &&
         !change->query && !change->takes_defaults;
}

std::vector<sql::TableName> targets_of(const sql::Statement& statement) {
  if (const auto* merge = statement.as<sql::Merge>()) return {merge->target.name};
  const auto& change = std::get<sql::Change>(*statement.syntax);
  std::vector names{change.target.name};
  if (change.otherwise) names.push_back(change.otherwise->target.name);
  return names;
}

void give_schema(const sql::TableName& declared, sql::Statement& statement) {
  const auto qualify = [&](sql::TableReference& target) {
    auto& name = target.name;
    if (name.schema.empty() && same_word(name.name, declared.name)) name.schema = declared.schema;
  };
  auto syntax = *statement.syntax;
  if (auto* merge = std::get_if<sql::Merge>(&syntax)) {
    qualify(merge->target);
    for (auto& action : merge->actions) {
      if (action.change) qualify(action.change->target);
    }
  } else {
    auto& change = std::get<sql::Change>(syntax);
    qualify(change.target);
    for (auto* part : {&change.otherwise, &change.conflict_update}) {
      if (!*part) continue;
      auto copy = **part;
      qualify(copy.target);
      *part = std::make_shared<const sql::Change>(std::move(copy));
    }
  }
  statement.syntax = std::make_shared<const sql::Syntax>(std::move(syntax));
}

size_t start_of(const sql::Statement& statement) {
  return statement.tokens.empty() ? 0 : statement.at();
}

void check_statement(const sql::Statement& statement, const Fields* fields) {
  if (fields != nullptr) fields->check(statement.tokens);
  if (statement.kind != sql::Statement::Kind::Tree || is_generated(statement)) return;
  sql::Catalog unknown;
  sql::Context context{&unknown, statement.settings};
  context.has_any_field = fields == nullptr;
  if (fields != nullptr) context.fields = fields->typed(statement.settings);
  sql::bind_changes(*statement.syntax, context);
}

std::vector<sql::BoundChange> bind_dml(const sql::Statement& statement, sql::Catalog& catalog,
                                       const Fields& fields, bool uses_column_formats) {
  try {
    return sql::bind_changes(*statement.syntax, {.catalog = &catalog,
                                                 .settings = statement.settings,
                                                 .fields = fields.typed(statement.settings),
                                                 .uses_date_formats = uses_column_formats});
  } catch (const sql::BindError&) {
    throw;
  } catch (const pg::Error& error) {
    if (error.fault_kind() != FaultKind::Fatal) throw;
    throw sql::BindError(start_of(statement), error.fields);
  }
}

}  // namespace convoy::plan
