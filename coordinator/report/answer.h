#pragma once

// The output of one query, as a report or as records.

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "common/pg/connection.h"
#include "coordinator/catalog/execute.h"
#include "coordinator/report/style.h"

namespace convoy::report {

class Output;

enum class Mode : uint8_t { Report, Data, Indicators };

struct Shape {
  Mode mode = Mode::Report;
  std::optional<uint64_t> most_rows;
  std::string charset;          // iconv's name, or empty for UTF-8.
  bool has_ansi_dates = false;  // DATEFORM, for Data and Indicators.
  sql::Settings settings;
};

// Runs the query at once and keeps its output, since BTEQ prints the count of rows before the rows,
// and a query that fails must write nothing. All but a small output waits in a temporary file.
class Answer {
 public:
  // Throws pg::Error or Failure. Unless the connection is lost, it leaves no COPY under way.
  Answer(pg::Connection& session, const catalog::CompiledQuery& query, const Style& style,
         const Shape& shape);
  Answer(Answer&& other) noexcept;
  Answer& operator=(Answer&& other) noexcept;
  ~Answer();

  // All that the query found, whatever limits the output.
  int64_t rows() const { return rows_; }
  size_t columns() const { return columns_; }
  // In blocks that end at the end of a line or a record.
  void write(const std::function<void(std::string_view)>& out) const;

 private:
  std::unique_ptr<Output> output_;
  int64_t rows_ = 0;
  size_t columns_ = 0;
};

}  // namespace convoy::report
