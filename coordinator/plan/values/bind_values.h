#pragma once

#include "coordinator/plan/values/parts.h"

namespace convoy::plan {

// Where the values of one statement of Update or Stream stand.
struct Surroundings {
  const catalog::Table* table = nullptr;
  std::string alias;  // What the statement calls the table; empty if its columns are out of sight.
  sql::Nodes from;    // A FROM clause with all the tables in sight, or nothing.
  int32_t branch = -1;

  // The column of the table that a dotted name means, if any.
  const catalog::Column* find(sql::Span name) const;
};

// Divides the work of a statement's values between the workers and the server, and adds the slots
// to the plan. Its calls throw sql::Error.
class ValueBinder {
 public:
  ValueBinder(pg::Connection& session, const Fields& fields, bool uses_column_formats,
              TargetPlan& plan, Surroundings surroundings = {})
      : session_(&session),
        fields_(&fields),
        uses_column_formats_(uses_column_formats),
        plan_(&plan),
        surroundings_(std::move(surroundings)) {}

  // For Load and Inserter, with no surroundings. Adds the target column too.
  void bind(const catalog::Column& column, sql::Span value);

  // For Update and Stream. Slots that are alike are shared, and named by `slot_in_change`.
  std::string bind_value(const catalog::Column& column, sql::Span value);
  sql::Nodes bind_condition(sql::Span condition);
  std::string bind_statement(sql::Span statement);

 private:
  enum class Use : uint8_t { Value, Condition, Statement };

  std::optional<Expression> by_worker(const catalog::Column& column, sql::Span value) const;
  std::optional<Expression> as_constant(const catalog::Column& column, sql::Span value);
  sql::Nodes by_server(const catalog::Column& column, sql::Span value, Use use = Use::Value);
  sql::Nodes resolved(sql::Span value, Use use = Use::Value) const;
  const catalog::Column* compared_column(const Part& part) const;
  std::string bind_part(const Part& part, const catalog::Column& column, const ValueType& type);
  std::string bind_compared(const Part& part, const catalog::Column& column, bool is_key);
  std::string format_of(const catalog::Column& column) const;
  // Like `read_as`, but by the column's FORMAT if the value has none.
  std::optional<Expression> read_for(const catalog::Column& column, WorkerValue value,
                                     const ValueType& type) const;
  std::string add_slot(Slot slot);

  pg::Connection* session_;
  const Fields* fields_;
  bool uses_column_formats_;
  TargetPlan* plan_;
  Surroundings surroundings_;
};

// SQL for what a column of `type` would hold if it were given the value `sql`.
std::string as_stored(const std::string& sql, const ValueType& type);
// The type without the size or precision that would cut or round a value.
ValueType unbounded(ValueType type);
// Whether a function in it may give another result each time.
bool is_volatile(pg::Connection& session, sql::Span value);

}  // namespace convoy::plan
