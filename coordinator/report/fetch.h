#pragma once

#include "common/pg/connection.h"
#include "coordinator/report/spool.h"

namespace convoy::report {

// Runs a query, and passes on up to `most_rows` of its rows in blocks of COPY text. Returns how
// many it found. If `out` throws Failure, the rest of the rows are read before that is thrown on.
int64_t fetch(pg::Connection& session, const std::string& query, uint64_t most_rows,
              const BlockSink& out);

// While it lives, the session writes dates as YYYY-MM-DD, whatever the server's default.
class IsoDates {
 public:
  explicit IsoDates(pg::Connection& session);
  IsoDates(const IsoDates&) = delete;
  ~IsoDates();

 private:
  pg::Connection* session_;
  std::string earlier_;
};

}  // namespace convoy::report
