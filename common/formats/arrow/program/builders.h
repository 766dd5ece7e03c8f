#pragma once

// From typed values to Arrow's columns.

#include "common/formats/arrow/program/program.h"

#include <span>

namespace convoy::arrow_program {

// Takes one column from the body of a Schema message.
std::shared_ptr<arrow::Field> take_field(std::string_view& schema);

class ColumnBuilder {
 public:
  explicit ColumnBuilder(std::shared_ptr<arrow::Field> field);

  // Takes one value from the front of each row. Throws Failure if the column's type cannot hold
  // one.
  void add(std::span<std::string_view> rows);
  std::shared_ptr<arrow::Array> finish();

 private:
  void add(arrow::ArrayBuilder& builder, typed::Value value) const;
  template <class Builder, class Decimal>
  arrow::Status add_decimal(arrow::ArrayBuilder& builder, typed::Value value) const;

  std::shared_ptr<arrow::Field> field_;
  std::unique_ptr<arrow::ArrayBuilder> builder_;
  arrow::Type::type value_type_;  // As it is stored. For a list, that of its elements.
  int32_t scale_ = 0;
  bool is_list_ = false;
};

}  // namespace convoy::arrow_program
