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

struct Setting {
  std::string name;
  std::string value;

  bool operator==(const Setting&) const = default;
};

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
  bool quotes_span_lines = true;
  bool has_backslash_escapes = false;  // As COPY's text format and MySQL have them.
  bool merges_delimiters = false;      // A run of them parts two fields, as in aligned columns.
};

enum class Tolerance : uint16_t { Refuse, AcceptAndLog, Accept };

// Each has an entry in common/formats/record_format.cpp.
enum class RecordFormat : uint16_t {
  Delimited,
  Text,
  Binary,
  Binary4,
  Formatted,
  Formatted4,
  Unformatted,
  CopyText,  // PostgreSQL's own, in which the rows of a query arrive unless they are CopyBinary.
  JsonLines,
  Typed,  // As common/batch/typed_row.h has them. Only a FileFormat reads or writes these.
  CopyBinary,
  OdbcRows  // Typed too, but with no file behind them.
};

enum class FieldKind : uint16_t {
  VarChar,
  Char,
  Clob,
  ClobByName,
  VarByte,
  Byte,
  Blob,
  BlobByName,
  Integer,
  Decimal,
  Number,
  Float,
  IntDate,
  AnsiDate,
  Time,
  Timestamp,
  Interval,
  PeriodDate,
  PeriodTime,
  PeriodTimestamp
};

enum class IntervalUnit : uint16_t { Year, Month, Day, Hour, Minute, Second };

// How a field is stored in the fixed layouts: every format but Delimited and CopyText.
struct FieldLayout {
  FieldKind kind = FieldKind::VarChar;
  std::string name = "VARCHAR";  // As a schema declares it.
  uint64_t bytes = unlimited;    // If a count comes before the data, the highest count.
  // Digits of a number or of an interval's first part. Characters of a generated VARCHAR, if known.
  int32_t precision = 0;
  int32_t scale = 0;  // Digits after the point. Negative for a NUMBER that keeps them all.
  bool has_zone = false;
  IntervalUnit first_unit = IntervalUnit::Year;
  IntervalUnit last_unit = IntervalUnit::Year;
};

enum class Metadata : uint16_t { None, FileName, JobId };

struct SchemaField {
  std::string name;
  uint64_t max_characters = unlimited;
  // Text, unless the source knows the field's values to be of another type. They are then in
  // PostgreSQL's plain form for that type, and no FORMAT applies to them.
  ValueType type{TypeKind::Text, -1, "text"};
  FieldLayout layout;
  Metadata metadata = Metadata::None;  // A reader fills such a field without reading anything.
  // Of a VARDATE. A reader yields `format_out` if `type` is text; a writer always writes it.
  std::string format_in;
  std::string format_out;
  std::string extension;  // Of the files of a LOB by name.
};

// How a field's values are written, where that is not as PostgreSQL writes them.
enum class Spelling : uint16_t {
  Plain,
  DecimalPoint,
  DecimalComma,
  YearFirst,
  DayFirst,
  MonthFirst,
  ShortYearFirst,  // These three also take a year of two digits.
  ShortDayFirst,
  ShortMonthFirst,
  Serial,  // A spreadsheet's count of days.
  JsonArray,
  JsonPresence,  // The field only tells whether its key is there.
  EpochSeconds,
  EpochMilliseconds,
  CompactTime  // YYYYMMDDHHMISS.
};

// POSIX puts the years of two digits between 1969 and this one.
constexpr int32_t posix_last_year = 2068;

// All that it takes to read a field's values.
struct Notation {
  Spelling spelling = Spelling::Plain;
  std::string unit;                     // A currency sign or %, which a number may have.
  bool is_hundredths = false;           // 12% is 0.12.
  int32_t last_year = posix_last_year;  // Years of two digits lie in the hundred that end here.
  bool is_unproved = false;  // A value that the opposite order or mark would read otherwise is bad.
};

struct FieldSpelling {
  std::string field;
  Notation notation;
};

// What a file that people have saved may need, and one that a program wrote does not.
struct Tidying {
  std::vector<FieldSpelling> spellings;
  std::vector<std::string> null_texts;
  bool skips_blank_rows = false;
  std::vector<std::string> skipped_records;  // These two by their whole text.
  std::vector<std::string> rejected_records;
  bool rejects_malformed = false;  // So that they go to the target's error table.
  bool skips_headers = false;      // Records that have the header's names for their values.
  std::string totals_label;        // A record whose first value is this one is rejected.
  bool skips_comments = false;     // Records that start with # and a blank.
  // A value with no quotes is from a typed cell, and so no spelling of numbers applies to it.
  bool quotes_mark_text = false;
};

// How the fields of each delimited file are found by name. Its header is the last rows that are
// skipped.
struct HeaderPlan {
  std::vector<std::string> names;  // One for each field. None if the fields go by position.
  uint64_t rows = 1;
  bool has_row_names = false;  // The header lacks a name for the first field.
};

struct JsonPlan {
  // Where the objects are in a document: keys with dots between them, or just a dot. Empty for JSON
  // Lines.
  std::string path;
  bool flattens = false;     // The members of an inner object count as outer.inner.
  std::string object_field;  // It takes the whole object.
  // An object that has an unknown key and lacks a known one is malformed.
  bool checks_keys = false;
};

// Holds secrets: never print or store it.
struct S3Access {
  std::string endpoint;  // Empty for Amazon's.
  std::string region;
  std::string key_id;  // Empty for anonymous access.
  std::string secret;
  std::string token;
  std::string authorities;  // A file of certificates.
  std::string proxy;
  std::string no_proxy;
  uint32_t connections = 4;
  bool is_in_parts = false;  // As Teradata's module keeps a stream.
};

// An access module. Its init string may hold secrets.
struct Module {
  std::string library;  // Empty if there is none.
  std::string init;
};

// What it takes to reach bytes that are not in files.
struct StoreOptions {
  Module module;
  S3Access s3;
  std::vector<Setting> settings;  // Of the other stores. They may hold secrets.
  bool is_remote = false;         // Some store other than this machine's files is in use.
};

// A file that is decoded to records, or encoded from them, as Parquet is.
struct FileFormatPlan {
  std::string name;  // In the table of common/formats/file_format.h. Empty for any other file.
  std::vector<Setting> options;  // By the names of their attributes.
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
  bool has_indicators = false;
  std::string job_id;
  // When a pipe runs dry, the records at hand make a split once there are `pack_records` of them
  // or the first has waited this long. 0 waits for a full split.
  uint64_t latency_ms = 0;
  uint64_t pack_records = 0;
  Tidying tidying;
  JsonPlan json;
  StoreOptions store;
  uint64_t most_records = unlimited;  // Of each file, after those that are skipped.
  HeaderPlan header;
  std::vector<std::string> ignored_names;  // A header or an object may have these, or lack them.
  // So many delimiters follow the last field of each record. `unlimited` takes any number.
  uint64_t trailing_delimiters = 0;
  FileFormatPlan file;
  // Where fields go by name: what the file calls each, if that is not its own name.
  std::vector<std::string> keys;
  std::vector<TypeKind> binary_types;  // Of the columns of CopyBinary.
};

// Where LOBs by name go.
struct LobFiles {
  std::string folder;
  std::string base_name;
  std::string extension;
  bool adds_mark = false;  // A byte order mark starts each file of text.
};

struct WriterPlan {
  RecordFormat format = RecordFormat::Delimited;
  std::vector<SchemaField> fields;
  std::string path;     // Of the output, before any instance or part number.
  std::string staging;  // The step's own folder, where the files grow until they are published.
  Dialect dialect;
  std::string charset;  // iconv's name; empty for UTF-8.
  bool has_indicators = false;
  bool appends = false;
  uint32_t instances = 1;
  bool round_robin = false;
  uint64_t max_file_bytes = unlimited;  // Before packing.
  LobFiles lobs;
  bool has_header = false;
  bool is_for_spreadsheet = false;  // It has a byte order mark, and no text that is a formula.
  FileFormatPlan file;
};

enum class Publication : uint16_t { Waiting, Begun, Done };

// A finished file, on disk but not yet under its name. Stored in a job's state.
struct Output {
  std::string staged_path;
  std::string path;
  bool appends = false;
  uint64_t starting_length = 0;  // Of the file that it is appended to, once that has begun.
  int64_t modified_ns = 0;       // By which it is known again after a rename.
  Publication publication = Publication::Waiting;
  std::string upload;  // To object storage, while it is under way.
};

}  // namespace convoy
