#include "common/pg/connection.h"

#include <fmt/core.h>
#include <libpq-fe.h>
#include <linux/tcp.h>
#include <netinet/in.h>
#include <poll.h>
#include <sys/socket.h>

#include "common/hint.h"
#include "common/pg/host_list.h"
#include "common/pg/pooler.h"
#include "common/text.h"

namespace convoy::pg {
namespace {

constexpr int wait_slice_ms = 100;
constexpr size_t copy_piece_bytes = size_t{128} << 10;
constexpr Seconds default_connect_timeout{20};

// Sessions stay open for as long as the job takes, and end promptly when their client is gone.
const std::vector<Setting> session_settings = {
    {"standard_conforming_strings", "on"}, {"bytea_output", "hex"},
    {"extra_float_digits", "3"},           {"idle_in_transaction_session_timeout", "0"},
    {"idle_session_timeout", "0"},         {"tcp_keepalives_idle", "10"},
    {"tcp_keepalives_interval", "5"},      {"tcp_keepalives_count", "4"}};

// `local` is the least that waits for the disk, and every other value but `off` is stronger.
constexpr const char* begin_sql = "BEGIN ISOLATION LEVEL READ COMMITTED";
constexpr std::string_view make_durable =
    "CASE current_setting('synchronous_commit') WHEN 'off' THEN set_config('synchronous_commit', "
    "'local', false) END";

const std::vector<Setting> default_parameters = {{"fallback_application_name", "convoy"},
                                                 {"keepalives_idle", "10"},
                                                 {"keepalives_interval", "5"},
                                                 {"keepalives_count", "4"}};

// A plain close waits behind COPY data that the server has not read, so a busy backend would not
// learn that its client is gone, and would keep its locks.
void set_abrupt_close(PGconn* connection, bool abrupt) {
  const linger option{abrupt ? 1 : 0, 0};
  ::setsockopt(PQsocket(connection), SOL_SOCKET, SO_LINGER, &option, sizeof option);
}

void close_connection(PGconn* connection) {
  set_abrupt_close(connection, PQtransactionStatus(connection) == PQTRANS_ACTIVE);
  PQfinish(connection);
}

std::string one_line(std::string_view text) {
  return printable(replace_all(replace_all(trim(text), "\n\t", " "), "\n", "; "));
}

std::vector<Setting> take_options(PQconninfoOption* options) {
  std::vector<Setting> settings;
  for (const auto* option = options; option->keyword != nullptr; ++option) {
    if (option->val != nullptr && *option->val != '\0') {
      settings.push_back({option->keyword, option->val});
    }
  }
  PQconninfoFree(options);
  return settings;
}

// From whatever source, such as PGCONNECT_TIMEOUT.
Milliseconds connect_timeout(PGconn* connection) {
  for (const auto& [name, value] : take_options(PQconninfo(connection))) {
    const auto seconds = parse_integer(value).value_or(0);
    if (name == "connect_timeout" && seconds > 0) return Seconds(seconds);
  }
  return default_connect_timeout;
}

Error error_of(const PGresult* result) {
  const auto field = [&](int name) {
    const char* value = PQresultErrorField(result, name);
    return std::string(value == nullptr ? "" : value);
  };
  if (field(PG_DIAG_SQLSTATE).empty()) {
    return Error({"08006", one_line(PQresultErrorMessage(result))});
  }
  auto message = field(PG_DIAG_MESSAGE_PRIMARY);
  if (const auto detail = field(PG_DIAG_MESSAGE_DETAIL); !detail.empty()) message += ": " + detail;
  const auto source = field(PG_DIAG_SOURCE_FUNCTION);
  // It shares its SQLSTATE with a missing table, which nearly every ErrorList forgives.
  if (source == "errorMissingRTE") {
    return Error({.sqlstate = field(PG_DIAG_SQLSTATE),
                  .message = one_line(message),
                  .hint = "PostgreSQL joins only the tables that FROM or USING names",
                  .code = 3810});
  }
  return Error({field(PG_DIAG_SQLSTATE), one_line(first_characters(message, 1000)),
                one_line(field(PG_DIAG_MESSAGE_HINT)), field(PG_DIAG_CONTEXT),
                field(PG_DIAG_COLUMN_NAME), field(PG_DIAG_CONSTRAINT_NAME),
                source == "exec_stmt_raise" || source == "ExecWithCheckOptions", 0, source});
}

// libpq gives the SQLSTATE of a refused logon only inside its verbose text: "FATAL:  28P01: ...".
Error logon_error(const PGconn* connection) {
  const std::string text = PQerrorMessage(connection);
  for (size_t at = text.find(":  "); at != std::string::npos; at = text.find(":  ", at + 1)) {
    if (at + 10 < text.size() && text.compare(at + 8, 2, ": ") == 0) {
      const auto rest = std::string_view(text).substr(at + 10);
      return Error({text.substr(at + 3, 5), one_line(rest.substr(0, rest.find('\n')))});
    }
  }
  if (PQconnectionNeedsPassword(connection) != 0) {
    return Error({"28P01", "the server wants a password and none was given",
                  hint_for_each("set UserPassword, or put the password in ~/.pgpass",
                                "put the password in ~/.pgpass or PGPASSWORD",
                                "give the password in the LOGON, or put it in ~/.pgpass")});
  }
  return Error({"08001", one_line(text)});
}

}  // namespace

bool Row::is_null(int column) const { return PQgetisnull(result_, index_, column) != 0; }

std::string Row::text(int column) const { return PQgetvalue(result_, index_, column); }

std::string Row::bytes(int column) const {
  size_t size = 0;
  const auto* escaped = reinterpret_cast<const unsigned char*>(PQgetvalue(result_, index_, column));
  const std::unique_ptr<unsigned char, void (*)(void*)> raw(PQunescapeBytea(escaped, &size),
                                                            PQfreemem);
  if (!raw) throw std::bad_alloc();
  return {reinterpret_cast<const char*>(raw.get()), size};
}

int64_t Row::integer(int column) const {
  return parse_integer(PQgetvalue(result_, index_, column)).value_or(0);
}

Result::Result(pg_result* result) : result_(result, PQclear) {
  for (int i = 0; i < PQntuples(result); ++i) rows_.emplace_back(result, i);
}

int64_t Result::affected() const { return parse_integer(PQcmdTuples(result_.get())).value_or(0); }

Parameter Parameter::bytea(std::string bytes) {
  Parameter parameter(std::move(bytes));
  parameter.binary = true;
  return parameter;
}

Connection::Connection(const Logon& logon, WhileWaiting while_waiting, Oversight oversight)
    : Connection(std::move(while_waiting), std::move(oversight), logon.parameters) {
  configure(logon.settings);
}

// libpq goes on to the next host after a timeout only if it does the waiting itself.
Connection::Connection(WhileWaiting while_waiting, Oversight oversight,
                       std::vector<Setting> parameters)
    : connection_(nullptr, close_connection),
      while_waiting_(std::move(while_waiting)),
      oversight_(std::move(oversight)) {
  while (!try_logon(parameters)) {
    parameters = take_options(PQconninfo(connection_.get()));
    if (!remove_host(parameters, PQhost(connection_.get()), PQport(connection_.get()))) {
      throw Error({"08001", fmt::format("the logon to {} timed out", server())});
    }
  }
  PQsetErrorVerbosity(connection_.get(), PQERRORS_DEFAULT);
  set_abrupt_close(connection_.get(), true);
  PQsetnonblocking(connection_.get(), 1);
}

// False if a host has not answered in time.
bool Connection::try_logon(const std::vector<Setting>& parameters) {
  std::vector<const char*> names;
  std::vector<const char*> values;
  for (const auto* list : {&default_parameters, &parameters}) {
    for (const auto& [name, value] : *list) {
      names.push_back(name.c_str());
      values.push_back(value.c_str());
    }
  }
  names.insert(names.end(), {"client_encoding", nullptr});
  values.insert(values.end(), {"UTF8", nullptr});
  connection_.reset(PQconnectStartParams(names.data(), values.data(), 0));
  if (!connection_) throw std::bad_alloc();
  PGconn* connection = connection_.get();
  PQsetNoticeProcessor(
      connection, [](void*, const char*) {}, nullptr);
  PQsetErrorVerbosity(connection, PQERRORS_VERBOSE);

  const auto timeout = connect_timeout(connection);
  std::string address;
  for (auto wanted = PGRES_POLLING_WRITING; wanted != PGRES_POLLING_OK;) {
    if (PQstatus(connection) == CONNECTION_BAD) throw logon_error(connection);
    // Each address has the whole timeout.
    if (const auto now = server() + PQhostaddr(connection); std::exchange(address, now) != now) {
      call_began_ = steady_now();
    }
    if (await(wanted == PGRES_POLLING_READING ? POLLIN : POLLOUT)) {
      wanted = PQconnectPoll(connection);
    } else if (steady_now() - call_began_ > timeout) {
      if (PQstatus(connection) != CONNECTION_STARTED) return false;
      // libpq takes this for a refusal, and tries the next address, which may be of the same name.
      const auto silent = server();
      ::shutdown(PQsocket(connection), SHUT_RDWR);
      wanted = PQconnectPoll(connection);
      if (wanted == PGRES_POLLING_FAILED && logon_error(connection).fields.sqlstate == "08001") {
        throw Error({"08001", fmt::format("the logon to {} timed out", silent)});
      }
    }
  }
  return true;
}

void Connection::configure(const std::vector<Setting>& settings) {
  std::vector<std::string> calls{"pg_backend_pid()", std::string(make_durable)};
  if (PQserverVersion(connection_.get()) >= 170000) {
    calls.emplace_back("set_config('transaction_timeout', '0', false)");
  }
  std::vector<Parameter> values;
  for (const auto* list : {&session_settings, &settings}) {
    for (const auto& [name, value] : *list) {
      values.insert(values.end(), {name, value});
      calls.push_back(fmt::format("set_config(${}, ${}, false)", values.size() - 1, values.size()));
    }
  }
  const auto sql = "SELECT " + join(calls);
  // A pooler makes up the process id that it gives at the logon. Nothing is set through one until
  // it is known that the settings will not reach its other clients.
  Result result;
  if (oversight_.refuses_transaction_pooler) {
    result =
        run(fmt::format("{} WHERE pg_backend_pid() = {}", sql, PQbackendPID(connection_.get())),
            values);
    if (result.empty()) refuse_transaction_pooler();
  }
  if (result.empty()) result = run(sql, values);
  backend_ = result.front().integer(0);
  try {
    run("SET client_connection_check_interval = 1000");
  } catch (const Error& error) {
    // A server on Windows has no way to check.
    if (error.fields.sqlstate != "22023") throw;
  }
}

void Connection::refuse_transaction_pooler() {
  const auto connect = [this](WhileWaiting also) {
    const auto while_waiting = [this, also = std::move(also)] {
      if (while_waiting_) while_waiting_();
      also();
    };
    return Connection(while_waiting, {}, parameters());
  };
  if (!is_transaction_pooled(*this, connect)) return;
  throw Failure(
      fmt::format(
          "{} is a pooler in transaction or statement mode, and Convoy needs sessions of its own",
          server()),
      "connect to the server itself, or to a pool in session mode");
}

void Connection::notice(const Error& error) const {
  if (error.fields.sqlstate == "55P03" && oversight_.on_lock_refused) {
    oversight_.on_lock_refused(steady_now() - call_began_);
  }
}

Error Connection::lost() const {
  return Error({"08006", "lost the session: " + one_line(PQerrorMessage(connection_.get()))});
}

bool Connection::await(short events) {
  pollfd socket{PQsocket(connection_.get()), events, 0};
  if (socket.fd < 0) throw lost();
  const bool ready = ::poll(&socket, 1, wait_slice_ms) > 0;
  if (while_waiting_) while_waiting_();
  if (!ready && oversight_.on_silence) oversight_.on_silence(*this, steady_now() - call_began_);
  return ready;
}

void Connection::flush() {
  while (const int pending = PQflush(connection_.get())) {
    if (pending < 0) throw lost();
    await(POLLIN | POLLOUT);
  }
}

Result Connection::next_result() {
  while (PQisBusy(connection_.get()) != 0) {
    if (await(POLLIN) && PQconsumeInput(connection_.get()) == 0) throw lost();
  }
  return Result(PQgetResult(connection_.get()));
}

void Connection::send_copy_data(const std::vector<std::string_view>& data) {
  for (const auto part : data) {
    for (size_t at = 0; at < part.size(); at += copy_piece_bytes) {
      const auto piece = part.substr(at, copy_piece_bytes);
      if (PQputCopyData(connection_.get(), piece.data(), static_cast<int>(piece.size())) != 1) {
        throw lost();
      }
      if (piece.size() == copy_piece_bytes) flush();
    }
  }
  if (PQputCopyEnd(connection_.get(), nullptr) != 1) throw lost();
  flush();
}

Result Connection::finish(int sent, const std::vector<std::string_view>& copy_data) {
  if (sent == 0) throw lost();
  call_began_ = steady_now();
  flush();
  Result last;
  std::optional<Error> error;
  bool copying = false;
  for (auto result = next_result(); result.result_; result = next_result()) {
    const auto status = PQresultStatus(result.result_.get());
    if (std::exchange(copying, status == PGRES_COPY_IN)) copied_rows_ = result.affected();
    if (status == PGRES_COPY_IN) send_copy_data(copy_data);
    if (status == PGRES_COPY_OUT) throw Failure("COPY TO STDOUT has nowhere to send its rows");
    if (status == PGRES_FATAL_ERROR && !error) error = error_of(result.result_.get());
    // The server closes the session after these, and its reason says more than the loss would.
    if (error && error->fields.sqlstate.starts_with("57P")) break;
    last = std::move(result);
  }
  if (!error) return last;
  notice(*error);
  throw Error(*error);
}

Result Connection::run(const std::string& sql) {
  if (std::exchange(owes_begin_, false)) return run(fmt::format("{}; {}", begin_sql, sql));
  return finish(PQsendQuery(connection_.get(), sql.c_str()));
}

Result Connection::run(const std::string& sql, const std::vector<Parameter>& parameters) {
  send_owed_begin();
  std::vector<const char*> values;
  std::vector<int> lengths;
  std::vector<int> formats;
  for (const auto& parameter : parameters) {
    values.push_back(parameter.value.c_str());
    lengths.push_back(static_cast<int>(parameter.value.size()));
    formats.push_back(parameter.binary ? 1 : 0);
  }
  return finish(PQsendQueryParams(connection_.get(), sql.c_str(), static_cast<int>(values.size()),
                                  nullptr, values.data(), lengths.data(), formats.data(), 0));
}

int64_t Connection::copy_in(const std::string& sql, const std::vector<std::string_view>& data) {
  send_owed_begin();
  finish(PQsendQuery(connection_.get(), sql.c_str()), data);
  return copied_rows_;
}

void Connection::begin_copy_out(const std::string& sql) {
  send_owed_begin();
  if (PQsendQuery(connection_.get(), sql.c_str()) == 0) throw lost();
  call_began_ = steady_now();
  flush();
  const auto result = next_result();
  if (PQresultStatus(result.result_.get()) == PGRES_COPY_OUT) return;
  auto error = error_of(result.result_.get());
  // The session takes its next statement only when this one's results have all been read.
  while (PQstatus(connection_.get()) == CONNECTION_OK && next_result().result_) {
  }
  notice(error);
  throw error;
}

bool Connection::copy_out_row(Buffer& out) {
  char* row = nullptr;
  int size = 0;
  while ((size = PQgetCopyData(connection_.get(), &row, 1)) == 0) {
    if (await(POLLIN) && PQconsumeInput(connection_.get()) == 0) throw lost();
  }
  if (size < 0) {
    finish(size == -1 ? 1 : 0);
    return false;
  }
  const std::unique_ptr<char, void (*)(void*)> owner(row, PQfreemem);
  out.append({row, static_cast<size_t>(size)});
  return true;
}

void Connection::prepare(const std::string& name, const std::string& sql) {
  send_owed_begin();
  finish(PQsendPrepare(connection_.get(), name.c_str(), sql.c_str(), 0, nullptr));
}

Answers Connection::pipeline(const std::vector<Call>& calls) {
  send_owed_begin();
  PGconn* connection = connection_.get();
  if (PQenterPipelineMode(connection) == 0) throw lost();
  for (const auto& [statement, parameter] : calls) {
    const char* value = parameter ? parameter->c_str() : nullptr;
    const int sent = parameter ? PQsendQueryPrepared(connection, statement.c_str(), 1, &value,
                                                     nullptr, nullptr, 0)
                               : PQsendQueryParams(connection, statement.c_str(), 0, nullptr,
                                                   nullptr, nullptr, nullptr, 0);
    if (sent == 0) throw lost();
  }
  if (PQpipelineSync(connection) == 0) throw lost();
  call_began_ = steady_now();
  flush();
  Answers answers;
  for (size_t i = 0; i < calls.size(); ++i) {
    for (auto result = next_result(); result.result_; result = next_result()) {
      if (answers.error) continue;
      if (PQresultStatus(result.result_.get()) != PGRES_FATAL_ERROR) {
        answers.results.push_back(std::move(result));
        continue;
      }
      auto error = error_of(result.result_.get());
      // The session is over, and no more answers will come.
      if (error.fields.sqlstate.starts_with("57P") || error.fields.sqlstate.starts_with("08")) {
        throw Error(error);
      }
      answers.error = std::move(error);
    }
  }
  if (PQresultStatus(next_result().result_.get()) != PGRES_PIPELINE_SYNC ||
      PQexitPipelineMode(connection) == 0) {
    throw lost();
  }
  if (answers.error) notice(*answers.error);
  return answers;
}

Description Connection::describe(const std::string& sql,
                                 const std::vector<uint32_t>& parameter_types) {
  send_owed_begin();
  finish(PQsendPrepare(connection_.get(), "", sql.c_str(), static_cast<int>(parameter_types.size()),
                       parameter_types.data()));
  const auto described = finish(PQsendDescribePrepared(connection_.get(), ""));
  const PGresult* result = described.result_.get();
  Description description;
  for (int i = 0; i < PQnparams(result); ++i) {
    description.parameters.push_back(PQparamtype(result, i));
  }
  for (int i = 0; i < PQnfields(result); ++i) {
    description.columns.push_back(PQftype(result, i));
    description.column_names.emplace_back(PQfname(result, i));
    description.column_modifiers.push_back(PQfmod(result, i));
    description.origin_tables.push_back(PQftable(result, i));
    description.origin_columns.push_back(PQftablecol(result, i));
  }
  return description;
}

bool Connection::is_idle() const {
  return !owes_begin_ && PQtransactionStatus(connection_.get()) == PQTRANS_IDLE;
}

void Connection::begin() { run(is_dry_run_ ? "SAVEPOINT convoy_begin" : begin_sql); }

void Connection::begin_with_next() { is_dry_run_ ? begin() : void(owes_begin_ = true); }

void Connection::send_owed_begin() {
  if (std::exchange(owes_begin_, false)) begin();
}

// A commit would have to fill this cursor, and that fails.
void Connection::begin_dry_run() {
  run("SET default_transaction_read_only = on");
  run("BEGIN ISOLATION LEVEL READ COMMITTED READ WRITE; DECLARE convoy_never_commits CURSOR WITH "
      "HOLD FOR SELECT 1 / (random() * 0)::integer");
  is_dry_run_ = true;
}

double Connection::seconds_on_wire() const {
  tcp_info info{};
  socklen_t size = sizeof info;
  ::getsockopt(PQsocket(connection_.get()), IPPROTO_TCP, TCP_INFO, &info, &size);
  return static_cast<double>(info.tcpi_busy_time - info.tcpi_rwnd_limited) / 1e6;
}

void Connection::commit() {
  if (is_dry_run_) {
    run("RELEASE convoy_begin");
    return;
  }
  // A script, a trigger or a reload of the server's settings may have changed it since the logon.
  const auto sql = PQtransactionStatus(connection_.get()) == PQTRANS_INTRANS
                       ? fmt::format("SELECT {}; COMMIT", make_durable)
                       : "COMMIT";
  // COMMIT of a failed transaction succeeds, with the tag ROLLBACK.
  if (std::string_view(PQcmdStatus(run(sql).result_.get())) != "COMMIT") {
    throw Failure("the server rolled the transaction back instead of committing it");
  }
}

std::vector<Setting> Connection::parameters() const {
  PGconn* connection = connection_.get();
  auto settings = take_options(PQconninfo(connection));
  std::erase_if(settings, [](const Setting& setting) {
    return is_one_of(setting.name, {"host", "hostaddr", "port", "password", "service"});
  });
  settings.insert(settings.end(), {{"host", PQhost(connection)},
                                   {"hostaddr", PQhostaddr(connection)},
                                   {"port", PQport(connection)},
                                   {"password", PQpass(connection)}});
  return settings;
}

std::string Connection::server() const {
  return fmt::format("{}:{}", PQhost(connection_.get()), PQport(connection_.get()));
}

std::vector<Setting> parse_connection_string(const std::string& text) {
  PQconninfoOption* options = PQconninfoParse(text.c_str(), nullptr);
  if (options == nullptr) {
    throw Failure("it is not a libpq URI or a list of libpq's key=value pairs");
  }
  return take_options(options);
}

}  // namespace convoy::pg
