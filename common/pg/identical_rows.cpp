#include "common/pg/identical_rows.h"

#include <fmt/core.h>

#include "common/pg/quote.h"

namespace convoy::pg {

std::string comparable(const std::string& sql, Equality equality) {
  return equality == Equality::Exact ? sql : "(" + index_element(sql, equality) + ")";
}

std::string index_element(const std::string& column, Equality equality) {
  switch (equality) {
    case Equality::IgnoresCase: return fmt::format("upper(rtrim({})) COLLATE \"C\"", column);
    case Equality::IgnoresBlanks: return fmt::format("rtrim({}) COLLATE \"C\"", column);
    default: return column;
  }
}

void RowValue::add(const std::string& sql, const ValueType& type) {
  // Types such as json have no equality, and others (box, citext) one that is looser than identity.
  if (type.kind == TypeKind::Other) {
    values_.push_back(fmt::format("({})::text COLLATE \"C\"", sql));
  } else if (type.equality != Equality::Exact) {
    // Upper case depends on the collation, which a stored value has and a staged one lacks.
    values_.push_back(comparable(fmt::format("({}) COLLATE \"default\"", sql), type.equality));
  } else {
    values_.push_back(type.kind == TypeKind::Text ? fmt::format("({}) COLLATE \"C\"", sql) : sql);
  }
}

std::string RowValue::list() const { return join(values_); }

std::string RowValue::distinct_on() const {
  return values_.size() < 800 ? list() : fmt::format("ROW({})", list());
}

std::string RowValue::hash() const {
  return fmt::format("hash_record_extended(ROW({}), 0)", list());
}

std::string RowValue::identical_to(const RowValue& other) const {
  return fmt::format("{} = {} AND ROW({}) IS NOT DISTINCT FROM ROW({})", hash(), other.hash(),
                     list(), other.list());
}

std::string in_target(const Insertion& target, RowValue values) {
  RowValue stored;
  for (const auto* columns : {&target.columns, &target.defaulted}) {
    for (const auto& column : *columns) {
      stored.add("stored." + quote_name(column.name), column.type);
    }
  }
  for (const auto& column : target.defaulted) {
    values.add(fmt::format("CAST({} AS {})", column.sql, column.type.name), column.type);
  }
  return fmt::format("EXISTS (SELECT FROM {} AS stored WHERE {})", target.table,
                     stored.identical_to(values));
}

}  // namespace convoy::pg
