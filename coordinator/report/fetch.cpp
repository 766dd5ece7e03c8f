#include "coordinator/report/fetch.h"

#include <exception>

namespace convoy::report {

int64_t fetch(pg::Connection& session, const std::string& query, uint64_t most_rows,
              const BlockSink& out) {
  session.begin_copy_out("COPY (" + query + ") TO STDOUT");
  Buffer block;
  std::exception_ptr failure;
  const auto pass_on = [&] {
    try {
      if (!failure && block.size() > 0) out(block.view());
    } catch (const Failure&) {
      failure = std::current_exception();
    }
    block.truncate(0);
  };
  uint64_t rows = 0;
  for (size_t kept = 0; session.copy_out_row(block); kept = block.size()) {
    if (++rows > most_rows) block.truncate(kept);
    if (block.size() >= block_bytes) pass_on();
  }
  pass_on();
  if (failure) std::rethrow_exception(failure);
  return static_cast<int64_t>(rows);
}

IsoDates::IsoDates(pg::Connection& session)
    : session_(&session), earlier_(session.run("SHOW DateStyle").front().text(0)) {
  if (!earlier_.starts_with("ISO")) session.run("SET DateStyle = ISO");
}

IsoDates::~IsoDates() {
  if (earlier_.starts_with("ISO")) return;
  try {
    session_->run("SELECT set_config('DateStyle', $1, false)", {earlier_});
  } catch (const std::exception&) {
    // The session is lost, or its transaction has failed and the rollback restores the setting.
    return;
  }
}

}  // namespace convoy::report
