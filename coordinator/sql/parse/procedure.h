#pragma once

// The syntax tree of a stored procedure. bind/procedure/ compiles it.

#include "coordinator/sql/parse/plain_statements.h"

namespace convoy::sql {

namespace spl {

struct Step;
using Steps = std::vector<Step>;
// In lower case and unqualified: the variables that some steps may assign to.
using Assigned = std::vector<std::string>;

struct Variable {
  Token name;
  TypeSpec spec;
  std::optional<Expression> initial;
};

struct Parameter : Variable {
  bool is_input = true;
  bool is_output = false;
};

// A variable that is given a value.
struct Target {
  std::vector<std::string> path;
  size_t at = 0;
};

struct CursorDeclaration {
  enum class Return : uint8_t { Never, ToCaller, ToClient };

  Token name;
  std::optional<Query> query;
  std::string prepared;  // The statement's name, if there is no query.
  Return returns = Return::Never;
};

struct Condition {
  enum class Kind : uint8_t { State, Named, Exception, Warning, NotFound };

  Kind kind = Kind::State;
  std::string text;  // The SQLSTATE, or the name in lower case.
  size_t at = 0;
};

struct NamedCondition {
  std::string name;
  std::string sqlstate;  // Empty if only SIGNAL raises it.
};

struct Handler {
  bool exits = false;
  std::vector<Condition> conditions;
  Steps action;
};

struct Block {
  std::string label;
  std::vector<Variable> variables;
  std::vector<NamedCondition> conditions;
  std::vector<CursorDeclaration> cursors;
  std::vector<Handler> handlers;
  Steps body;
  Assigned assigned;
};

struct Set {
  Target target;
  Expression value;
};

// IF or CASE.
struct Choice {
  struct Branch {
    Expression condition;
    Steps body;
  };

  std::vector<Branch> branches;
  Steps otherwise;
  bool must_match = false;  // A CASE with no ELSE.
};

// WHILE, LOOP, REPEAT or FOR.
struct Loop {
  std::string label;
  std::optional<Expression> goes_on;  // Tested before each pass.
  std::optional<Expression> ends;     // Tested after it.
  std::optional<Query> rows;
  std::string row_name;
  Steps body;
  Assigned assigned;
};

// LEAVE or ITERATE.
struct Jump {
  bool leaves = true;
  std::string label;
};

// One request, which succeeds or fails as a whole.
struct Request {
  Statements statements;
};

struct SelectInto {
  Query query;
  std::vector<Target> targets;
};

enum class Transaction : uint8_t { Begin, End, Commit };

struct Call {
  Expression call;
};

// DBC.SysExecSQL or EXECUTE IMMEDIATE; or PREPARE, if it has a name.
struct Dynamic {
  Expression text;
  std::string name;
};

struct Execute {
  std::string name;
  std::vector<Expression> arguments;
};

struct Open {
  std::string cursor;
  std::vector<Expression> arguments;
};

struct Fetch {
  std::string cursor;
  bool is_first = false;
  std::vector<Target> targets;
};

struct Close {
  std::string cursor;
};

// SIGNAL or RESIGNAL.
struct Signal {
  bool is_again = false;
  std::optional<Condition> condition;
  std::optional<Expression> message;
};

struct Diagnostics {
  struct Item {
    Target target;
    Token name;
  };

  std::vector<Item> items;
};

struct Step {
  size_t at = 0;
  std::variant<Block, Set, Choice, Loop, Jump, Request, SelectInto, Transaction, Call, Dynamic,
               Execute, Open, Fetch, Close, Signal, Diagnostics>
      action;
};

}  // namespace spl

struct Procedure {
  TableName name;
  bool replaces = false;
  std::vector<spl::Parameter> parameters;
  size_t result_sets = 0;
  spl::Steps body;
  spl::Assigned assigned_by_handlers;
};

// In a procedure, the text of one field may be `row.column`.
std::vector<std::string> variable_path(const std::string& field);

// These throw Error.
Procedure parse_procedure(Span definition, const Settings& settings);
// The statements of one request in a procedure. Refuses those that a procedure cannot run.
Statements parse_request(Span tokens, const Settings& settings);
Query parse_cursor_query(Span tokens, const Settings& settings);

// Gives a CREATE PROCEDURE its own lines and comments, from the text that its tokens are of. It
// leaves any other statement as it is.
void keep_source(Statement& statement, std::string_view text);

// CREATE, REPLACE or DROP PROCEDURE. Nothing for another statement.
std::optional<Statements> procedure_statement(Span tokens, const Settings& settings,
                                              const IsPostgres& is_postgres);

}  // namespace convoy::sql
