#pragma once

// The one table of operators' attributes. It drives validation, defaults, template variables,
// spelling hints and docs/attributes.md.

#include <cstdint>
#include <span>
#include <string_view>

namespace convoy::plan {

enum class OperatorType : uint8_t {
  Ddl,
  Load,
  Inserter,
  Update,
  Stream,
  Export,
  Selector,
  Odbc,
  FileReader,
  FileWriter,
  SchemaMapper,
  OsCommand
};

// As the console and the manual name it.
std::string_view name_of(OperatorType type);

struct AttributeSpec {
  enum class Type : uint8_t { Text, Count, Switch, Choice, List };
  enum class Effect : uint8_t {
    Honoured,
    Noted,  // Has no meaning on PostgreSQL.
  };

  bool applies_to(OperatorType type_of_operator) const {
    return (operators >> static_cast<int>(type_of_operator) & 1) != 0;
  }

  std::string_view name;
  unsigned operators;  // A bit for each OperatorType.
  Type type = Type::Text;
  std::string_view fallback;
  std::string_view help;
  Effect effect = Effect::Honoured;
  std::string_view choices;  // Separated by blanks.
  std::string_view old_name;
};

std::span<const AttributeSpec> attribute_table();

}  // namespace convoy::plan
