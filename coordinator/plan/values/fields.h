#pragma once

#include <optional>

#include "coordinator/plan/column.h"
#include "coordinator/plan/values/within.h"

namespace convoy::plan {

// The fields that DML may use.
class Fields {
 public:
  explicit Fields(Columns columns);

  std::optional<size_t> find(const std::string& name) const;
  // The field's place in the record. Throws sql::Error.
  size_t require(const sql::Node& field) const;
  void check(sql::Span value) const;

  const ValueType& type_at(size_t place) const { return columns_.at(place).field.type; }
  const Columns& columns() const { return columns_; }
  const std::vector<std::string>& names() const { return names_; }

 private:
  Columns columns_;
  std::vector<std::string> names_;
};

// The fields of a value, in order.
std::vector<const sql::Node*> fields_in(sql::Span value);

}  // namespace convoy::plan
