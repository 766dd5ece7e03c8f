#pragma once

// What it takes to get whole values from each ODBC driver. Some change a value on its way to
// Convoy, whatever C type is asked for, so their database is made to print it.

#include <string>
#include <string_view>
#include <vector>

#include "common/buffer.h"
#include "common/messages/value_type.h"

namespace convoy::odbc {

// A column as the driver describes it.
struct Description {
  std::string name;
  int16_t sql_type = 0;
  std::string type_name;  // The database's own.
  uint64_t size = 0;
  int16_t scale = 0;
  bool is_unsigned = true;
};

// A driver that keeps to the standard, and the base of those that do not.
class Driver {
 public:
  virtual ~Driver() = default;

  // The statements of a SelectStmt, as far as they are run one by one.
  virtual std::vector<std::string> split(const std::string& sql) const { return {sql}; }
  virtual ValueType type_of(const Description& column) const;

  // Others are not asked for a statement's columns before it has run, which not all can tell.
  virtual bool may_change_values() const { return false; }
  // Whether values of this column must come through `rewrite`.
  virtual bool changes(const Description& /*column*/) const { return false; }
  // A query with the same rows, in which every column that the driver would change is text.
  virtual std::string rewrite(const std::string& statement,
                              const std::vector<Description>& /*columns*/) const {
    return statement;
  }
  // Turns the text of such a column into the value as PostgreSQL would print it.
  virtual void restore(const ValueType& /*type*/, Buffer& /*value*/) const {}
};

// By SQL_DBMS_NAME.
const Driver& driver_for(std::string_view database);
const Driver& postgres_driver();
const Driver& sqlite_driver();

}  // namespace convoy::odbc
