#include "common/odbc/driver.h"

#include <fmt/core.h>
#include <sqlext.h>

namespace convoy::odbc {

ValueType Driver::type_of(const Description& column) const {
  const auto size = static_cast<int64_t>(column.size);
  const int64_t scale = column.scale;
  switch (column.sql_type) {
    case SQL_BIT:
    case SQL_TINYINT:
    case SQL_SMALLINT: return {TypeKind::Int2, -1, "smallint", true};
    case SQL_INTEGER: return {TypeKind::Int4, -1, "integer", true};
    case SQL_BIGINT: return {TypeKind::Int8, -1, "bigint", true};
    case SQL_REAL: return {TypeKind::Float4, -1, "real", true};
    case SQL_FLOAT:
    case SQL_DOUBLE: return {TypeKind::Float8, -1, "double precision", true};
    case SQL_DECIMAL:
    case SQL_NUMERIC:
      if (size <= 0 || size > 38 || scale < 0 || scale > size) {
        return {TypeKind::Numeric, -1, "numeric", true};
      }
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

const Driver& driver_for(std::string_view database) {
  static const Driver standard;
  return database == "PostgreSQL" ? postgres_driver()
         : database == "SQLite"   ? sqlite_driver()
                                  : standard;
}

}  // namespace convoy::odbc
