#pragma once

#include <optional>

#include "coordinator/plan/column.h"
#include "coordinator/plan/values/within.h"
#include "coordinator/sql/bind/bind.h"

namespace convoy::plan {

// The fields that DML may use.
class Fields {
 public:
  explicit Fields(Columns columns);

  std::optional<size_t> find(const std::string& name) const;
  // The field's place in the record. Throws sql::Error.
  size_t require(const sql::Token& field) const;
  void check(sql::Span value) const;

  // For the binder, in the order of the record.
  std::vector<sql::Field> typed(const sql::Settings& settings) const;

 private:
  Columns columns_;
  std::vector<std::string> names_;
};

}  // namespace convoy::plan
