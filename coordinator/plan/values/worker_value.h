#pragma once

#include "coordinator/plan/values/fields.h"

namespace convoy::plan {

// An SQL value that a worker can compute, which keeps its rows on the direct path.
struct WorkerValue {
  Expression text;
  // If the SQL casts the text to anything but text, or gives it a FORMAT.
  std::optional<ValueType> type;
  std::string format;
  bool also_reads_plain = false;  // The FORMAT follows a finished cast, so may be only for show.
  bool is_typed = false;          // Its source has given it a type, so it is in plain form already.
  bool is_cast = false;
};

// In COALESCE(:a, 0) the field is a number, unless the result is wanted as text.
enum class Numbers : uint8_t { NeedServer, AreText };

// Nothing if the value needs the server. Without `fields`, it is only examined. Throws sql::Error.
std::optional<WorkerValue> worker_value(sql::Span value, const Fields* fields,
                                        Numbers numbers = Numbers::NeedServer);

// The expression that yields the value's text in the plain form of `type`; nothing if the cast
// that it has is not simply a step on the way there.
std::optional<Expression> read_as(WorkerValue value, const ValueType& type);

// For a syntax check: with NULL for each field, and for each cast that a worker would make.
sql::Nodes with_null_fields(sql::Span value);

Expression wrap(Operation operation, Expression operand, std::string text = {},
                ValueType type = {});

}  // namespace convoy::plan
