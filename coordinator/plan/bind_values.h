#pragma once

#include "coordinator/catalog/catalog.h"
#include "coordinator/plan/worker_value.h"

namespace convoy::plan {

// Divides the work of an INSERT's values between the workers and the server, and adds the slots
// and target columns to the plan.
class ValueBinder {
 public:
  ValueBinder(pg::Connection& session, const Fields& fields, bool uses_column_formats,
              TargetPlan& plan)
      : session_(&session),
        fields_(&fields),
        uses_column_formats_(uses_column_formats),
        plan_(&plan) {}

  // Throws sql::Error.
  void bind(const catalog::Column& column, sql::Span value);

 private:
  std::optional<Expression> by_worker(const catalog::Column& column, sql::Span value) const;
  std::optional<Expression> as_constant(const catalog::Column& column, sql::Span value);
  std::string by_server(const catalog::Column& column, sql::Span value);
  std::string format_of(const catalog::Column& column) const;
  // Like `read_as`, but by the column's FORMAT if the value has none.
  std::optional<Expression> read_for(const catalog::Column& column, WorkerValue value,
                                     const ValueType& type) const;
  std::string add_slot(Slot slot);

  pg::Connection* session_;
  const Fields* fields_;
  bool uses_column_formats_;
  TargetPlan* plan_;
};

}  // namespace convoy::plan
