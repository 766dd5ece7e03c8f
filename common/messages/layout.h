#pragma once

// How records are laid out in the files that a step reads and writes. Members correspond by
// position to the fields of proto/layout.capnp.

#include <cstdint>
#include <limits>
#include <string>
#include <vector>

#include "common/messages/value_type.h"

namespace convoy {

constexpr uint64_t unlimited = std::numeric_limits<uint64_t>::max();

enum class Quoting : uint16_t { No, Yes, Optional };

// The marks of a delimited file, in UTF-8. An empty escape means that there is none.
struct Dialect {
  std::string delimiter = "|";
  std::string delimiter_escape;
  Quoting quoting = Quoting::No;
  std::string open_quote = "\"";
  std::string close_quote = "\"";
  std::string quote_escape;
  bool trim_leading = false;
  bool trim_trailing = false;
  std::string trim_character = " ";
};

enum class Tolerance : uint16_t { Refuse, AcceptAndLog, Accept };

enum class RecordFormat : uint16_t {
  Delimited,
  Text,
  Binary,
  Binary4,
  Formatted,
  Formatted4,
  Unformatted,
  CopyText  // PostgreSQL's own, in which the rows of a query arrive.
};

struct SchemaField {
  std::string name;
  uint64_t max_characters = unlimited;
  // Text, unless the source knows the field's values to be of another type. They are then in
  // PostgreSQL's plain form for that type, and no FORMAT applies to them.
  ValueType type{TypeKind::Text, -1, "text"};
};

struct ReaderPlan {
  Dialect dialect;
  std::vector<SchemaField> fields;
  std::string charset;  // iconv's name; empty for UTF-8.
  Tolerance excess_fields = Tolerance::Refuse;
  Tolerance missing_fields = Tolerance::Refuse;
  Tolerance long_fields = Tolerance::Refuse;
  bool empty_is_null = true;
  bool has_error_file = false;
  bool explain_errors = false;
  uint64_t max_record_bytes = uint64_t{64} << 20;
  uint64_t split_bytes = uint64_t{4} << 20;
  RecordFormat format = RecordFormat::Delimited;
};

struct WriterPlan {
  RecordFormat format = RecordFormat::Delimited;
  std::vector<SchemaField> fields;
  std::string path;     // Of the output, before any instance or part number.
  std::string staging;  // The step's own folder, where the files grow until they are published.
};

// A finished file, on disk but not yet under its name. Stored in a job's state.
struct Output {
  std::string staged_path;
  std::string path;
  bool appends = false;
  uint64_t starting_length = 0;  // Of the file that it is appended to.
};

}  // namespace convoy
