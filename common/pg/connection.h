#pragma once

#include <concepts>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "common/buffer.h"
#include "common/clock.h"
#include "common/messages/plan.h"
#include "common/pg/error.h"

struct pg_conn;
struct pg_result;

namespace convoy::pg {

// Points into its Result.
class Row {
 public:
  Row(const pg_result* result, int index) : result_(result), index_(index) {}

  bool is_null(int column) const;
  std::string text(int column) const;
  std::string bytes(int column) const;
  int64_t integer(int column) const;
  bool flag(int column) const { return text(column) == "t"; }

 private:
  const pg_result* result_;
  int index_;
};

class Result {
 public:
  explicit Result(pg_result* result = nullptr);

  auto begin() const { return rows_.begin(); }
  auto end() const { return rows_.end(); }
  bool empty() const { return rows_.empty(); }
  size_t size() const { return rows_.size(); }
  const Row& front() const { return rows_.at(0); }
  int64_t affected() const;

 private:
  friend class Connection;
  std::shared_ptr<pg_result> result_;
  std::vector<Row> rows_;
};

struct Parameter {
  Parameter(std::string text) : value(std::move(text)) {}
  Parameter(const char* text) : value(text) {}
  // Unsigned values wrap, since PostgreSQL has only signed ones.
  template <std::integral Integer>
  Parameter(Integer number) : value(std::to_string(static_cast<int64_t>(number))) {}
  static Parameter bytea(std::string bytes);

  std::string value;
  bool binary = false;
};

// The type OIDs that the server finds for a statement.
struct Description {
  std::vector<uint32_t> parameters;
  std::vector<uint32_t> columns;
  std::vector<std::string> column_names;
  std::vector<int32_t> column_modifiers;
  // The table or view, and the number of its column, that each column shows as it stands; or 0.
  std::vector<uint32_t> origin_tables;
  std::vector<int32_t> origin_columns;
};

// A statement in a pipeline: one that was prepared, with its parameter, or else SQL.
struct Call {
  std::string statement;
  std::optional<std::string> parameter;
};

struct Answers {
  std::vector<Result> results;  // Up to the first call that failed.
  std::optional<Error> error;
};

class Connection;

// For a session that a user is waiting on. Times count from the start of the call or the logon.
struct Oversight {
  bool refuses_transaction_pooler = false;  // Behind a proxy, this costs a second logon.
  // Called about ten times a second while nothing comes from the server.
  std::function<void(const Connection&, Milliseconds waited)> on_silence;
  // Called before a call throws for a lock that it did not get. It may throw something else.
  std::function<void(Milliseconds waited)> on_lock_refused;
};

// A session, for one thread. Calls throw Error. Closing it rolls back what is not committed. What
// it commits is on the server's disk, whatever synchronous_commit says.
class Connection {
 public:
  // Called about ten times a second while the server keeps us waiting. It may throw to give up,
  // after which the connection can only be closed.
  using WhileWaiting = std::function<void()>;

  explicit Connection(const Logon& logon, WhileWaiting while_waiting = {},
                      Oversight oversight = {});

  // `sql` may hold several statements; the result is that of the last.
  Result run(const std::string& sql);
  Result run(const std::string& sql, const std::vector<Parameter>& parameters);
  // `sql` holds one COPY FROM STDIN, and may hold more. Returns the rows that the COPY stored.
  int64_t copy_in(const std::string& sql, const std::vector<std::string_view>& data);
  // Starts a COPY TO STDOUT, which `copy_out_row` must then read to its end.
  void begin_copy_out(const std::string& sql);
  // Appends a row. False once the COPY has ended well.
  bool copy_out_row(Buffer& out);
  void prepare(const std::string& name, const std::string& sql);
  // Sends all the calls before it waits for an answer. Those after one that fails are not run.
  Answers pipeline(const std::vector<Call>& calls);
  // A type of 0 is left to the server.
  Description describe(const std::string& sql, const std::vector<uint32_t>& parameter_types);

  // Open, and in no transaction or statement.
  bool is_idle() const;
  void begin();
  // Saves a round trip. If the server cannot parse the next statement, no transaction has begun.
  void begin_with_next();
  // If this throws for a lost connection, the commit may or may not have happened.
  void commit();
  // Starts a transaction that can never commit. From then on the two calls above make and release
  // a savepoint, and the session can write nothing outside that transaction.
  void begin_dry_run();

  // How long it has had bytes under way for which the server had room. 0 unless the link is TCP.
  double seconds_on_wire() const;

  // Every parameter in force, from whatever source, and the one server that answered.
  std::vector<Setting> parameters() const;
  // Its host and port.
  std::string server() const;
  // The id of the server's process, also behind a pooler. 0 until the logon is complete.
  int64_t backend() const { return backend_; }

 private:
  // Logs on, and leaves the session as the server gives it.
  Connection(WhileWaiting while_waiting, Oversight oversight, std::vector<Setting> parameters);

  bool try_logon(const std::vector<Setting>& parameters);
  void configure(const std::vector<Setting>& settings);
  void refuse_transaction_pooler();
  void notice(const Error& error) const;
  bool await(short events);
  void flush();
  void send_owed_begin();
  Result next_result();
  Result finish(int sent, const std::vector<std::string_view>& copy_data = {});
  void send_copy_data(const std::vector<std::string_view>& data);
  Error lost() const;

  std::unique_ptr<pg_conn, void (*)(pg_conn*)> connection_;
  WhileWaiting while_waiting_;
  Oversight oversight_;
  Milliseconds call_began_{0};
  int64_t backend_ = 0;
  int64_t copied_rows_ = 0;
  bool is_dry_run_ = false;
  bool owes_begin_ = false;
};

// Splits a libpq URI or `key=value` string. Throws a Failure that quotes none of it.
std::vector<Setting> parse_connection_string(const std::string& text);

}  // namespace convoy::pg
