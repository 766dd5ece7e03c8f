#pragma once

// From Arrow's columns to PostgreSQL's types and to typed values.

#include <functional>

#include "common/formats/arrow/program/program.h"

namespace convoy::arrow_program {

// As format_type() has it. It is never text from the file, since it goes into CREATE TABLE.
// It is "unknown" for a column that can only be NULL.
std::string postgres_type(const arrow::Field& field);
// Whether it has times in nanoseconds, in itself or in the elements of an array.
bool may_have_nanoseconds(const arrow::DataType& type);

// Appends the value at a place in an array, which it keeps alive.
using AppendValue = std::function<void(int64_t place, Buffer& out)>;

// Arrow reads an INT96 timestamp as 64 bits of nanoseconds, which wrap around before 1677 and after
// 2262. `coarse` is null, or else the same array read with such timestamps in milliseconds. The two
// together give the exact time.
AppendValue appender_of(const std::shared_ptr<arrow::Array>& array,
                        const std::shared_ptr<arrow::Array>& coarse);

}  // namespace convoy::arrow_program
