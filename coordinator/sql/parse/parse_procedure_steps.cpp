// The statements of a procedure's body.
#include <fmt/core.h>

#include "coordinator/sql/parse/procedure_parser.h"

namespace convoy::sql {
namespace {

using namespace spl;

constexpr int deepest_step = 64;

// The INTO of SELECT ... INTO, as a count of the tokens before it.
std::optional<size_t> find_into(Span tokens) {
  if (!tokens[0].is_any({"SELECT", "SEL", "WITH", "LOCKING", "LOCK"})) return std::nullopt;
  for (size_t i = 1; i < tokens.size(); ++i) {
    if (tokens[i].is_any({"INSERT", "INS", "MERGE"})) break;
    if (tokens[i].is("INTO")) return i;
  }
  return std::nullopt;
}

bool is_system_exec(const Expression& call) {
  return call.path.size() == 2 && same_word(call.path[0], "DBC") &&
         same_word(call.path[1], "SysExecSQL");
}

}  // namespace

std::string ProcedureParser::word(std::string_view what) { return lower(sql_.name(what).text); }

Span ProcedureParser::until(std::string_view word) {
  const auto rest = in().rest();
  return in().take(std::ranges::find_if(rest, [&](const Token& token) { return token.is(word); }) -
                   rest.begin());
}

Assigned ProcedureParser::assigned_since(size_t count) const {
  return {assigned_.begin() + static_cast<ptrdiff_t>(count), assigned_.end()};
}

void ProcedureParser::end_label(const std::string& label) {
  if (!in().peek().is_name()) return;
  if (!same_word(in().peek().text, label)) {
    throw in().expected(label.empty() ? "a semicolon" : "the label " + printable(label));
  }
  in().take();
}

Target ProcedureParser::target() {
  Target found{.at = sql_.at()};
  if (in().peek().kind == Token::Kind::Field) {
    found.path = variable_path(in().take()[0].text);
  } else {
    in().accept({":"});
    const auto name = in().dotted_name("a variable");
    for (size_t i = 0; i < name.size(); i += 2) found.path.push_back(name[i].text);
  }
  assigned_.push_back(lower(found.path.back()));
  return found;
}

std::vector<Target> ProcedureParser::targets() {
  return sql_.list([&] { return target(); });
}

Steps ProcedureParser::steps() {
  Steps found;
  while (!in().done() && !in().peek().is_any({"ELSE", "ELSEIF", "WHEN", "UNTIL"}) &&
         (!in().peek().is("END") || in().peek(1).is("TRANSACTION"))) {
    if (in().accept({";"})) continue;
    found.push_back(step());
    in().expect(";");
  }
  return found;
}

Step ProcedureParser::step() {
  const size_t at = sql_.at();
  if (++depth_ > deepest_step) {
    throw Error(at, fmt::format("the procedure is nested more than {} deep", deepest_step));
  }
  const std::shared_ptr<void> leaves(nullptr, [this](auto) { --depth_; });
  const Parser::Descent descent(sql_);
  if (const auto found = transaction()) return {at, *found};
  if (auto found = labelled_step()) return std::move(*found);
  if (auto found = cursor_step()) return std::move(*found);
  if (auto found = dynamic_step()) return std::move(*found);
  const auto& first = in().peek();
  if (first.is_any({"IF", "CASE"})) return {at, choice()};
  if (first.is_any({"SIGNAL", "RESIGNAL"})) return {at, signal()};
  if (in().accept({"GET", "DIAGNOSTICS"})) return {at, diagnostics()};
  if (in().accept_any({"LEAVE", "ITERATE"})) return {at, Jump{first.is("LEAVE"), word("a label")}};
  if (first.is("DECLARE")) {
    throw syntax_error(at, "SQL syntax: DECLARE must come before the statements of its block");
  }
  if (!in().peek(1).is_any({"QUERY_BAND", "SESSION", "TIME", "ROLE"}) && in().accept({"SET"})) {
    auto variable = target();
    in().expect("=");
    return {at, Set{std::move(variable), sql_.expression()}};
  }
  if (!in().accept({"CALL"})) return sql_step();
  auto call = sql_.name_or_call();
  if (is_system_exec(call) && call.operands.size() == 1) {
    return {at, Dynamic{std::move(call.operands[0])}};
  }
  for (const auto& argument : call.operands) {
    if (argument.kind == Expression::Kind::Name) assigned_.push_back(lower(argument.path.back()));
    if (argument.kind == Expression::Kind::Field) assigned_.push_back(lower(argument.text));
  }
  return {at, Call{std::move(call)}};
}

std::optional<Transaction> ProcedureParser::transaction() {
  if (in().peek(1).is(":")) return std::nullopt;
  if (in().accept({"BT"}) || in().accept({"BEGIN", "TRANSACTION"})) {
    has_begin_ = true;
    return Transaction::Begin;
  }
  if (in().accept({"ET"}) || in().accept({"END", "TRANSACTION"})) return Transaction::End;
  const size_t at = sql_.at();
  if (!in().accept({"COMMIT"})) return std::nullopt;
  in().accept({"WORK"});
  commit_ = commit_.value_or(at);
  return Transaction::Commit;
}

std::optional<Step> ProcedureParser::labelled_step() {
  const size_t at = sql_.at();
  std::string label;
  if (in().peek().is_name() && in().peek(1).is(":")) label = lower(in().take(2)[0].text);
  if (in().peek().is_any({"WHILE", "LOOP", "REPEAT", "FOR"})) return Step{at, loop(label)};
  if (!in().peek(1).is("REQUEST") && in().accept({"BEGIN"})) return Step{at, block(label)};
  if (!label.empty()) throw in().expected("BEGIN or a loop after the label");
  return std::nullopt;
}

std::optional<Step> ProcedureParser::cursor_step() {
  const size_t at = sql_.at();
  if (in().accept({"CLOSE"})) return Step{at, Close{word("a cursor")}};
  if (in().accept({"OPEN"})) {
    Open open{word("a cursor")};
    if (in().accept({"USING"})) open.arguments = sql_.expressions();
    return Step{at, std::move(open)};
  }
  if (in().peek().is("ALLOCATE")) {
    throw unsupported(at, "ALLOCATE, which reads another procedure's result set, is not supported",
                      "pass the rows in a volatile table");
  }
  if (!in().accept({"FETCH"})) return std::nullopt;
  Fetch fetch{.is_first = in().accept({"FIRST"})};
  in().accept({"NEXT"});
  in().accept({"FROM"});
  fetch.cursor = word("a cursor");
  in().expect("INTO");
  fetch.targets = targets();
  return Step{at, std::move(fetch)};
}

std::optional<Step> ProcedureParser::dynamic_step() {
  const size_t at = sql_.at();
  if (in().accept({"EXECUTE", "IMMEDIATE"})) return Step{at, Dynamic{sql_.expression()}};
  if (in().accept({"DEALLOCATE", "PREPARE"})) {
    word("a statement's name");
    return Step{at, Block{}};
  }
  if (in().accept({"PREPARE"})) {
    auto name = word("a statement's name");
    in().expect("FROM");
    return Step{at, Dynamic{sql_.expression(), std::move(name)}};
  }
  if (!in().accept({"EXECUTE"})) return std::nullopt;
  Execute execute{word("a statement's name")};
  if (in().accept({"USING"})) execute.arguments = sql_.expressions();
  return Step{at, std::move(execute)};
}

Step ProcedureParser::sql_step() {
  const size_t at = sql_.at();
  const auto statement = [&] {
    const auto tokens = until(";");
    if (tokens.empty()) throw in().expected("a statement");
    has_rollback_ |= tokens[0].is("ROLLBACK");
    return tokens;
  };
  if (in().accept({"BEGIN", "REQUEST"})) {
    Request request;
    while (!in().accept({"END", "REQUEST"})) {
      for (auto& each : parse_request(statement(), settings_)) {
        request.statements.push_back(std::move(each));
      }
      in().expect(";");
    }
    return {at, std::move(request)};
  }
  const auto tokens = statement();
  const auto into = find_into(tokens);
  if (!into) return {at, Request{parse_request(tokens, settings_)}};
  const auto after = std::exchange(in(), Cursor(tokens.subspan(*into + 1), at));
  auto variables = targets();
  Tokens query;
  append(query, tokens.first(*into));
  append(query, in().rest());
  in() = after;
  return {at, SelectInto{parse_cursor_query(query, settings_), std::move(variables)}};
}

Choice ProcedureParser::choice() {
  const bool is_case = in().take()[0].is("CASE");
  std::optional<Expression> compared;
  if (is_case && !in().peek().is("WHEN")) compared = sql_.expression();
  if (is_case) in().expect("WHEN");
  Choice found;
  do {
    auto condition = sql_.expression();
    if (const size_t at = condition.at; compared) {
      condition =
          make(Expression::Kind::Compare, at, "=", list_of(*compared, std::move(condition)));
    }
    in().expect("THEN");
    found.branches.push_back({std::move(condition), steps()});
  } while (in().accept({is_case ? "WHEN" : "ELSEIF"}));
  found.must_match = is_case && !in().peek().is("ELSE");
  if (in().accept({"ELSE"})) found.otherwise = steps();
  in().expect("END");
  in().expect(is_case ? "CASE" : "IF");
  return found;
}

Loop ProcedureParser::loop(std::string label) {
  Loop found{std::move(label)};
  const size_t first = assigned_.size();
  const auto kind = upper(in().take()[0].text);
  if (kind == "WHILE") found.goes_on = sql_.expression();
  if (kind == "FOR") {
    found.row_name = word("a name for the row");
    in().expect("AS");
    if (in().peek(1).is("CURSOR")) {
      in().take(2);
      in().expect("FOR");
    }
    found.rows = cursor_query(until("DO"));
  }
  if (kind == "WHILE" || kind == "FOR") in().expect("DO");
  found.body = steps();
  if (kind == "REPEAT") {
    in().expect("UNTIL");
    found.ends = sql_.expression();
  }
  in().expect("END");
  in().expect(kind);
  end_label(found.label);
  found.assigned = assigned_since(first);
  return found;
}

Signal ProcedureParser::signal() {
  Signal found{in().take()[0].is("RESIGNAL")};
  if (!found.is_again || (in().peek().is_name() && !in().peek().is("SET"))) {
    if (in().peek().is_any({"SQLEXCEPTION", "SQLWARNING", "NOT"})) {
      throw in().expected("SQLSTATE or a condition's name");
    }
    found.condition = condition();
  }
  if (!in().accept({"SET"})) return found;
  do {
    const auto item = sql_.name("MESSAGE_TEXT");
    in().expect("=");
    auto value = sql_.expression();
    // GET DIAGNOSTICS refuses the other items, so nothing can read them.
    if (item.is("MESSAGE_TEXT")) found.message = std::move(value);
  } while (in().accept({","}));
  return found;
}

Diagnostics ProcedureParser::diagnostics() {
  if (in().accept({"EXCEPTION"})) {
    if (in().peek().text != "1") {
      throw unsupported(sql_.at(), "GET DIAGNOSTICS is supported for EXCEPTION 1 only");
    }
    in().take();
  }
  return {sql_.list([&] {
    auto variable = target();
    in().expect("=");
    return Diagnostics::Item{std::move(variable), sql_.name("an item, such as MESSAGE_TEXT")};
  })};
}

std::vector<std::string> variable_path(const std::string& field) {
  const size_t dot = field.find('.');
  if (dot == std::string::npos) return {field};
  return {field.substr(0, dot), field.substr(dot + 1)};
}

}  // namespace convoy::sql
