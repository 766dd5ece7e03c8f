#include "common/odbc/query.h"

#include <fmt/core.h>
#include <sqlext.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "common/batch/typed_row.h"
#include "common/failure.h"
#include "common/odbc/driver.h"
#include "common/text.h"

namespace convoy::odbc {
namespace {

// Without these, PostgreSQL's and SQLite's drivers hold the whole result in memory. A driver takes
// the first value of a key, and passes over keys that it does not know.
constexpr std::string_view streaming = "UseDeclareFetch=1;Fetch=1000;StepAPI=1";

class Handle {
 public:
  Handle(SQLSMALLINT type, SQLHANDLE parent) : type_(type) {
    if (!SQL_SUCCEEDED(SQLAllocHandle(type, parent, &handle_))) {
      throw Failure("ODBC cannot be started");
    }
  }
  Handle(const Handle&) = delete;
  ~Handle() {
    // PostgreSQL's driver leaks the description of a statement that is freed without being closed.
    if (type_ == SQL_HANDLE_STMT) SQLFreeStmt(handle_, SQL_CLOSE);
    if (type_ == SQL_HANDLE_DBC) SQLDisconnect(handle_);
    SQLFreeHandle(type_, handle_);
  }

  SQLHANDLE get() const { return handle_; }

  void check(SQLRETURN status, const std::string& password) const {
    if (SQL_SUCCEEDED(status)) return;
    std::array<SQLCHAR, 6> state{};
    std::array<SQLCHAR, 1024> text{};
    SQLGetDiagRec(type_, handle_, 1, state.data(), nullptr, text.data(), text.size(), nullptr);
    std::string message(trim(reinterpret_cast<const char*>(text.data())));
    if (!password.empty()) message = replace_all(message, password, "***");
    const std::string sqlstate = reinterpret_cast<const char*>(state.data());
    Error error(fmt::format("ODBC error {}: {}", sqlstate, printable(message)));
    error.is_transient = is_one_of(
        sqlstate, {"08S01", "08003", "08006", "08007", "40001", "57P01", "57P02", "57P03"});
    throw Error(error);
  }

 private:
  SQLSMALLINT type_;
  SQLHANDLE handle_ = SQL_NULL_HANDLE;
};

SQLCHAR* chars(std::string& text) { return reinterpret_cast<SQLCHAR*>(text.data()); }

Failure cannot_keep(const Description& column) {
  return Failure(fmt::format("column {}: the ODBC driver could change its values, and Convoy can "
                             "prevent that only in a statement that works as a subquery",
                             printable(column.name)),
                 "write the SelectStmt as a plain SELECT");
}

// A driver may print too few digits of a float. It may also call a long decimal a FLOAT, which
// shows in its size: a double has 15 to 17 digits, or 53 bits.
bool is_binary_float(const Description& column) {
  return column.sql_type == SQL_REAL ||
         ((column.sql_type == SQL_DOUBLE || column.sql_type == SQL_FLOAT) &&
          (column.size <= 17 || column.size == 53));
}

// An unsigned one may not fit, or may be meant to have leading zeros.
bool is_signed_integer(const Description& column) {
  return !column.is_unsigned &&
         (column.sql_type == SQL_TINYINT || column.sql_type == SQL_SMALLINT ||
          column.sql_type == SQL_INTEGER || column.sql_type == SQL_BIGINT);
}

}  // namespace

struct Query::Handles {
  std::string password;
  Handle environment{SQL_HANDLE_ENV, SQL_NULL_HANDLE};
  std::optional<Handle> connection;
  std::optional<Handle> statement;

  SQLHANDLE query() const { return statement.value().get(); }
  void check(SQLRETURN status) const { statement.value().check(status, password); }

  void prepare(std::string sql) {
    statement.emplace(SQL_HANDLE_STMT, connection.value().get());
    check(SQLPrepare(query(), chars(sql), SQL_NTS));
  }

  std::vector<Description> describe() const {
    SQLSMALLINT count = 0;
    check(SQLNumResultCols(query(), &count));
    std::vector<Description> columns(count);
    for (SQLSMALLINT number = 1; number <= count; ++number) {
      auto& column = columns[number - 1];
      std::array<SQLCHAR, 256> name{};
      SQLULEN size = 0;
      check(SQLDescribeCol(query(), number, name.data(), name.size(), nullptr, &column.sql_type,
                           &size, &column.scale, nullptr));
      column.name = reinterpret_cast<const char*>(name.data());
      column.size = size;
      // Only drivers that are known to give a type's name are judged by it.
      std::array<char, 256> type_name{};
      SQLColAttribute(query(), number, SQL_DESC_TYPE_NAME, type_name.data(), type_name.size(),
                      nullptr, nullptr);
      column.type_name = type_name.data();
      SQLLEN is_unsigned = SQL_TRUE;
      SQLColAttribute(query(), number, SQL_DESC_UNSIGNED, nullptr, 0, nullptr, &is_unsigned);
      column.is_unsigned = is_unsigned != SQL_FALSE;
    }
    return columns;
  }

  template <class Number>
  std::optional<Number> read_number(SQLUSMALLINT column, SQLSMALLINT c_type) const {
    Number number = 0;
    SQLLEN size = 0;
    check(SQLGetData(query(), column, c_type, &number, sizeof number, &size));
    return size == SQL_NULL_DATA ? std::nullopt : std::optional(number);
  }

  bool read_pieces(SQLUSMALLINT number, SQLSMALLINT c_type, Buffer& value) const {
    const bool is_binary = c_type == SQL_C_BINARY;
    static thread_local std::array<char, 65536> piece;
    const auto room = static_cast<SQLLEN>(piece.size() - (is_binary ? 0 : 1));
    for (bool has_more = true; has_more;) {
      SQLLEN left = 0;
      const SQLRETURN status =
          SQLGetData(query(), number, c_type, piece.data(), piece.size(), &left);
      if (status == SQL_NO_DATA) break;
      check(status);
      if (left == SQL_NULL_DATA) return false;
      has_more = left == SQL_NO_TOTAL || left > room;
      value.append(std::string_view(piece.data(), has_more ? room : left));
    }
    return true;
  }
};

Query::Query(const std::string& connection_string, const std::string& sql)
    : handles_(std::make_unique<Handles>()) {
  auto& [password, environment, connection, statement] = *handles_;
  password = password_in(connection_string);
  // NOLINTNEXTLINE(performance-no-int-to-ptr): ODBC passes numbers as pointers.
  SQLSetEnvAttr(environment.get(), SQL_ATTR_ODBC_VERSION,
                reinterpret_cast<SQLPOINTER>(SQL_OV_ODBC3), 0);
  const auto& opened = connection.emplace(SQL_HANDLE_DBC, environment.get());
  auto text = fmt::format("{}{}{}", connection_string, connection_string.ends_with(';') ? "" : ";",
                          streaming);
  opened.check(SQLDriverConnect(opened.get(), nullptr, chars(text), SQL_NTS, nullptr, 0, nullptr,
                                SQL_DRIVER_NOPROMPT),
               password);
  std::array<char, 256> database{};
  opened.check(SQLGetInfo(opened.get(), SQL_DBMS_NAME, database.data(), database.size(), nullptr),
               password);
  driver_ = &driver_for(database.data());
  statements_ = driver_->split(sql);
}

Query::~Query() = default;

std::vector<Column> Query::describe() {
  handles_->prepare(statements_.at(0));
  std::vector<Column> columns;
  for (const auto& column : handles_->describe()) {
    columns.push_back({column.name, driver_->type_of(column)});
  }
  return columns;
}

size_t Query::execute() {
  run_next_statement();
  while (fetched_.empty() && next_result()) {
  }
  return fetched_.size();
}

void Query::run_next_statement() {
  const auto& statement = statements_.at(statements_run_++);
  handles_->prepare(statement);
  const auto columns =
      driver_->may_change_values() ? handles_->describe() : std::vector<Description>();
  const auto changed =
      std::ranges::find_if(columns, [&](const auto& column) { return driver_->changes(column); });
  if (changed == columns.end()) {
    handles_->check(SQLExecute(handles_->query()));
    return choose_forms(handles_->describe(), Statement::AsWritten);
  }
  try {
    handles_->prepare(driver_->rewrite(statement, columns));
    // A driver may not show the statement to its database before it is asked for the columns.
    handles_->describe();
  } catch (const Error& error) {
    if (error.is_transient) throw;
    throw cannot_keep(*changed);
  }
  handles_->check(SQLExecute(handles_->query()));
  choose_forms(columns, Statement::Rewritten);
}

void Query::choose_forms(const std::vector<Description>& columns, Statement statement) {
  fetched_.clear();
  for (const auto& column : columns) {
    const auto type = driver_->type_of(column);
    const bool is_changed = driver_->changes(column);
    if (is_changed && statement == Statement::AsWritten) throw cannot_keep(column);
    fetched_.push_back({type, is_changed                     ? Form::Rewritten
                              : type.kind == TypeKind::Bytea ? Form::Bytes
                              : is_signed_integer(column)    ? Form::Integer
                              : is_binary_float(column)      ? Form::Float
                                                             : Form::Text});
  }
}

bool Query::next_result() {
  if (const SQLRETURN status = SQLMoreResults(handles_->query()); status != SQL_NO_DATA) {
    handles_->check(status);
    choose_forms(handles_->describe(), Statement::AsWritten);
    return true;
  }
  if (statements_run_ == statements_.size()) return false;
  run_next_statement();
  return true;
}

bool Query::fetch() {
  SQLRETURN status = SQLFetch(handles_->query());
  // A further query's rows follow those of the first.
  for (const size_t count = fetched_.size(); status == SQL_NO_DATA;
       status = SQLFetch(handles_->query())) {
    if (!next_result()) return false;
    if (fetched_.size() != count) {
      throw Failure("the queries of a SelectStmt need the same columns");
    }
  }
  handles_->check(status);
  return true;
}

// False, with nothing appended, for NULL. Decimals, dates and times come as text, since a driver
// that converts them may round, or turn what it cannot convert into NULL.
bool Query::read(size_t column, Buffer& out) {
  using typed::Tag;
  const auto& [type, form] = fetched_[column];
  const auto number = static_cast<SQLUSMALLINT>(column + 1);
  if (form == Form::Integer) {
    const auto integer = handles_->read_number<int64_t>(number, SQL_C_SBIGINT);
    if (integer) typed::add(out, Tag::Integer, *integer);
    return integer.has_value();
  }
  if (form == Form::Float) {
    const auto wide = handles_->read_number<double>(number, SQL_C_DOUBLE);
    if (!wide) return false;
    if (type.kind == TypeKind::Float4) {
      typed::add(out, Tag::Real, static_cast<float>(*wide));
    } else if (std::isfinite(*wide) && std::abs(*wide) >= 1e16) {
      // As a double it would be printed with all its zeros, which no database does.
      typed::add_text(out, Tag::Text, fmt::format("{}", *wide));
    } else {
      typed::add(out, Tag::Double, *wide);
    }
    return true;
  }
  value_.truncate(0);
  if (!handles_->read_pieces(number, form == Form::Bytes ? SQL_C_BINARY : SQL_C_CHAR, value_)) {
    return false;
  }
  if (form == Form::Rewritten) driver_->restore(type, value_);
  const auto text = value_.view();
  typed::add_text(out,
                  form == Form::Bytes ? Tag::Bytes
                  : is_storable(text) ? Tag::Text
                                      : Tag::RawText,
                  text);
  return true;
}

void Query::read_row(Buffer& out) {
  for (size_t column = 0; column < fetched_.size(); ++column) {
    if (!read(column, out)) typed::add_null(out);
  }
}

std::string quote(const std::string& value) {
  const bool is_plain = value.find_first_of(";{}") == std::string::npos && trim(value) == value;
  return is_plain ? value : '{' + replace_all(value, "}", "}}") + '}';
}

std::string password_in(std::string_view connection_string) {
  for (auto rest = connection_string; rest.find('=') != std::string_view::npos;) {
    const auto key = rest.substr(0, rest.find('='));
    rest = trim(rest.substr(key.size() + 1));
    // Inside braces, a closing one is doubled.
    size_t end = rest.starts_with('{') ? rest.find('}') : rest.find(';');
    while (end != std::string_view::npos && rest.substr(end).starts_with("}}")) {
      end = rest.find('}', end + 2);
    }
    const auto value = rest.substr(0, end);
    if (is_one_of(trim(key.substr(key.rfind(';') + 1)), {"PWD", "PASSWORD"})) {
      return value.starts_with('{') ? replace_all(value.substr(1), "}}", "}")
                                    : std::string(trim(value));
    }
    rest.remove_prefix(value.size());
  }
  return "";
}

}  // namespace convoy::odbc
