#include "coordinator/check/step_review.h"

#include <fmt/core.h>

#include <algorithm>

#include "common/pg/quote.h"
#include "coordinator/script/secrets.h"
#include "coordinator/sql/emit/postgres.h"
#include "coordinator/sql/emit/worker.h"

namespace convoy::check {
namespace {

using Lines = std::vector<std::string>;

std::string without_secrets(std::string text, const plan::Step& step) {
  text = script::mask_sql(text);
  for (const auto& secret : step.secrets) {
    if (!secret.empty()) text = replace_all(text, pg::quote_literal(secret), "'***'");
  }
  return text;
}

// For a statement that the binder has no commands for.
std::string show_uncompiled(const sql::Statement& statement) {
  using Kind = sql::Statement::Kind;
  auto text = sql::print(statement.tokens);
  if (statement.kind == Kind::Postgres || statement.as<sql::Removal>() != nullptr) return text;
  if (statement.kind == Kind::UseDatabase) return "SET search_path = " + text;
  const auto* start = statement.kind == Kind::DropMacro        ? "DROP MACRO "
                      : statement.kind == Kind::DeleteDatabase ? "DELETE DATABASE "
                                                               : "";
  return fmt::format("/* compiled when it runs, by what the catalog holds */ {}{}", start, text);
}

Lines show(const sql::Statement& statement, const sql::Compiled& compiled) {
  if (compiled.commands.empty()) return {show_uncompiled(statement)};
  Lines lines;
  for (const auto& command : compiled.commands) lines.push_back(command.sql);
  if (const auto* view = statement.as<sql::CreateView>()) {
    lines[0] = fmt::format("CREATE {}VIEW {} {}", view->replaces ? "OR REPLACE " : "",
                           compiled.table->sql(), lines[0]);
  }
  return lines;
}

// A field that a worker reads is shown as CAST(:id AS smallint), without the formula that the
// server would need for it.
void shorten_field_casts(sql::Bound& node) {
  const bool is_read = node.is(sql::Bound::Kind::Convert) && node.has_fields &&
                       node.operands[0].type.is_text() && !node.type.is_text() &&
                       sql::to_worker(node);
  for (auto& operand : node.operands) shorten_field_casts(operand);
  if (!is_read) return;
  const auto& format = node.conversion.format;
  const auto type =
      node.type.sql() + (format.empty() ? "" : " FORMAT " + pg::quote_literal(format));
  node.kind = sql::Bound::Kind::Pattern;
  node.text = fmt::format("CAST($1 AS {})", replace_all(type, "$", "$$"));
}

std::string show(sql::Bound tree) {
  shorten_field_casts(tree);
  return sql::to_postgres(tree);
}

// The statement for one row, which an operator runs for many at once.
std::string show(const sql::BoundChange& change) {
  if (change.whole) return show(*change.whole);
  Lines columns;
  Lines values;
  Lines assignments;
  for (const auto& [column, value, subscript] : change.values) {
    columns.push_back(column != nullptr ? pg::quote_name(column->name) : "");
    values.push_back(show(value));
    assignments.push_back(columns.back() + " = " + values.back());
  }
  const auto sources = [&](const std::string& word) {
    return change.sources ? fmt::format(" {} {}", word, show(*change.sources)) : "";
  };
  std::string where;
  for (const auto& condition : change.conditions) {
    where += (where.empty() ? " WHERE " : " AND ") + show(condition);
  }
  const auto table = change.table->sql();
  if (change.kind == sql::Change::Kind::Update) {
    return fmt::format("UPDATE {} AS {} SET {}{}{}", table, change.alias, join(assignments),
                       sources("FROM"), where);
  }
  if (change.kind == sql::Change::Kind::Delete) {
    return fmt::format("DELETE FROM {} AS {}{}{}", table, change.alias, sources("USING"), where);
  }
  if (values.empty()) return fmt::format("INSERT INTO {} DEFAULT VALUES", table);
  const bool has_names =
      std::ranges::none_of(columns, [](const auto& name) { return name.size() <= 2; });
  return fmt::format("INSERT INTO {}{} {}", table, has_names ? " (" + join(columns) + ")" : "",
                     change.sources || !where.empty()
                         ? "SELECT " + join(values) + sources("FROM") + where
                         : "VALUES (" + join(values) + ")");
}

bool takes_fields_by_name(const sql::Statement& statement) {
  const auto* change = statement.as<sql::Change>();
  return change != nullptr && change->kind == sql::Change::Kind::Insert && change->values.empty() &&
         !change->query && !change->takes_defaults;
}

// Only a field that the schema declares as VARCHAR is taken for text. No rule applies to the
// others.
std::vector<sql::Field> untyped_fields(const sql::Statement& statement,
                                       const plan::Transfer& transfer) {
  std::vector<sql::Field> fields;
  for (const auto* field : sql::fields_in(statement.tokens)) {
    const bool is_text = std::ranges::all_of(transfer.sources, [&](const plan::Source& source) {
      return source.items.empty() &&
             std::ranges::any_of(source.schema.columns, [&](const auto& column) {
               return same_word(column.name.value, field->text) && column.type.name == "VARCHAR";
             });
    });
    const bool is_new = std::ranges::none_of(
        fields, [&](const auto& other) { return same_word(other.name, field->text); });
    if (!is_text && is_new) fields.push_back({field->text});
  }
  return fields;
}

// An operator's table is in the schema that its TargetTable names.
sql::Syntax with_target_schema(sql::Syntax syntax, const std::vector<sql::TableName>& tables) {
  for (const auto& table : tables) {
    const auto qualify = [&](sql::TableReference& target) {
      if (target.name.schema.empty() && same_word(target.name.name, table.name)) {
        target.name.schema = table.schema;
      }
    };
    if (auto* merge = std::get_if<sql::Merge>(&syntax)) qualify(merge->target);
    auto* change = std::get_if<sql::Change>(&syntax);
    if (change == nullptr) continue;
    qualify(change->target);
    if (!change->otherwise) continue;
    auto insert = *change->otherwise;
    qualify(insert.target);
    change->otherwise = std::make_shared<const sql::Change>(std::move(insert));
  }
  return syntax;
}

class StepReviewer {
 public:
  StepReviewer(const plan::Step& step, DeclaredCatalog& catalog)
      : step_(&step), catalog_(&catalog), review_{.name = step.name, .notes = step.notes} {}

  StepReview run() {
    std::visit([&](const auto& work) { add(work); }, step_->work);
    for (auto& sql : review_.sql) sql = without_secrets(sql, *step_);
    return std::move(review_);
  }

 private:
  // A statement that `bind` fails on is shown as it is written.
  void add_statement(const script::Text& text, const sql::Statement& statement,
                     const std::function<Lines()>& bind, const Lines& error_list = {}) {
    if (statement.postgres_form) {
      review_.differences.push_back({text.location(statement.postgres_form->byte_offset).describe(),
                                     statement.dialect_note()});
    }
    const auto fail = [&](const Failure& cause) {
      review_.failures.push_back(
          script::error_at(plan::location_of(cause, text, statement), cause));
    };
    Lines lines{"/* fails */ " + sql::print(statement.tokens)};
    try {
      lines = bind();
    } catch (const sql::Error& error) {
      fail(error);
    } catch (const pg::Error& error) {
      if (error.fault_kind() != FaultKind::Fatal) throw;
      if (!pg::is_listed(error, error_list)) fail(error);
    }
    review_.sql.insert(review_.sql.end(), lines.begin(), lines.end());
  }

  void add(const plan::Ddl& ddl) {
    review_.work = "DDL";
    catalog_->enter(ddl.access.working_database, ddl.settings);
    for (const auto& group : ddl.groups) {
      for (size_t i = 0; i < group.statements.size(); ++i) {
        const auto& statement = group.statements[i];
        add_statement(
            group.text_of(i), statement,
            [&] { return show(statement, catalog_->apply(statement)); }, ddl.error_list);
      }
    }
  }

  void add(const plan::Commands& commands) {
    review_.work = fmt::format("OS Command, {} to run", commands.lines.size());
  }

  void add_generated_insert(const std::string& table) {
    review_.sql.push_back(
        fmt::format("INSERT INTO {} (each column from the field of its name)", table));
  }

  void add_dml(const script::Text& text, const std::vector<sql::TableName>& tables,
               const plan::TableOutput& output, const plan::Transfer& transfer) {
    sql::Statements statements;
    try {
      statements = sql::parse_statements(text.value, output.settings, sql::Purpose::Apply);
    } catch (const sql::Error&) {
      // The job has compiled, so this is no statement but the table of a $INSERT.
    }
    if (statements.empty()) add_generated_insert(output.describe());
    for (const auto& statement : statements) {
      if (takes_fields_by_name(statement)) {
        add_generated_insert(statement.as<sql::Change>()->target.name.describe());
        continue;
      }
      add_statement(text, statement, [&] {
        if (!statement.syntax) return Lines{show_uncompiled(statement)};
        Lines lines;
        for (const auto& change :
             sql::bind_changes(with_target_schema(*statement.syntax, tables),
                               {catalog_, statement.settings, untyped_fields(statement, transfer),
                                true, output.uses_column_formats})) {
          lines.push_back(show(change) +
                          (change.inserts_if_missing ? " /* or else the INSERT */" : ""));
        }
        return lines;
      });
    }
  }

  void add(const plan::TableOutput& output, const plan::Transfer& transfer) {
    catalog_->enter(output.access.working_database, output.settings);
    if (const auto* inserts = std::get_if<plan::Inserts>(&output.dml)) {
      for (const auto& statement : inserts->statements) {
        add_dml(statement.text, {inserts->table}, output, transfer);
      }
      return;
    }
    const auto& dml = std::get<plan::Dml>(output.dml);
    const script::Text* last = nullptr;
    for (const auto& group : dml.groups) {
      for (const auto& entry : group.entries) {
        if (last == nullptr || last->value != entry.source.value) {
          add_dml(entry.source, dml.tables, output, transfer);
        }
        last = &entry.source;
      }
    }
  }

  void add(const plan::Transfer& transfer) {
    Lines sources;
    Lines targets;
    for (const auto& source : transfer.sources) {
      const auto* files = std::get_if<plan::FileInput>(&source.input);
      sources.push_back(files != nullptr ? printable(files->name)
                                         : std::string(plan::name_of(source.logger.type)));
      const auto* query = std::get_if<plan::QueryInput>(&source.input);
      if (query == nullptr || source.logger.name.empty()) continue;
      catalog_->enter(query->access.working_database, source.settings);
      for (const auto& select : query->selects) {
        add_statement(query->statement, select,
                      [&] { return show(select, catalog_->apply(select)); });
      }
    }
    for (const auto& target : transfer.targets) {
      targets.push_back(
          fmt::format("{} ({})", target.describe(), plan::name_of(target.logger.type)));
      if (const auto* table = std::get_if<plan::TableOutput>(&target.output)) add(*table, transfer);
    }
    review_.work =
        fmt::format("{} to {}", sources.empty() ? "paused rows" : join(sources), join(targets));
  }

  const plan::Step* step_;
  DeclaredCatalog* catalog_;
  StepReview review_;
};

}  // namespace

StepReview review_step(const plan::Step& step, DeclaredCatalog& catalog) {
  return StepReviewer(step, catalog).run();
}

}  // namespace convoy::check
