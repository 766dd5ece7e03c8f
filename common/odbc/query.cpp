#include "common/odbc/query.h"

#include <fmt/core.h>
#include <sqlext.h>

#include <array>
#include <utility>

#include "common/failure.h"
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

ValueType type_of(SQLSMALLINT type, SQLULEN size, SQLSMALLINT scale) {
  switch (type) {
    case SQL_BIT:
    case SQL_TINYINT:
    case SQL_SMALLINT: return {TypeKind::Int2, -1, "smallint", true};
    case SQL_INTEGER: return {TypeKind::Int4, -1, "integer", true};
    case SQL_BIGINT: return {TypeKind::Int8, -1, "bigint", true};
    case SQL_REAL:
    case SQL_FLOAT:
    case SQL_DOUBLE: return {TypeKind::Float8, -1, "double precision", true};
    case SQL_DECIMAL:
    case SQL_NUMERIC:
      if (size == 0 || size > 38 || scale < 0) return {TypeKind::Numeric, -1, "numeric", true};
      return {TypeKind::Numeric, static_cast<int32_t>(size << 16 | scale) + 4,
              fmt::format("numeric({},{})", size, scale), true};
    case SQL_TYPE_DATE: return {TypeKind::Date, -1, "date", true};
    case SQL_TYPE_TIME: return {TypeKind::Time, -1, "time without time zone", true};
    case SQL_TYPE_TIMESTAMP: return {TypeKind::Timestamp, -1, "timestamp without time zone", true};
    case SQL_BINARY:
    case SQL_VARBINARY:
    case SQL_LONGVARBINARY: return {TypeKind::Bytea, -1, "bytea"};
    default: return {TypeKind::Text, -1, "text"};
  }
}

}  // namespace

struct Query::Handles {
  std::string password;
  Handle environment{SQL_HANDLE_ENV, SQL_NULL_HANDLE};
  std::optional<Handle> connection;
  std::optional<Handle> statement;

  SQLHANDLE query() const { return statement.value().get(); }
  void check(SQLRETURN status) const { statement.value().check(status, password); }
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
  statement.emplace(SQL_HANDLE_STMT, opened.get());
  text = sql;
  handles_->check(SQLPrepare(handles_->query(), chars(text), SQL_NTS));
}

Query::~Query() = default;

std::vector<Column> Query::describe() {
  SQLSMALLINT count = 0;
  handles_->check(SQLNumResultCols(handles_->query(), &count));
  std::vector<Column> columns;
  for (SQLSMALLINT number = 1; number <= count; ++number) {
    std::array<SQLCHAR, 256> name{};
    SQLSMALLINT type = 0;
    SQLULEN size = 0;
    SQLSMALLINT scale = 0;
    handles_->check(SQLDescribeCol(handles_->query(), number, name.data(), name.size(), nullptr,
                                   &type, &size, &scale, nullptr));
    columns.push_back({reinterpret_cast<const char*>(name.data()), type_of(type, size, scale)});
  }
  return columns;
}

void Query::execute() {
  handles_->check(SQLExecute(handles_->query()));
  columns_ = describe();
}

bool Query::fetch() {
  SQLRETURN status = SQLFetch(handles_->query());
  // A further query's rows follow those of the first.
  while (status == SQL_NO_DATA && SQL_SUCCEEDED(status = SQLMoreResults(handles_->query()))) {
    const size_t count = std::exchange(columns_, describe()).size();
    if (columns_.size() != count) {
      throw Failure("the queries of a SelectStmt need the same columns");
    }
    status = SQLFetch(handles_->query());
  }
  if (status != SQL_NO_DATA) handles_->check(status);
  return status != SQL_NO_DATA;
}

// As text, since a driver that converts may round, or turn what it cannot convert into NULL.
bool Query::read(size_t column, Buffer& value) {
  const bool is_binary = columns_.at(column).type.kind == TypeKind::Bytea;
  static thread_local std::array<char, 65536> piece;
  const auto room = static_cast<SQLLEN>(piece.size() - (is_binary ? 0 : 1));
  value.truncate(0);
  if (is_binary) value.append("\\x");
  for (bool has_more = true; has_more;) {
    SQLLEN left = 0;
    const SQLRETURN status =
        SQLGetData(handles_->query(), static_cast<SQLUSMALLINT>(column + 1),
                   is_binary ? SQL_C_BINARY : SQL_C_CHAR, piece.data(), piece.size(), &left);
    if (status == SQL_NO_DATA) break;
    handles_->check(status);
    if (left == SQL_NULL_DATA) return false;
    has_more = left == SQL_NO_TOTAL || left > room;
    const std::string_view bytes(piece.data(), has_more ? room : left);
    is_binary ? value.append_hex(bytes) : value.append(bytes);
  }
  return true;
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
