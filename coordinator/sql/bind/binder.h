#pragma once

// Gives a syntax tree its names, types and conversions. Each of Teradata's rules is written in one
// of the bind_*.cpp files, and holds alike for columns, fields and computed values.

#include <deque>
#include <functional>

#include "coordinator/sql/bind/change_sql.h"
#include "coordinator/sql/parse/parser.h"

namespace convoy::sql {

// A value with the name by which it can be found.
struct Output {
  std::string name;
  Bound value;
  std::optional<std::string> title;  // These two are as in Column.
  size_t width = 0;
};

// A table in FROM.
struct Range {
  std::string name;  // As the statement calls it.
  std::string schema;
  std::string alias;  // As the server's SQL calls it. No range in sight has the same.
  std::vector<Output> columns;
  bool is_open = false;
};

// What a name can mean in one SELECT, or in one change.
struct Scope {
  Scope* outer = nullptr;
  size_t depth = 0;
  std::deque<Range> ranges;
  bool is_hidden = false;  // From the derived table that is being bound.
  const std::vector<SelectItem>* items = nullptr;
  std::vector<const SelectItem*> expanding;  // Those whose aliases are being replaced.
  bool has_groups = false;
  bool prefers_first = false;  // In a MERGE, a name that both tables have is the target's.
  bool joins_named_tables = false;
  Bounds named_tables;  // Not listed in FROM, but joined since a column names them.
};

// A SELECT while it is being built.
struct Rows {
  std::vector<Output> items;
  Bounds sort_values;
  Bound rest;       // From FROM on.
  Bounds distinct;  // What follows SELECT, if anything does.
};

BindError bind_error(size_t at, std::string sqlstate, std::string message, std::string hint = {});
Bound with_operation(Operation operation, Bound value, std::string sign = {});
Bound condition_of(std::string text, Bounds operands);
Bound all_of(Bounds conditions);
std::vector<Bound*> pointers_to(Bounds& values);
// An entry of a select list.
Bound named_item(Output item);
std::vector<Column> with_distinct_names(std::vector<Column> columns);

class Binder {
 public:
  using Cause = Conversion::Cause;

  explicit Binder(const Context& context) : context_(&context), catalog_(context.catalog) {}

  // Makes a scope the current one while it lives.
  class Entered {
   public:
    explicit Entered(Binder& binder);
    Entered(const Entered&) = delete;
    ~Entered() { binder_->scope_ = scope.outer; }

    Scope scope;

   private:
    Binder* binder_;
  };

  const Settings& settings() const { return context_->settings; }
  bool is_teradata() const { return !settings().is_postgres; }
  Catalog& catalog() const { return *catalog_; }
  const std::vector<std::string>& words_read() const { return words_read_; }

  // bind_expressions.cpp
  Bound value(const Expression& written);
  Bound condition(const Expression& written);

  // bind_conversions.cpp
  Type resolve(const TypeSpec& spec, size_t at);
  Bound convert(Bound value, const Type& to, Cause cause = Cause::Operand,
                bool keeps_blanks = false);
  Bound assign(Bound value, const Column& column);

  // bind_names.cpp
  std::shared_ptr<const Table> require_table(const TableName& name, size_t at,
                                             Catalog::Use use = Catalog::Use::Rows);
  Range& add_range(std::string name, const std::vector<Column>& columns, bool is_open = false);
  Bound add_table(const TableReference& written, const Table& table);

  // bind_queries.cpp
  BoundQuery query(const Query& written);
  BoundQuery project(BoundQuery rows, const std::function<void(Bounds&)>& change);
  Bound derived_table(BoundQuery rows, const std::string& name,
                      const std::vector<std::string>& columns = {});

  // bind_tables.cpp
  Bound table(const TableReference& written);
  std::optional<Bound> from_list(Bounds tables);

  // bind_changes.cpp
  std::vector<BoundChange> changes(const Syntax& syntax);
  BoundChange change(const Change& written);
  // With `is_row`, the source is one row of values, and no table.
  BoundMerge merge(const Merge& written, bool is_row);

  // For a view, whose readers learn a computed column's scale and case rule only from the catalog.
  void keep_types_in_columns() { keeps_types_ = true; }
  void bind_for_view() { is_for_view_ = true; }
  bool reads_global_temporary() const { return reads_global_temporary_; }

 private:
  struct NamedRows {
    const NamedQuery* written;
    Scope* scope;
    std::optional<std::vector<Column>> columns;  // Known once it may be read.
    bool is_entered = false;
    Bounds* definitions;
  };
  // Two values as they are compared.
  struct Comparison {
    Bound left;
    Bound right;
    Equality equality = Equality::Exact;
  };

  // bind_expressions.cpp
  Bounds values(const std::vector<Expression>& written);
  Bound any_value(const Expression& written);
  Bound string(std::string text) const;
  Bound field(const std::string& name, size_t at) const;
  Bound choice(const Expression& written);
  Bound opaque(const std::string& text, Bounds operands, size_t at, const std::string& after = {});

  // bind_conversions.cpp
  Type text_type() const;
  Type text_type_of(const Bounds& operands) const;
  Bound cast(const Expression& written);
  Bound cast(Bound value, const TypeSpec& spec, Expression::CastForm form, size_t at);
  Bound convert_by(Bound value, const Type& to, Conversion how);
  Conversion conversion(Cause cause) const;
  Bound as_text(Bound value, bool keeps_blanks = true);
  Bound as_number(Bound value);
  Bound as_moment(Bound value);
  Bound in_case(std::string_view function, Bound value);
  Bound without_padding(Bound value);
  Type unite(std::vector<Bound*> values);

  // bind_comparisons.cpp
  Equality align(const std::vector<Bound*>& values, bool is_equality);
  Comparison aligned(Bound left, Bound right, const std::string& sign);
  Bound compare(Comparison sides, const std::string& sign);
  Bound comparison(const Expression& written);
  Bound compare_with_list(const Expression& written);
  Bound compare_with_query(const Expression& written);
  Bound like(const Expression& written);
  Bound between(const Expression& written);
  bool has_hash_key(const Bound& value, Equality equality) const;
  Bound hash_key(Bound column) const;
  Bound group_key(Bound value) const;
  Bound sort_key(Bound value, const SortKey& written) const;

  // bind_arithmetic.cpp
  Bound arithmetic(const Expression& written);
  Bound calculate(Bound left, const std::string& sign, Bound right, size_t at);
  Bound calculate_numbers(Bound left, const std::string& sign, Bound right);
  Bound concatenate(Bounds operands, size_t at);
  Bound difference(const Expression& written);

  // bind_names.cpp
  Bound name(const Expression& written);
  std::optional<Bound> find_column(const Expression& written);
  std::optional<Bound> find_in(Scope& scope, const Expression& written);
  std::optional<Bound> session_value(const Expression& written, bool has_parentheses);
  bool join_named_table(const std::vector<std::string>& path, size_t at);
  std::string free_alias(const std::string& name) const;
  void add_items(const SelectItem& written, std::vector<Output>& items);

  // bind_functions.cpp
  Bound call(const Expression& written);
  Bound server_call(const Expression& written);
  std::optional<Bound> listed_call(const std::string& name, Bounds& arguments);
  std::optional<Bound> choosing_call(const std::string& name, Bounds& arguments);
  std::optional<Bound> text_call(const std::string& name, Bounds& arguments);
  std::optional<Bound> number_call(const std::string& name, Bounds& arguments);
  std::optional<Bound> date_call(const std::string& name, Bounds& arguments, size_t at);
  std::optional<Bound> period_call(const std::string& name, Bounds& arguments, size_t at);
  Bound make_volatile(Bound value) const;

  // bind_aggregates.cpp
  struct Frame {
    Bounds partition;
    Bounds order;
    std::string rows;
  };
  Frame frame_of(const Window& written, std::string_view default_rows);
  std::optional<Bound> aggregate_call(const std::string& name, const Expression& written);
  std::optional<Bound> window_call(const std::string& name, const Expression& written);
  Bound aggregate(Bound call, const CallOptions& options, std::optional<Bound> filter = {});
  Bound value_ignoring_nulls(const std::string& name, Bounds arguments, const Window& written,
                             size_t at);
  Bound older_window_call(const std::string& name, const Expression& written);
  static Bound over(Bound call, Frame frame);

  // bind_queries.cpp
  BoundQuery set_operation(const Query& written);
  BoundQuery combine(const Query& written, std::vector<BoundQuery> sides);
  BoundQuery recursive_query(NamedRows& named);
  void bind_named(NamedRows& named);
  Bound query_node(Bound text) const;

  // bind_select.cpp
  BoundQuery select(const Query& written);
  Bound listed_value(const Expression& written, const std::vector<Output>& items,
                     bool prefers_alias);
  Bound grouping(const Expression& written, const std::vector<Output>& items, Bounds& grouped);
  void regroup(Bound& value, const Bounds& grouped, bool has_sets) const;
  void enclose(Rows& rows, Bound* condition = nullptr);
  void keep_distinct(Rows& rows, size_t at);
  BoundQuery finish(Rows rows, const Query& written);

  // bind_tables.cpp
  Bound stored_table(const TableReference& written);
  Bound join(const TableReference& written);
  Bound table_function(const TableReference& written);
  Bound pivot(const TableReference& written);

  // bind_changes.cpp
  BoundChange open_target(const TableReference& written, const std::vector<const Change*>& changes);
  void add_value(std::vector<BoundChange::Value>& values, const Column& column, Bound given,
                 bool inserts);
  std::vector<BoundChange::Value> assigned(const Change& written, const Table& table);
  void insert_query(const Change& written, BoundChange& bound);
  void add_conditions(const Expression& written, BoundChange& bound);
  Bound whole(const Change& written, const BoundChange& bound, Range target);
  std::vector<BoundChange> merge_of_row(const Merge& written);

  const Context* context_;
  Catalog* catalog_;
  Scope* scope_ = nullptr;
  std::deque<NamedRows> named_;
  std::vector<std::string> words_read_;
  bool reads_global_temporary_ = false;
  bool keeps_types_ = false;
  bool is_for_view_ = false;
  int depth_ = 0;
  Bounds unplaced_;
};

}  // namespace convoy::sql
