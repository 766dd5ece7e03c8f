#pragma once

// SQL for finding identical rows, in which NULL matches NULL and text matches by its type's
// `equality`.

#include <string>
#include <vector>

#include "common/messages/plan.h"

namespace convoy::pg {

// An operand that is equal for all texts that count as the same, and that an index on a script's
// text column can serve: (upper(rtrim(x)) COLLATE "C"). Under Exact it is `sql` itself.
std::string comparable(const std::string& sql, Equality equality);
// The same for a quoted column, as CREATE INDEX and ON CONFLICT list it.
std::string index_element(const std::string& column, Equality equality);

class RowValue {
 public:
  void add(const std::string& sql, const ValueType& type);

  // For GROUP BY or PARTITION BY.
  std::string list() const;
  // For DISTINCT ON, whose list counts towards the 1,664 entries of the select list.
  std::string distinct_on() const;
  std::string hash() const;
  // A condition that the planner can use for a hash join.
  std::string identical_to(const RowValue& other) const;

 private:
  std::vector<std::string> values_;
};

// Whether `target` holds a row identical to the one that would be made from `values`, which are
// those of its `columns`.
std::string in_target(const Insertion& target, RowValue values);

}  // namespace convoy::pg
