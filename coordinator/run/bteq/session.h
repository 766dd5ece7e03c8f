#pragma once

#include <memory>

#include "common/messages/split.h"
#include "coordinator/catalog/live_catalog.h"
#include "coordinator/plan/job_plan.h"
#include "coordinator/report/answer.h"
#include "coordinator/run/context/waiting.h"

namespace convoy::run {

// What one statement of a request has done.
struct Response {
  std::string activity;
  int64_t rows = 0;
  Tally tally;
  std::vector<report::Answer> answers;
  std::optional<sql::Statement>
      passed_through;  // If a form of PostgreSQL's has decided its meaning.
};

// How answers are laid out.
struct Presentation {
  const report::Style* style;
  report::Shape shape;
};

// A database session with Teradata's rules for requests and transactions. It outlives the requests,
// and so do its volatile tables and its default database. Closing it rolls back what is open.
class Session {
 public:
  // `sandbox` replaces the logon. Throws pg::Error or Failure.
  Session(const plan::Ddl& logon, const std::optional<std::vector<Setting>>& sandbox,
          const Waiting& waiting);

  // A request that cannot be read fails as in `run`.
  sql::Tokens tokenize(std::string_view request);
  // Outside BT and ET, the statements commit together. If one throws, the whole transaction has
  // been rolled back, or in ANSI mode just the request. `statement_number` says which, from 1.
  // `text` is what the tokens are of.
  std::vector<Response> run(sql::Span request, std::string_view text,
                            const Presentation& presentation);
  size_t statement_number() const { return statement_number_; }
  // The requests of `work` each succeed or fail alone, but commit together, unless a transaction
  // is open already.
  void run_batch(const std::function<void()>& work);
  // Throws what the statements would for a missing table or column, and runs nothing.
  void try_binding(const sql::Statements& statements);

  bool is_in_transaction() const { return is_in_block_ && !is_in_batch_; }
  // Outside a transaction: whether a session that logs on anew, with this default database, would
  // do the same with them.
  bool is_replaceable_for(const sql::Statements& statements);
  // Empty if none was chosen.
  std::string default_database();
  const sql::Settings& settings() const { return settings_; }
  std::string server_version();
  void set_query_band(const std::string& text);
  // Another program may have changed definitions.
  void forget_catalog() { catalog_.reset(); }

 private:
  bool undoes_requests_alone() const { return settings_.is_ansi || is_in_batch_; }
  void note_default_database(const std::string& name);
  void open_request();
  void close_request();
  void undo_request();
  void commit();
  void roll_back();
  void run_statement(sql::Span written, std::string_view text, const Presentation& presentation,
                     std::vector<Response>& responses);
  void execute(const sql::Statement& statement, const Presentation& presentation,
               Response& response);
  catalog::LiveCatalog& catalog();

  pg::Connection connection_;
  sql::Settings settings_;
  catalog::MissingSchema missing_schema_;
  bool has_own_settings_ = false;  // Such as a time zone or a role.
  int depth_ = 0;                  // Of BT.
  bool is_in_block_ = false;       // The server has a transaction open.
  bool is_in_batch_ = false;
  bool has_savepoint_ = false;
  bool runs_bare_ = false;  // The request must not be in a transaction of the server's.
  size_t statement_number_ = 0;
  std::optional<catalog::LiveCatalog> catalog_;
  Stopwatch catalog_age_;
};

}  // namespace convoy::run
