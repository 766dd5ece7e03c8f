// The server knows what a name means and what type a value has, so it is asked: the value is
// described inside a query that has only the FROM and WITH clauses around its place.
#include "coordinator/catalog/scopes.h"

#include <algorithm>
#include <map>

#include "coordinator/sql/aliases.h"
#include "coordinator/sql/clauses.h"
#include "coordinator/sql/typed_forms.h"

namespace convoy::catalog {
namespace {

using sql::Clause;
using sql::Node;
using sql::Nodes;
using sql::Span;

struct Scope {
  std::string before = "SELECT ";
  std::string after;

  Scope with(Span queries) const {
    return {before + "(WITH " + sql::print(queries) + " SELECT ", ")" + after};
  }
  Scope from(const std::string& sources) const {
    return sources.empty() ? *this : Scope{before + "(SELECT ", " FROM " + sources + ")" + after};
  }
  std::string query(Span value) const { return before + sql::print(value) + after; }
};

bool is_source(const Clause& clause) { return is_one_of(clause.name, {"FROM", "UPDATE", "MERGE"}); }

// Join conditions add no names, and may themselves be waiting for their types.
Nodes without_conditions(Span sources) {
  Nodes out;
  for (sql::Cursor cursor(sources); !cursor.done();) {
    auto& node = out.emplace_back(cursor.take()[0]);
    if (!sql::is_subquery(node)) node.children = without_conditions(node.children);
    if (!node.is("ON")) continue;
    sql::append(out, sql::compose("true", {}, 0));
    while (!cursor.done() && !cursor.peek().is(",") && !cursor.peek().is_any({"JOIN", "ON"}) &&
           (!cursor.peek().is_any({"INNER", "LEFT", "RIGHT", "FULL", "CROSS", "NATURAL"}) ||
            cursor.peek(1).is_parentheses())) {
      cursor.take();
    }
  }
  return out;
}

// What a statement reads and changes, as one FROM list.
std::string list_sources(std::span<const Clause> block) {
  const bool has_using = std::any_of(block.begin(), block.end(), [](const Clause& clause) {
    return is_one_of(clause.name, {"DELETE", "MERGE"});
  });
  std::vector<std::string> lists;
  for (const auto& clause : block) {
    if (!is_source(clause) || clause.body.empty()) continue;
    auto nodes = without_conditions(Span(clause.body).subspan(clause.body[0].is("INTO") ? 1 : 0));
    const auto word =
        std::find_if(nodes.begin(), nodes.end(), [](const Node& node) { return node.is("USING"); });
    if (word != nodes.end() && has_using) *word = {.text = ","};
    lists.push_back(sql::print(nodes));
  }
  return join(lists);
}

// The query of CREATE VIEW or CREATE TABLE AS, which the server would not look into.
Span query_of(Span statement) {
  if (!statement[0].is("CREATE")) return statement;
  const auto as = std::find_if(statement.begin(), statement.end(),
                               [](const Node& node) { return node.is("AS"); });
  if (as == statement.end()) return {};
  const auto end = std::adjacent_find(as, statement.end(), [](const Node& a, const Node& b) {
    return a.is("WITH") && b.is_any({"DATA", "NO", "CHECK", "LOCAL", "CASCADED"});
  });
  return {as + 1, end};
}

class Walker {
 public:
  Walker(pg::Connection& session, Span statement)
      : session_(&session), whole_(sql::print(query_of(statement))) {}

  void walk(Nodes& nodes, Scope scope) {
    auto clauses = sql::split_clauses(nodes);
    for (auto start = clauses.begin(); start != clauses.end();) {
      if (start->name == "WITH") {
        scope = walk_with((start++)->body, scope);
        continue;
      }
      const auto end = std::find_if(start + 1, clauses.end(), [](const Clause& clause) {
        return clause.is_set_operation() || is_one_of(clause.name, {"WITH", "SELECT"});
      });
      walk_block({start, end}, scope);
      start = end;
    }
    nodes = sql::join_clauses(clauses);
  }

 private:
  struct Answer {
    std::optional<pg::Description> description;
    std::string sqlstate;
  };

  const Answer& ask(const std::string& query) {
    if (const auto known = answers_.find(query); known != answers_.end()) return known->second;
    const bool in_transaction = !session_->is_idle();
    if (in_transaction) session_->run("SAVEPOINT convoy_scope");
    Answer answer;
    try {
      answer.description = session_->describe(query, {});
    } catch (const pg::Error& error) {
      // The statement itself will meet these, and report them better.
      const auto kind = error.fields.sqlstate.substr(0, 2);
      if (!is_one_of(kind, {"42", "22", "0A", "3F"})) throw;
      answer.sqlstate = error.fields.sqlstate;
      if (in_transaction) session_->run("ROLLBACK TO convoy_scope");
    }
    if (in_transaction) session_->run("RELEASE convoy_scope");
    return answers_[query] = std::move(answer);
  }

  // Each query sees those before it. A recursive one sees itself as its first SELECT.
  Scope walk_with(Nodes& queries, const Scope& outer) {
    auto scope = outer;
    for (size_t i = 0; i < queries.size(); ++i) {
      if (queries[i].is(",")) scope = outer.with(Span(queries).first(i));
      if (i == 0 || !queries[i].is_parentheses() ||
          !queries[i - 1].is_any({"AS", "MATERIALIZED"})) {
        continue;
      }
      const auto branches = sql::split(queries[i].children, "UNION");
      if (queries[0].is("RECURSIVE") && branches.size() > 1) {
        scope = outer.with(sql::compose("$1 ($2)", {Span(queries).first(i), branches[0]}, 0));
      }
      walk(queries[i].children, scope);
    }
    return outer.with(queries);
  }

  void walk_block(std::span<Clause> block, const Scope& outer) {
    for (auto& clause : block) {
      if (is_source(clause)) walk_subqueries(clause.body, outer);
    }
    const auto scope = outer.from(list_sources(block));
    if (block[0].name == "SELECT") {
      sql::expand_aliases(block, [&](const Node& name) {
        return !ask(whole_).description && ask(scope.query({&name, 1})).sqlstate == "42703";
      });
    }
    for (auto& clause : block) {
      if (!is_source(clause)) walk_subqueries(clause.body, scope);
      sql::resolve_typed_forms(clause.body, [&](Span value) {
        const auto& description = ask(scope.query(value)).description;
        if (!description || description->columns.size() != 1) return sql::FoundType();
        return sql::FoundType{description->columns[0], description->column_modifiers[0]};
      });
    }
  }

  void walk_subqueries(Nodes& nodes, const Scope& scope) {
    for (auto& node : nodes) {
      if (sql::is_subquery(node)) {
        walk(node.children, scope);
      } else {
        walk_subqueries(node.children, scope);
      }
    }
  }

  pg::Connection* session_;
  std::string whole_;
  std::map<std::string, Answer> answers_;
};

}  // namespace

void resolve_in_scopes(pg::Connection& session, Nodes& statement) {
  const auto& first = statement[0];
  const auto start = Span(statement).first(std::min<size_t>(statement.size(), 5));
  const bool makes_relation = first.is("CREATE") && !query_of(statement).empty() &&
                              std::any_of(start.begin(), start.end(), [](const Node& node) {
                                return node.is_any({"TABLE", "VIEW"});
                              });
  if (makes_relation || first.is_parentheses() ||
      first.is_any({"SELECT", "WITH", "INSERT", "UPDATE", "DELETE", "MERGE", "CALL"})) {
    Walker(session, statement).walk(statement, {});
  }
}

}  // namespace convoy::catalog
