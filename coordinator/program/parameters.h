#pragma once

#include <memory>

#include "coordinator/script/syntax.h"
#include "coordinator/sql/parse/token.h"

namespace convoy::program {

// The records of an import, one at a time, as values for the :fields of any statement. They are
// read in this process, with the workers' own readers. Calls throw Failure.
class Parameters {
 public:
  // Only the source of the job's one step counts. Its file is opened by the first `next`.
  explicit Parameters(const script::Job& import);
  ~Parameters();

  const std::string& path() const;
  // False at the end. After a BadRecord, the next call goes on behind it.
  bool next();
  // "file:line" of the record.
  std::string place() const;
  // With a constant of the field's type for each field. Before the first record they are NULL.
  sql::Tokens bind(sql::Span statement) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

class BadRecord : public Failure {
 public:
  using Failure::Failure;
};

}  // namespace convoy::program
