// SQLite's driver reads every value as text, which gives a REAL 15 digits and ends at a NUL. Any
// column may hold any kind of value, so each value comes with a letter that says how it is written.
#include <fmt/core.h>

#include <charconv>

#include "common/failure.h"
#include "common/hex.h"
#include "common/odbc/driver.h"
#include "common/text.h"

namespace convoy::odbc {
namespace {

// r is a REAL, b a BLOB in hexadecimal, h text in hexadecimal, and t other text or an integer.
// quote() would be shorter, but its digits do not always read back as the same number.
constexpr std::string_view tagged_value =
    "CASE WHEN typeof({0}) = 'real' THEN 'r' || printf('%!.20e', {0}) "
    "WHEN typeof({0}) = 'blob' THEN 'b' || hex({0}) "
    "WHEN instr({0}, char(0)) THEN 'h' || hex({0}) ELSE 't' || {0} END";

// The fewest digits that mean the same number, with a point as SQLite prints one.
std::string shortest(std::string_view digits) {
  if (digits.ends_with("Inf")) return digits.starts_with('-') ? "-Infinity" : "Infinity";
  double number = 0;
  if (std::from_chars(digits.begin(), digits.end(), number).ec != std::errc()) {
    throw Failure(fmt::format("SQLite gives {} for a REAL", show_value(digits)));
  }
  const auto text = fmt::format("{}", number);
  return text.find_first_of(".e") == std::string::npos ? text + ".0" : text;
}

class SqliteDriver final : public Driver {
 public:
  ValueType type_of(const Description& column) const override {
    // The driver calls it a double, but it also holds integers of 64 bits.
    if (same_word(column.type_name, "numeric")) return {TypeKind::Numeric, -1, "numeric", true};
    return Driver::type_of(column);
  }

  bool may_change_values() const override { return true; }
  bool changes(const Description& /*column*/) const override { return true; }

  //    SELECT price FROM sales;
  // -> WITH convoy_rows (c1) AS (SELECT price FROM sales)
  //    SELECT CASE ... END FROM (SELECT * FROM convoy_rows LIMIT -1 OFFSET 0)
  // The OFFSET keeps SQLite from merging the queries, and so from computing a value for each WHEN.
  std::string rewrite(const std::string& statement,
                      const std::vector<Description>& columns) const override {
    std::vector<std::string> names;
    std::vector<std::string> values;
    while (names.size() < columns.size()) {
      names.push_back(fmt::format("c{}", names.size() + 1));
      values.push_back(fmt::format(tagged_value, names.back()));
    }
    return fmt::format(
        "WITH convoy_rows ({}) AS ({}\n) SELECT {} FROM (SELECT * FROM convoy_rows LIMIT -1 "
        "OFFSET 0)",
        join(names), statement.substr(0, statement.find_last_not_of("; \t\r\n") + 1), join(values));
  }

  void restore(const ValueType& type, Buffer& value) const override {
    const char tag = value.view().at(0);
    value.drop_front(1);
    const bool is_bytes = tag == 'b' || type.kind == TypeKind::Bytea;
    if (tag == 't' && !is_bytes) return;
    const auto text = tag == 'r'   ? shortest(value.view())
                      : tag == 't' ? std::string(value.view())
                                   : from_hex(value.view());
    value.truncate(0);
    if (is_bytes) value.append("\\x");
    is_bytes ? value.append_hex(text) : value.append(text);
  }
};

}  // namespace

const Driver& sqlite_driver() {
  static const SqliteDriver driver;
  return driver;
}

}  // namespace convoy::odbc
