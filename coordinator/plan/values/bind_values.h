#pragma once

#include "coordinator/catalog/catalog.h"
#include "coordinator/catalog/letters.h"
#include "coordinator/sql/bind/bind.h"
#include "coordinator/sql/emit/worker.h"

namespace convoy::plan {

// Divides the work of a bound tree between the workers and the server, and adds the workers' part
// to the plan as slots. Its calls throw sql::Error.
//
//   qty + :n   becomes   qty + convoy_row.convoy_v2, and a slot that reads n as a number.
class ValueBinder {
 public:
  enum class Use : uint8_t {
    Load,    // Every value has a slot of its own, which is a column of the work table.
    Change,  // Slots that are alike are shared, and named by `slot_in_change`.
    Whole,  // Likewise, but the input row is no table of the statement, so a subquery fetches each.
  };

  ValueBinder(std::vector<Slot>& slots, catalog::Letters& letters, Use use, int32_t branch = -1)
      : slots_(&slots), letters_(&letters), use_(use), branch_(branch) {}

  // As sql::to_worker, but for this database.
  std::optional<sql::WorkerValue> to_worker(const sql::Bound& value);
  // The name of a slot that holds the value as `column` stores it, if a worker can compute it.
  std::optional<std::string> by_worker(const catalog::Column& column, const sql::Bound& value);
  // SQL in terms of slots.
  std::string by_server(sql::Bound tree);
  std::string add_slot(Slot slot);

 private:
  void cut_out_slots(sql::Bound& tree, bool is_in_choice);

  std::vector<Slot>* slots_;
  catalog::Letters* letters_;
  Use use_;
  int32_t branch_;
};

// Puts SQL in the place of a node, which keeps its type.
void replace_with(sql::Bound& node, std::string sql);
// Whether the value is the word DEFAULT.
bool is_default(const sql::Bound& value);

// SQL for what a column of `type` would hold if it were given the value `sql`.
std::string as_stored(const std::string& sql, const ValueType& type);
// The type without the size or precision that would cut or round a value.
ValueType unbounded(ValueType type);

}  // namespace convoy::plan
