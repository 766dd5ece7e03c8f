#pragma once

// One recursive-descent parser for Teradata's SQL. It also takes the PostgreSQL forms that are
// common in DML, and notes them, since they decide the statement's dialect. Its methods are spread
// over the parse_*.cpp files, and throw Error.

#include <utility>

#include "coordinator/sql/parse/syntax.h"

namespace convoy::sql {

// A macro's argument stands in its body as CONVOY_ARGUMENT(value AS type).
constexpr std::string_view argument_word = "CONVOY_ARGUMENT";

Expression make(Expression::Kind kind, size_t at, std::string text = {},
                std::vector<Expression> operands = {});
// A list that moves its elements, which braces would copy.
template <class First, class... Rest>
std::vector<std::decay_t<First>> list_of(First&& first, Rest&&... rest) {
  std::vector<std::decay_t<First>> list;
  list.reserve(1 + sizeof...(rest));
  list.push_back(std::forward<First>(first));
  (list.push_back(std::forward<Rest>(rest)), ...);
  return list;
}

class Parser {
 public:
  explicit Parser(Span tokens) : in_(tokens) {}

  // One statement may be several: CREATE TABLE AS, with its INSERT. Nothing if the statement is of
  // a kind that has no syntax tree.
  std::optional<std::vector<Syntax>> statement();
  // Of a macro's parameter, with its default.
  ColumnDefinition parameter();

  // The first form that only PostgreSQL has.
  const Token* postgres_form() const { return postgres_form_; }
  // Whether it has a function or a type that only Teradata has, and that PostgreSQL's grammar would
  // take for one of the user's.
  bool has_teradata_name() const { return has_teradata_name_; }
  // Where the names of tables start.
  const std::vector<size_t>& table_places() const { return table_places_; }

 private:
  friend class ProcedureParser;

  // Counts the parser's own recursion, which brackets alone do not bound.
  class Descent {
   public:
    explicit Descent(Parser& parser);
    Descent(const Descent&) = delete;
    ~Descent() { --*depth_; }

   private:
    int* depth_;
  };

  // Parses all that is in the brackets that come next.
  template <class Parse>
  auto inside(Parse parse, std::string_view bracket = "(") {
    const auto& group = in_.peek();
    if (group.kind != Token::Kind::Group || group.text != bracket) throw in_.expected(bracket);
    in_.take();
    auto outside = std::exchange(in_, Cursor(group.children, group.byte_offset));
    auto result = parse();
    if (!in_.done()) throw in_.expected("a comma or the closing bracket");
    in_ = std::move(outside);
    return result;
  }
  template <class Parse>
  auto list(Parse parse) {
    std::vector<decltype(parse())> items;
    do {
      items.push_back(parse());
    } while (in_.accept({","}));
    return items;
  }
  size_t at() const { return in_.peek().byte_offset; }
  void note_postgres(const Token& token);
  // Like `accept`, for words that only PostgreSQL has there.
  bool accept_postgres(std::initializer_list<std::string_view> words);
  void expect_end() const;
  Token name(std::string_view what);
  Tokens names();
  std::vector<std::string> name_texts();
  TableName table_name();

  // parse_types.cpp
  std::optional<Type> type();
  std::optional<Type> number_type();
  Type time_type(bool has_date);
  Type postgres_type();
  Type interval_fields();
  std::vector<int32_t> sizes();
  bool type_attribute(TypeSpec& spec);
  TypeSpec type_spec();
  static bool is_type_spec(const Token& group);

  // parse_expressions.cpp
  Expression expression();
  std::vector<Expression> expressions();
  Expression connective(std::string_view word);
  Expression negation();
  Expression predicate();
  std::optional<std::string> comparison_operator();
  Expression comparison(Expression left, std::string sign, Expression::Quantifier quantifier);
  Expression is_test(Expression left);
  Expression value();
  std::optional<Token> infix_operator();
  Expression signed_value();
  Expression suffixed(Expression value);

  // parse_operands.cpp
  Expression operand();
  std::optional<Expression> literal();
  Expression hexadecimal();
  Expression interval_literal();
  Expression parenthesized();
  Expression choice();
  Expression array();
  Expression cast(Expression::CastForm form);
  Expression name_or_call();
  Expression call(Expression named);
  bool keyword_arguments(Expression& call);
  void arguments(Expression& call, CallOptions& options);
  Window window();

  // parse_queries.cpp
  static bool starts_query(Span tokens);
  static bool is_reserved(const Token& token);
  void skip_locking();
  Query query();
  std::shared_ptr<const Query> subquery();
  Query set_operation(bool is_intersection);
  Query query_term();
  Query values_list();
  void select(Query& query);
  bool select_clause(Query& query);
  SelectItem select_item();
  std::string alias();
  Expression grouping();
  SortKey sort_key();
  std::vector<SortKey> sort_keys();
  TableReference joined_table();
  TableReference table();
  void table_alias(TableReference& table);
  TableReference table_function();
  TableReference pivot(TableReference source);

  // parse_changes.cpp
  Change insert();
  void inserted_values(Change& change);
  void on_conflict(Change& change);
  Change update();
  Change deletion();
  std::vector<Assignment> assignments();
  void change_ending(Change& change);
  Merge merge();
  Abort abort();

  // parse_definitions.cpp
  std::optional<std::vector<Syntax>> definition();
  std::optional<std::vector<Syntax>> create_table();
  void table_source(CreateTable& table, bool& has_data);
  void table_clause(CreateTable& table);
  Index index(bool is_unique);
  std::vector<Syntax> create_indexes();
  AlterTable alter_table();
  void alteration(AlterTable& table);
  CreateView create_view(bool replaces);
  Removal rename();

  // parse_columns.cpp
  void table_element(std::vector<ColumnDefinition>& columns, std::vector<Constraint>& constraints);
  bool column_attribute(ColumnDefinition& column, std::vector<Constraint>& constraints);
  bool constraint(const Token* column, std::vector<Constraint>& constraints);
  std::string identity();

  Cursor in_;
  int depth_ = 0;
  const Token* postgres_form_ = nullptr;
  bool has_teradata_name_ = false;
  std::vector<size_t> table_places_;
};

}  // namespace convoy::sql
