#pragma once

#include "coordinator/plan/job_plan.h"

namespace convoy::plan {

// The fields that an INSERT may use.
class Fields {
 public:
  // Throws Failure if something is selected that the schema lacks.
  explicit Fields(const std::vector<SchemaField>& schema,
                  const std::vector<Selected>& selected = {});

  std::optional<size_t> find(const std::string& name) const;
  // The field's place in the record. Throws sql::Error.
  size_t require(const sql::Node& field) const;
  void check(sql::Span value) const;

  const ValueType& type_at(size_t place) const { return types_.at(place); }
  const std::vector<std::string>& names() const { return names_; }

 private:
  std::vector<std::string> names_;
  std::vector<size_t> places_;
  std::vector<ValueType> types_;
};

// The fields of a value, in order.
std::vector<const sql::Node*> fields_in(sql::Span value);

}  // namespace convoy::plan
