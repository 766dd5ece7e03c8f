#pragma once

// The syntax tree of a statement. It says what was written and where; the binder gives it meaning.

#include <algorithm>
#include <memory>
#include <variant>

#include "common/types/type.h"
#include "coordinator/sql/parse/token.h"

namespace convoy::sql {

// A type with its attributes, as in a cast or a column's definition. Any of them may be missing.
struct TypeSpec {
  std::optional<Type> type;
  std::string format;
  std::optional<bool> is_case_specific;
  bool is_uppercase = false;
  std::string named;
  std::optional<std::string> title;
};

struct Query;
struct CallOptions;

struct Expression {
  enum class Kind : uint8_t {
    Null,
    Default,
    Number,
    String,
    Literal,  // `text` as a value of `spec`: DATE '2024-02-29'.
    Name,     // `path`.
    Star,     // After `path`.
    Field,
    Arithmetic,  // By the operator in `text`. With one operand it is a sign.
    Concat,
    Difference,  // Of two times, as the interval of `spec`.
    // The first operand with each of the others, or with the rows of `query`, by the operator in
    // `text`. IN is a comparison with ANY.
    Compare,
    Between,
    Is,  // `text` is NULL, TRUE or the like.
    And,
    Or,
    Not,
    Case,        // Pairs of condition and result, and then what ELSE gives.
    SimpleCase,  // The same with values for conditions, after the value that they are compared
                 // with.
    Cast,
    Call,  // Of the function `path`.
    Row,
    Subquery,
    Exists,
    Postgres,  // A form that the server alone knows. `text` is a pattern, as in Bound.
  };
  enum class Quantifier : uint8_t { None, In, Any, All };
  enum class CastForm : uint8_t { Standard, Postfix, Try, Argument };

  Kind kind = Kind::Null;
  size_t at = 0;
  std::string text;
  std::vector<Expression> operands;
  std::vector<std::string> path;
  std::shared_ptr<const TypeSpec> spec;
  std::shared_ptr<const Query> query;
  std::shared_ptr<const CallOptions> options;
  Quantifier quantifier = Quantifier::None;
  CastForm form = CastForm::Standard;
  std::string escape;        // Of LIKE, in its quotes.
  bool is_enclosed = false;  // In parentheses of its own.
  bool is_quoted = false;    // Of the last name of `path`.
  int depth = 1;
};

struct SortKey {
  Expression value;
  std::optional<bool> is_descending;
  std::optional<bool> nulls_first;
};

struct Window {
  std::vector<Expression> partition;
  std::vector<SortKey> order;
  std::optional<Expression> reset;
  std::string frame;  // As both dialects write it: only keywords and numbers.
};

struct CallOptions {
  bool is_distinct = false;
  bool ignores_nulls = false;
  bool is_within_group = false;
  std::vector<SortKey> order;
  std::optional<Expression> filter;
  std::optional<Window> window;
};

struct SelectItem {
  Expression value;
  std::string alias;
};

// In FROM, or the target of a change.
struct TableReference {
  enum class Kind : uint8_t { Table, Query, Join, Function, Pivot };

  Kind kind = Kind::Table;
  size_t at = 0;
  TableName name;
  bool is_schema_quoted = false;
  std::string alias;
  std::vector<std::string> columns;
  std::string modifier;  // ONLY, LATERAL, or the kind of join.
  std::shared_ptr<const Query> query;
  std::vector<TableReference> operands;
  std::optional<Expression> expression;  // A join's condition, the call, or what PIVOT looks at.
  std::vector<TypeSpec> returned;        // By a function.
  std::vector<SelectItem> aggregates;    // These two of PIVOT.
  std::vector<SelectItem> choices;

  const std::string& visible_name() const { return alias.empty() ? name.name : alias; }
};

// WITH SUM(x) BY y.
struct Summary {
  std::vector<SelectItem> totals;
  std::vector<SortKey> keys;
};

struct Select {
  bool is_distinct = false;
  std::vector<Expression> distinct_on;
  std::optional<Expression> top;
  bool is_percent = false;
  bool has_ties = false;
  std::vector<SelectItem> items;
  std::vector<TableReference> from;
  std::optional<Expression> where;
  std::vector<Expression> groups;  // ROLLUP, CUBE and GROUPING SETS are calls.
  std::optional<Expression> having;
  std::optional<Expression> qualify;
  std::optional<Expression> sample;
  std::vector<Summary> summaries;
};

struct NamedQuery {
  std::string name;
  std::vector<std::string> columns;
  std::shared_ptr<const Query> query;
  bool is_recursive = false;
};

struct Query {
  enum class Kind : uint8_t { Select, Union, Except, Intersect };

  Kind kind = Kind::Select;
  size_t at = 0;
  std::vector<NamedQuery> with;
  Select select;
  std::vector<Query> operands;  // A union may have more than two. With one, it only encloses it.
  bool keeps_all = false;
  std::vector<SortKey> order;
  std::optional<Expression> limit;
  std::optional<Expression> offset;
  std::string row_lock;  // PostgreSQL's FOR UPDATE or FOR SHARE, with its options.
};

struct Assignment {
  Token column;  // Empty if the value goes by position.
  Expression value;
  std::optional<Expression> subscript;
};

// INSERT, UPDATE or DELETE. An INSERT with no values and no query takes the fields by their names.
struct Change {
  enum class Kind : uint8_t { Insert, Update, Delete };

  Kind kind = Kind::Insert;
  size_t at = 0;
  TableReference target;
  std::vector<Assignment> values;
  bool takes_defaults = false;
  Tokens columns;  // That the query fills.
  std::shared_ptr<const Query> query;
  std::vector<TableReference> sources;
  std::optional<Expression> where;
  std::shared_ptr<const Change> otherwise;  // The INSERT after ELSE.

  // Only PostgreSQL has these.
  bool overrides_identity = false;
  std::string on_conflict;  // Up to its SET.
  std::shared_ptr<const Change> conflict_update;
  bool returns = false;

  bool has_postgres_clause() const {
    return !on_conflict.empty() || returns || overrides_identity || !target.modifier.empty() ||
           std::ranges::any_of(values, [](const auto& each) { return each.subscript.has_value(); });
  }
};

struct Merge {
  struct Action {
    bool is_matched = true;
    std::optional<Expression> condition;
    std::optional<Change> change;  // Nothing for DO NOTHING.
  };

  size_t at = 0;
  TableReference target;
  TableReference source;
  Expression condition;
  std::vector<Action> actions;
};

struct ColumnDefinition {
  Token name;
  TypeSpec spec;
  std::optional<bool> is_nullable;
  std::optional<Expression> default_value;
  bool has_system_default = false;
  std::string identity;  // As PostgreSQL writes it.
};

struct Constraint {
  enum class Kind : uint8_t { Check, Unique, PrimaryKey, ForeignKey };

  Kind kind = Kind::Check;
  std::string name;
  Tokens columns;
  Expression condition;
  TableName parent;
  Tokens parent_columns;
};

struct Index {
  bool is_unique = false;
  std::string name;
  Tokens columns;
};

struct CreateTable {
  enum class Life : uint8_t { Permanent, Volatile, GlobalTemporary };

  TableName name;
  Life life = Life::Permanent;
  bool keeps_rows = false;  // At a commit, if it is not permanent.
  bool may_exist = false;
  std::optional<bool> is_set;
  std::optional<bool> has_primary_index;
  std::optional<Index> primary_index;
  std::vector<ColumnDefinition> columns;
  std::vector<Constraint> constraints;
  std::vector<Index> indexes;
  std::optional<TableName> model;
  std::shared_ptr<const Query> query;
};

struct AlterTable {
  TableName name;
  std::vector<ColumnDefinition> columns;  // New ones, or changes to those that it has.
  std::vector<Constraint> constraints;
  std::vector<Index> indexes;
  Tokens dropped_columns;
  std::vector<std::string> dropped_constraints;
  std::vector<std::pair<Token, Token>> renamed_columns;
};

struct DropIndex {
  TableName table;
  Index index;
};

struct CreateView {
  TableName name;
  bool replaces = false;
  bool checks_rows = false;
  std::vector<std::string> columns;
  std::shared_ptr<const Query> query;
};

// A table or view is dropped, or renamed if it has a new name.
struct Removal {
  TableName name;
  bool is_view = false;
  std::string new_name;
};

// Fails the request if the query has a row.
struct Abort {
  std::string message;
  Query query;
};

// CALL, or SET TIME ZONE.
struct Invocation {
  bool sets_zone = false;
  Expression value;
};

struct Procedure;  // See procedure.h.

struct CreateProcedure {
  std::shared_ptr<const Procedure> procedure;
  std::string source;  // As written, with its comments.
};

using Syntax = std::variant<Query, Change, Merge, CreateTable, AlterTable, DropIndex, CreateView,
                            Removal, Abort, Invocation, CreateProcedure>;

}  // namespace convoy::sql
