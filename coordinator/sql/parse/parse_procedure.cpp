// A procedure's heading and its declarations.
#include <fmt/core.h>

#include "coordinator/sql/parse/procedure_extent.h"
#include "coordinator/sql/parse/procedure_parser.h"

namespace convoy::sql {
namespace {

using namespace spl;

// The lexer knows neither labels nor qualified variables: `a:LOOP` becomes three tokens, and
// `:row.column` one.
Tokens with_variables(Span tokens) {
  Tokens out;
  for (Cursor in(tokens); !in.done();) {
    const auto& next = in.take()[0];
    Token token{next.kind, next.text, next.byte_offset, next.spaced, with_variables(next.children)};
    const bool is_field = token.kind == Token::Kind::Field;
    if (is_field && is_one_of(token.text, {"BEGIN", "LOOP", "WHILE", "REPEAT", "FOR"})) {
      out.push_back({Token::Kind::Symbol, ":", token.byte_offset});
      token.kind = Token::Kind::Word;
    } else if (is_field && in.peek().is(".") && in.peek(1).is_name()) {
      token.text += '.' + in.take(2)[1].text;
    }
    out.push_back(std::move(token));
  }
  return out;
}

// Those that need more than PL/pgSQL can do, such as keeping views and grants in step.
bool can_run_in_procedure(const Statement& statement) {
  if (statement.kind == Statement::Kind::Postgres) return statement.tokens[0].is("ANALYZE");
  if (const auto* removal = statement.as<Removal>()) return removal->new_name.empty();
  if (const auto* table = statement.as<AlterTable>()) return table->dropped_constraints.empty();
  if (const auto* table = statement.as<CreateTable>()) {
    return table->life != CreateTable::Life::GlobalTemporary;
  }
  return statement.as<Change>() != nullptr || statement.as<Merge>() != nullptr ||
         statement.as<Abort>() != nullptr || statement.as<CreateView>() != nullptr;
}

void refuse_postgres_form(const Statement& statement) {
  if (statement.kind != Statement::Kind::Postgres || !statement.postgres_form) return;
  throw unsupported(statement.postgres_form->byte_offset,
                    fmt::format("PostgreSQL's {} is not supported in a procedure of Teradata's",
                                show_value(statement.postgres_form->text)));
}

}  // namespace

Procedure ProcedureParser::procedure() {
  Procedure found{.replaces = in().take(2)[0].is("REPLACE")};
  found.name = table_name(in().dotted_name("the procedure's name"));
  if (!in().peek().is_parentheses()) throw in().expected("the parameters in parentheses");
  found.parameters = sql_.inside([&] {
    return in().done() ? std::vector<Parameter>() : sql_.list([&] { return parameter(); });
  });
  characteristics(found);
  found.body.push_back(step());
  sql_.expect_end();
  if (commit_ && has_rollback_ && !has_begin_) {
    throw unsupported(*commit_, "a procedure with the transactions of ANSI mode is not supported",
                      "put BT and ET around the statements that ROLLBACK is to undo");
  }
  found.assigned_by_handlers = std::move(assigned_by_handlers_);
  return found;
}

Parameter ProcedureParser::parameter() {
  Parameter found;
  found.is_output = in().peek().is_any({"OUT", "INOUT"});
  found.is_input = !in().peek().is("OUT");
  in().accept_any({"IN", "OUT", "INOUT"});
  found.name = sql_.name("a parameter's name");
  typed(found);
  if (found.initial) {
    throw syntax_error(found.initial->at, "SQL syntax: a parameter has no DEFAULT");
  }
  return found;
}

void ProcedureParser::characteristics(Procedure& procedure) {
  while (true) {
    if (in().accept({"DYNAMIC", "RESULT", "SETS"})) {
      const auto count = parse_integer(in().peek().text);
      if (!count || *count < 0 || *count > 15) throw in().expected("a number from 0 to 15");
      in().take();
      procedure.result_sets = static_cast<size_t>(*count);
    } else if (in().accept({"SQL", "SECURITY"})) {
      if (!in().accept_any({"CREATOR", "DEFINER", "INVOKER", "OWNER"})) {
        throw in().expected("CREATOR, DEFINER, INVOKER or OWNER");
      }
    } else if (!in().accept({"LANGUAGE", "SQL"}) && !in().accept({"CONTAINS", "SQL"}) &&
               !in().accept({"MODIFIES", "SQL", "DATA"}) &&
               !in().accept({"READS", "SQL", "DATA"})) {
      break;
    }
  }
  if (in().peek().is_any({"LANGUAGE", "EXTERNAL", "NO", "PARAMETER"})) {
    throw unsupported(sql_.at(), "external procedures are not supported");
  }
}

void ProcedureParser::typed(Variable& variable) {
  variable.spec.type = sql_.type();
  if (!variable.spec.type && in().peek().is_name()) {
    throw unsupported(sql_.at(),
                      fmt::format("the type {} is not supported", printable(in().peek().text)));
  }
  if (!variable.spec.type) throw in().expected("a type");
  while (true) {
    if (in().accept({"DEFAULT"})) {
      variable.initial = sql_.value();
    } else if (!sql_.type_attribute(variable.spec)) {
      return;
    }
  }
}

// After its BEGIN.
Block ProcedureParser::block(std::string label) {
  Block found{std::move(label)};
  const size_t first = assigned_.size();
  while (in().accept({"DECLARE"})) {
    declaration(found);
    in().expect(";");
  }
  found.body = steps();
  in().expect("END");
  end_label(found.label);
  found.assigned = assigned_since(first);
  return found;
}

void ProcedureParser::declaration(Block& block) {
  if (in().peek(1).is("HANDLER")) return block.handlers.push_back(handler());
  const auto names = sql_.list([&] { return sql_.name("a name"); });
  if (names.size() == 1 && in().accept({"CONDITION"})) {
    auto& named = block.conditions.emplace_back(NamedCondition{lower(names[0].text)});
    if (!in().accept({"FOR"})) return;
    if (!in().peek().is("SQLSTATE")) throw in().expected("SQLSTATE");
    named.sqlstate = condition().text;
  } else if (names.size() == 1 && in().peek().is_any({"CURSOR", "SCROLL", "NO", "INSENSITIVE"})) {
    block.cursors.push_back(cursor(names[0]));
  } else {
    Variable variable;
    typed(variable);
    for (const auto& name : names) block.variables.emplace_back(variable).name = name;
  }
}

CursorDeclaration ProcedureParser::cursor(Token name) {
  CursorDeclaration found{std::move(name)};
  while (in().accept_any({"NO", "SCROLL", "INSENSITIVE"})) {
  }
  in().expect("CURSOR");
  in().accept({"WITH", "HOLD"});
  in().accept({"WITHOUT", "RETURN"});
  if (in().accept({"WITH", "RETURN"})) {
    in().accept({"ONLY"});
    in().accept({"TO", "CALLER"});
    found.returns = in().accept({"TO", "CLIENT"}) ? CursorDeclaration::Return::ToClient
                                                  : CursorDeclaration::Return::ToCaller;
    in().accept({"ONLY"});
  }
  in().expect("FOR");
  if (in().peek().is_name() && in().peek(1).is(";")) {
    found.prepared = word("a statement's name");
  } else {
    found.query = cursor_query(until(";"));
  }
  return found;
}

Query ProcedureParser::cursor_query(Span tokens) const {
  if (tokens.empty()) throw sql_.in_.expected("a query");
  const auto ends_with = [&](std::initializer_list<std::string_view> words) {
    return tokens.size() > words.size() && Cursor(tokens.last(words.size())).accept(words);
  };
  if (ends_with({"FOR", "READ", "ONLY"})) tokens = tokens.first(tokens.size() - 3);
  if (ends_with({"FOR", "UPDATE"})) tokens = tokens.first(tokens.size() - 2);
  return parse_cursor_query(tokens, settings_);
}

Handler ProcedureParser::handler() {
  Handler found{in().peek().is("EXIT")};
  if (!in().accept_any({"CONTINUE", "EXIT"})) throw in().expected("CONTINUE or EXIT");
  in().expect("HANDLER");
  in().expect("FOR");
  found.conditions = sql_.list([&] { return condition(); });
  const size_t first = assigned_.size();
  found.action.push_back(step());
  for (auto& name : assigned_since(first)) assigned_by_handlers_.push_back(std::move(name));
  return found;
}

Condition ProcedureParser::condition() {
  using Kind = Condition::Kind;
  const size_t at = sql_.at();
  if (in().accept({"SQLEXCEPTION"})) return {Kind::Exception, "", at};
  if (in().accept({"SQLWARNING"})) return {Kind::Warning, "", at};
  if (in().accept({"NOT", "FOUND"})) return {Kind::NotFound, "", at};
  if (!in().accept({"SQLSTATE"})) return {Kind::Named, word("a condition"), at};
  in().accept({"VALUE"});
  const auto state = upper(in().peek().string_value().value_or(""));
  if (state.size() != 5 || state.starts_with("00") ||
      !std::ranges::all_of(state, [](char c) { return is_digit(c) || is_letter(c); })) {
    throw in().expected("a SQLSTATE of five letters or digits, which does not start with 00");
  }
  in().take();
  return {Kind::State, state, at};
}

Procedure parse_procedure(Span definition, const Settings& settings) {
  auto own = settings;
  own.is_postgres = false;
  const auto tokens = with_variables(definition);
  return ProcedureParser(tokens, own).procedure();
}

Statements parse_request(Span tokens, const Settings& settings) {
  const size_t at = tokens[0].byte_offset;
  // Here a bare ROLLBACK is a failure like any other, which a handler may take.
  if (tokens[0].is_any({"ABORT", "ROLLBACK"})) {
    auto trees = Parser(tokens).statement();
    return {{{tokens.begin(), tokens.end()},
             Statement::Kind::Tree,
             std::make_shared<const Syntax>(std::move(trees.value().at(0))),
             settings}};
  }
  const auto refusal = [&] {
    return unsupported(at, fmt::format("{} is not supported in this place of a procedure",
                                       show_value(upper(print(tokens.first(std::min<size_t>(
                                           tokens.size(), tokens[0].is("CREATE") ? 2 : 1)))))));
  };
  if (starts_procedure(tokens) ||
      tokens[0].is_any({"BT", "ET", "BEGIN", "END", "COMMIT", "ANALYZE"})) {
    throw refusal();
  }
  for (Cursor in(tokens); !in.done(); in.take()) {
    if (!in.accept({"WHERE", "CURRENT", "OF"})) continue;
    throw unsupported(in.peek().byte_offset, "WHERE CURRENT OF is not supported",
                      "find the row by its key");
  }
  auto statements = parse_statement(tokens, settings);
  for (const auto& statement : statements) {
    refuse_postgres_form(statement);
    if (statement.is_query()) {
      throw Error(at, "a query in a procedure needs INTO, or a cursor",
                  "to return its rows, open a cursor that is declared WITH RETURN");
    }
    if (!can_run_in_procedure(statement)) throw refusal();
  }
  return statements;
}

Query parse_cursor_query(Span tokens, const Settings& settings) {
  if (starts_procedure(tokens)) throw Cursor(tokens).expected("a query");
  const auto statements = parse_statement(tokens, settings);
  for (const auto& statement : statements) refuse_postgres_form(statement);
  const auto* query = statements.size() == 1 ? statements[0].as<Query>() : nullptr;
  if (query == nullptr) throw Cursor(tokens).expected("a query");
  return *query;
}

void keep_source(Statement& statement, std::string_view text) {
  const auto* created = statement.as<CreateProcedure>();
  if (created == nullptr) return;
  const auto& last = statement.tokens.back();
  // The tokens of a macro's statements all point at its EXEC.
  if (last.kind != Token::Kind::Word || last.byte_offset <= statement.at()) return;
  const auto source =
      text.substr(statement.at(), last.byte_offset + last.text.size() - statement.at());
  statement.syntax =
      std::make_shared<const Syntax>(CreateProcedure{created->procedure, std::string(source)});
}

std::optional<Statements> procedure_statement(Span tokens, const Settings& settings,
                                              const IsPostgres& /*is_postgres*/) {
  if (starts_procedure(tokens)) {
    CreateProcedure created{std::make_shared<const Procedure>(parse_procedure(tokens, settings)),
                            print(tokens)};
    return Statements{{{tokens.begin(), tokens.end()},
                       Statement::Kind::CreateProcedure,
                       std::make_shared<const Syntax>(std::move(created))}};
  }
  Cursor in(tokens);
  if (!in.accept({"DROP", "PROCEDURE"}) || !in.peek().is_name()) return std::nullopt;
  const auto name = in.dotted_name("the procedure's name");
  if (!in.done()) return std::nullopt;
  return Statements{{Tokens(name.begin(), name.end()), Statement::Kind::DropProcedure}};
}

}  // namespace convoy::sql
