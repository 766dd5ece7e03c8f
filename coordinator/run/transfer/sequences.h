#pragma once

#include <map>
#include <set>

#include "coordinator/catalog/numbered_columns.h"
#include "coordinator/run/transfer/table_target.h"

namespace convoy::run {

// Moves sequences past the numbers that a step's rows have brought along, so that the application's
// next INSERT gets a new one. It goes by what the tables hold, so it can be repeated, and makes up
// for an earlier run that died. What it cannot do it leaves to the user, in a note.
class Sequences {
 public:
  explicit Sequences(Context& context) : context_(&context) {}

  // Once the step or a pass has committed. Throws only what a new session may cure.
  void advance(TableTarget& target, const Counts& committed);
  // While the step has sessions: only what is quick, and with no waiting for locks.
  void advance_at_checkpoint(TableTarget& target, const Counts& committed);

 private:
  void advance(TableTarget& target, const catalog::NumberedColumn& numbered);
  void leave_to_user(TableTarget& target, const catalog::NumberedColumn& numbered,
                     const std::string& reason);

  Context* context_;
  std::map<uint32_t, std::vector<catalog::NumberedColumn>> quick_columns_;  // By target.
  std::set<std::string> printed_commands_;
};

}  // namespace convoy::run
