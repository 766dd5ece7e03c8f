#pragma once

// SQL for finding identical rows, in which NULL matches NULL.

#include <string>
#include <vector>

#include "common/messages/plan.h"

namespace convoy::pg {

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
