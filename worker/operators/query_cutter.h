#pragma once

#include <functional>
#include <memory>

#include "common/buffer.h"
#include "common/messages/control.h"

namespace convoy {

// Cuts the rows of a source's queries into held splits, in COPY's text form. It stays logged on
// from one query to the next. The plan must outlive it.
class QueryCutter {
 public:
  QueryCutter(const SourcePlan& plan, const std::function<void()>& while_waiting);
  QueryCutter(const QueryCutter&) = delete;
  ~QueryCutter();

  // Once the query before has ended.
  void start(const Scan& scan);
  Scanned cut(Buffer& bytes);

  class Rows;

 private:
  const SourcePlan* plan_;
  uint64_t rows_left_;
  std::unique_ptr<Rows> rows_;
  Split next_;
};

}  // namespace convoy
