#include "coordinator/run/bteq/session.h"

#include "coordinator/catalog/global_temporary.h"
#include "coordinator/catalog/macros.h"
#include "coordinator/catalog/planner.h"
#include "coordinator/run/bteq/activity.h"
#include "coordinator/run/context/log_on.h"
#include "coordinator/sql/bind/bind.h"
#include "coordinator/sql/parse/procedure.h"
#include "coordinator/sql/parse/transactions.h"
#include "coordinator/sql/parse/volatile_tables.h"

namespace convoy::run {
namespace {

// Another client may change a table at any time, so what is known of it is not trusted for long.
constexpr double catalog_lifetime = 0.5;

Logon logon_of(const plan::Ddl& ddl, const std::optional<std::vector<Setting>>& sandbox) {
  Logon logon{sandbox.value_or(ddl.access.logon.parameters), ddl.access.logon.settings};
  std::ranges::copy(catalog::planner_settings(ddl.settings), std::back_inserter(logon.settings));
  return logon;
}

}  // namespace

Session::Session(const plan::Ddl& logon, const std::optional<std::vector<Setting>>& sandbox,
                 const Waiting& waiting)
    : connection_(log_on(logon_of(logon, sandbox), logon.access.tenacity, waiting)),
      settings_(logon.settings),
      missing_schema_(sandbox ? catalog::MissingSchema::Create : catalog::MissingSchema::Leave) {
  if (const auto& database = logon.access.working_database; !database.empty()) {
    catalog::use_database(connection_, database, missing_schema_);
    note_default_database(database);
  }
}

// The server keeps the name, so that a rollback undoes it together with the search path.
void Session::note_default_database(const std::string& name) {
  connection_.run("SELECT set_config('convoy.database', $1, false)", {name});
}

std::string Session::default_database() {
  return connection_.run("SELECT coalesce(current_setting('convoy.database', true), '')")
      .front()
      .text(0);
}

std::string Session::server_version() {
  return connection_.run("SHOW server_version").front().text(0);
}

void Session::set_query_band(const std::string& text) {
  connection_.run(
      "SELECT set_config('application_name', $1, false), set_config('convoy.query_band', $1, "
      "false)",
      {text});
}

catalog::LiveCatalog& Session::catalog() {
  if (catalog_ && catalog_age_.seconds() < catalog_lifetime) return *catalog_;
  catalog_age_ = {};
  return catalog_.emplace(connection_, settings_, missing_schema_);
}

void Session::open_request() {
  if (runs_bare_) return;
  if (!std::exchange(is_in_block_, true)) connection_.begin_with_next();
  if (undoes_requests_alone() && !std::exchange(has_savepoint_, true)) {
    connection_.run("SAVEPOINT convoy_request");
  }
}

void Session::close_request() {
  if (std::exchange(has_savepoint_, false)) connection_.run("RELEASE convoy_request");
  if (depth_ == 0 && !undoes_requests_alone()) commit();
}

void Session::undo_request() {
  forget_catalog();
  if (!std::exchange(has_savepoint_, false)) return roll_back();
  connection_.run("ROLLBACK TO convoy_request; RELEASE convoy_request");
}

void Session::commit() {
  depth_ = 0;
  has_savepoint_ = false;
  if (std::exchange(is_in_block_, false)) connection_.commit();
}

void Session::roll_back() {
  depth_ = 0;
  has_savepoint_ = false;
  if (std::exchange(is_in_block_, false)) connection_.run("ROLLBACK");
}

void Session::execute(const sql::Statement& statement, const Presentation& presentation,
                      Response& response) {
  const auto add_answer = [&](const catalog::CompiledQuery& query) {
    auto shape = presentation.shape;
    shape.settings = settings_;
    response.rows =
        response.answers.emplace_back(connection_, query, *presentation.style, shape).rows();
  };
  if (statement.postgres_form) response.passed_through = statement;
  if (statement.is_query()) {
    add_answer(catalog::compile_query(connection_, statement, catalog::Reader::ThisSession));
    response.activity = activity_of_query(response.rows, response.answers.back().columns());
    return;
  }
  const auto verb = change_made_by(statement);
  const bool keeps_catalog = !verb.empty() && statement.kind == sql::Statement::Kind::Tree;
  const auto executed = catalog::execute(connection_, statement, missing_schema_,
                                         keeps_catalog ? &catalog() : nullptr);
  if (!keeps_catalog) forget_catalog();
  response.rows = executed.rows;
  for (const auto& query : executed.answers) add_answer(query);
  if (!verb.empty()) {
    (verb == "INSERT"   ? response.tally.inserted
     : verb == "DELETE" ? response.tally.deleted
                        : response.tally.updated) = executed.rows;
    response.activity = activity_of(statement.tokens, verb, executed.rows);
  } else if (statement.kind == sql::Statement::Kind::UseDatabase) {
    note_default_database(statement.tokens[0].text);
  } else {
    has_own_settings_ |= sql::is_setting(statement);
  }
}

void Session::run_statement(sql::Span written, std::string_view text,
                            const Presentation& presentation, std::vector<Response>& responses) {
  Response response;
  if (const auto boundary = sql::boundary_of(written)) {
    if (boundary == sql::Boundary::End && depth_ == 0) {
      throw pg::Error(
          {.sqlstate = "25P01", .message = "Too many END TRANSACTION statements.", .code = 3510});
    }
    depth_ = boundary == sql::Boundary::Begin ? depth_ + 1
             : boundary == sql::Boundary::End ? depth_ - 1
                                              : 0;
    if (depth_ > 0) open_request();
    if (depth_ == 0 && !is_in_batch_) commit();
  } else if (settings_.is_ansi && sql::always_rolls_back(written)) {
    forget_catalog();
    roll_back();
  } else {
    open_request();
    for (auto& statement : sql::parse_statement(written, settings_)) {
      sql::keep_source(statement, text);
      if (statement.kind != sql::Statement::Kind::Exec ||
          catalog::is_prepared(connection_, statement.tokens)) {
        execute(statement, presentation, response);
        continue;
      }
      for (const auto& inner : catalog::expand_macro(connection_, statement.tokens)) {
        run_statement(inner, text, presentation, responses);
      }
      return;
    }
  }
  if (response.activity.empty()) response.activity = activity_of(written, {}, response.rows);
  responses.push_back(std::move(response));
}

sql::Tokens Session::tokenize(std::string_view request) {
  try {
    return sql::tokenize(request);
  } catch (const sql::Error&) {
    if (!settings_.is_ansi) roll_back();
    throw;
  }
}

std::vector<Response> Session::run(sql::Span request, std::string_view text,
                                   const Presentation& presentation) {
  const auto statements = sql::split_statements(request);
  const bool is_alone = statements.size() == 1 && !is_in_block_ && !is_in_batch_;
  // Each statement of a procedure commits alone, unless its caller has a transaction open.
  for (runs_bare_ = is_alone && !settings_.is_ansi && statements[0][0].is("CALL");;
       runs_bare_ = true) {
    std::vector<Response> responses;
    statement_number_ = 0;
    try {
      for (const auto statement : statements) {
        ++statement_number_;
        run_statement(statement, text, presentation, responses);
      }
      close_request();
      return responses;
    } catch (const sql::Error&) {
      undo_request();
      throw;
    } catch (const pg::Error& error) {
      if (error.fields.sqlstate.starts_with("08")) throw;
      // In ANSI mode too, an ABORT whose condition holds ends the transaction.
      if (settings_.is_ansi && (error.fields.code == 3513 || error.fields.code == 3514)) {
        has_savepoint_ = false;
      }
      undo_request();
      // VACUUM and CREATE INDEX CONCURRENTLY will not run in a transaction.
      if (runs_bare_ || !is_alone || !is_one_of(error.fields.sqlstate, {"25001", "2D000"})) throw;
    } catch (const Failure& failure) {
      // Whether an answer can be printed shows only once its columns are known.
      if (failure.kind != FailureKind::Unsupported) throw;
      undo_request();
      throw sql::Error(statements.at(statement_number_ - 1)[0].byte_offset, failure);
    }
  }
}

void Session::run_batch(const std::function<void()>& work) {
  if (is_in_block_ || settings_.is_ansi) return work();
  is_in_batch_ = true;
  const std::shared_ptr<void> ends_batch(nullptr, [this](auto) { is_in_batch_ = false; });
  try {
    work();
  } catch (const sql::Error&) {
    roll_back();
    throw;
  }
  commit();
}

void Session::try_binding(const sql::Statements& statements) {
  statement_number_ = 1;
  forget_catalog();
  connection_.begin();
  is_in_block_ = true;
  try {
    for (const auto& statement : statements) {
      if (statement.syntax) sql::compile(*statement.syntax, {&catalog(), statement.settings});
    }
  } catch (const Failure&) {
    undo_request();
    throw;
  }
  undo_request();
}

bool Session::is_replaceable_for(const sql::Statements& statements) {
  if (settings_.is_ansi || has_own_settings_) return false;
  const auto global_tables = catalog::tables_with_session_rows(connection_);
  sql::VolatileTables tables(global_tables.begin(), global_tables.end());
  for (const auto& row : connection_.run("SELECT lower(relname) FROM pg_class WHERE relnamespace = "
                                         "pg_my_temp_schema() AND relkind = 'r'")) {
    tables.insert(row.text(0));
  }
  return std::ranges::none_of(statements, [&](const auto& statement) {
    return sql::find_mention(statement, tables).has_value();
  });
}

}  // namespace convoy::run
