#pragma once

#include <cstdint>
#include <string>

#include "coordinator/report/spool.h"

namespace convoy::report {

// Turns the rows of a query into a report or into records. It sees all rows before it writes any.
class Output {
 public:
  virtual ~Output() = default;

  // The query to run, which may format some of the values.
  virtual std::string sql() const = 0;
  // Whole rows, as COPY writes them. Throws Failure for a value that cannot be written.
  virtual void add(std::string_view rows) = 0;
  virtual void write(const BlockSink& out) = 0;
  // Lines of totals, which BTEQ counts among the rows.
  virtual int64_t added_rows() const { return 0; }
};

}  // namespace convoy::report
