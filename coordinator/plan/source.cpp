#include "coordinator/plan/source.h"

#include <fmt/core.h>

#include <array>

#include "common/charset.h"
#include "common/hash.h"

namespace convoy::plan {
namespace {

constexpr uint64_t highest_record_limit = uint64_t{256} << 20;

// By the start of Teradata's name. ASCII, its default, is a part of UTF-8.
constexpr auto character_sets = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"UTF8", ""},
    {"ASCII", ""},
    {"UTF16LE", "UTF-16LE"},
    {"UTF16BE", "UTF-16BE"},
    {"UTF16", "UTF-16"},
    {"LATIN1252", "CP1252"},
    {"LATIN1250", "CP1250"},
    {"LATIN1254", "CP1254"},
    {"LATIN1258", "CP1258"},
    {"LATIN1_", "ISO-8859-1"},
    {"LATIN9_", "ISO-8859-15"},
    {"CYRILLIC1251", "CP1251"},
    {"HEBREW1255", "CP1255"},
    {"ARABIC1256", "CP1256"},
    {"THAI874", "CP874"},
    {"KANJISJIS", "CP932"},
    {"KANJI932", "CP932"},
    {"KANJIEUC", "EUC-JP"},
    {"SCHGB2312", "GB2312"},
    {"SCHINESE936", "GBK"},
    {"TCHBIG5", "BIG5"},
    {"TCHINESE950", "CP950"},
    {"HANGULKSC5601", "EUC-KR"},
    {"HANGUL949", "CP949"},
    {"EBCDIC037", "IBM037"},
    {"EBCDIC273", "IBM273"},
    {"EBCDIC277", "IBM277"},
});

Tolerance tolerance(const Attributes& attributes, std::string_view name) {
  const auto choice = attributes.choice(name);
  if (choice == "No") return Tolerance::Refuse;
  return choice == "Yes" ? Tolerance::AcceptAndLog : Tolerance::Accept;
}

std::string delimiter_of(const Attributes& attributes, const std::string& charset) {
  if (!attributes.has("TextDelimiterHex")) {
    const auto text = attributes.text("TextDelimiter");
    return same_word(text, "TAB") || text == "\\t" ? "\t" : text;
  }
  const std::string digits(trim(attributes.text("TextDelimiterHex")));
  std::string bytes;
  for (size_t i = 0; i < digits.size() || bytes.empty(); i += 2) {
    if (hex_value(digits[i]) < 0 || hex_value(digits[i + 1]) < 0) {
      throw attributes.error("TextDelimiterHex",
                             "must be pairs of hexadecimal digits, such as '1F'");
    }
    bytes += static_cast<char>(hex_value(digits[i]) * 16 + hex_value(digits[i + 1]));
  }
  if (charset.empty() || (charset.starts_with("UTF-16") && bytes.size() == 1)) return bytes;
  return Charset(charset == "UTF-16" ? "UTF-16LE" : charset).decode(bytes);
}

bool overlap(const std::string& a, const std::string& b) {
  return !a.empty() && !b.empty() &&
         (a.find(b) != std::string::npos || b.find(a) != std::string::npos);
}

Dialect compile_dialect(const Attributes& attributes, const std::string& charset) {
  const auto quoting = attributes.choice("QuotedData");
  const auto trimming = attributes.choice("TrimColumns");
  Dialect dialect{.delimiter = delimiter_of(attributes, charset),
                  .delimiter_escape = attributes.text("EscapeTextDelimiter"),
                  .open_quote = attributes.text("OpenQuoteMark"),
                  .close_quote = attributes.text(
                      attributes.has("CloseQuoteMark") ? "CloseQuoteMark" : "OpenQuoteMark"),
                  .quote_escape = attributes.text("EscapeQuoteDelimiter"),
                  .trim_leading = trimming == "Leading" || trimming == "Both",
                  .trim_trailing = trimming == "Trailing" || trimming == "Both",
                  .trim_character = attributes.text("TrimChar")};
  if (quoting != "No") dialect.quoting = quoting == "Yes" ? Quoting::Yes : Quoting::Optional;
  if (dialect.quote_escape == dialect.close_quote) dialect.quote_escape.clear();

  const auto* delimiter = attributes.has("TextDelimiterHex") ? "TextDelimiterHex" : "TextDelimiter";
  for (const auto& [name, mark] : {std::pair{delimiter, dialect.delimiter},
                                   {"EscapeTextDelimiter", dialect.delimiter_escape},
                                   {"OpenQuoteMark", dialect.open_quote},
                                   {"CloseQuoteMark", dialect.close_quote},
                                   {"EscapeQuoteDelimiter", dialect.quote_escape},
                                   {"TrimChar", dialect.trim_character}}) {
    if (mark.find_first_of("\r\n") != std::string::npos) {
      throw attributes.error(name, "cannot hold a line end");
    }
  }
  if (count_characters(dialect.trim_character) != 1) {
    throw attributes.error("TrimChar", "must be one character");
  }
  if (dialect.quoting != Quoting::No && (overlap(dialect.delimiter, dialect.open_quote) ||
                                         overlap(dialect.delimiter, dialect.close_quote))) {
    throw attributes.error(attributes.has(delimiter) ? delimiter : "QuotedData",
                           "leaves the delimiter and the quote marks overlapping",
                           "neither may be part of the other");
  }
  if (dialect.quoting != Quoting::No && trimming != "None" &&
      (overlap(dialect.trim_character, dialect.open_quote) ||
       overlap(dialect.trim_character, dialect.close_quote))) {
    throw attributes.error("TrimChar", "cannot be part of a quote mark");
  }
  return dialect;
}

std::vector<SchemaField> compile_fields(const script::Schema& schema) {
  if (schema.kind == script::Schema::Kind::QueryOfOperator) {
    throw script::error_at(schema.text.location(), "FROM SELECT OF OPERATOR is not supported",
                           "write FROM SELECT 'query'");
  }
  std::vector<SchemaField> fields;
  for (const auto& [name, type] : schema.columns) {
    const auto refuse = [&, &at = name](std::string_view what) {
      return script::error_at(at.location(), fmt::format("{} columns are not supported", what));
    };
    if (type.name == "VARDATE") throw refuse("VARDATE");
    if (type.deferred_by_name) throw refuse("DEFERRED BY NAME");
    if (!type.metadata.empty()) throw refuse("METADATA");
    for (const auto& earlier : fields) {
      if (same_word(earlier.name, name.value)) {
        throw script::error_at(name.location(),
                               fmt::format("the schema has two columns named {}", name.value));
      }
    }
    const bool is_text = type.name.find("CHAR") != std::string::npos ||
                         type.name.find("GRAPHIC") != std::string::npos ||
                         is_one_of(type.name, {"CLOB", "JSON"});
    fields.push_back({name.value, is_text && !type.sizes.empty()
                                      ? static_cast<uint64_t>(type.sizes[0])
                                      : unlimited});
  }
  return fields;
}

ReaderPlan compile_reader(const Operator& reader, const std::string& charset) {
  const auto& attributes = reader.attributes;
  if (!attributes.has("Format")) throw reader.lacks("Format");
  if (const auto format = attributes.choice("Format"); format != "Delimited") {
    throw attributes.error("Format", fmt::format("'{}' is not supported", format),
                           "only 'Delimited' is");
  }
  const uint64_t record_limit = attributes.count("MaxRecordSize").value_or(0);
  if (record_limit < 1 || record_limit > highest_record_limit) {
    throw attributes.error("MaxRecordSize",
                           fmt::format("must be from 1 to {}", highest_record_limit));
  }
  return {.dialect = compile_dialect(attributes, charset),
          .charset = charset,
          .excess_fields = tolerance(attributes, "AcceptExcessColumns"),
          .missing_fields = tolerance(attributes, "AcceptMissingColumns"),
          .long_fields = tolerance(attributes, "TruncateColumnData"),
          .empty_is_null = attributes.is_on("NullColumns"),
          .has_error_file = attributes.has("RecordErrorFileName"),
          .explain_errors = attributes.choice("RecordErrorVerbosity") != "Off",
          .max_record_bytes = record_limit};
}

Input compile_input(const Operator& reader) {
  const auto& attributes = reader.attributes;
  if (!attributes.has("FileName")) throw reader.lacks("FileName");
  const auto name = attributes.text("FileName");
  return {.directory = attributes.text("DirectoryPath"),
          .name = name,
          .is_list = attributes.is_on("FileList"),
          .has_wildcards =
              attributes.is_on("EnableScan") && name.find_first_of("*?") != std::string::npos,
          .oldest_first = attributes.choice("VigilSortField") == "Time",
          .skip_rows = attributes.count("SkipRows").value_or(0),
          .skip_in_every_file = attributes.is_on("SkipRowsEveryFile"),
          .error_file = attributes.text("RecordErrorFileName")};
}

}  // namespace

std::string iconv_name(const std::string& character_set) {
  auto name = upper(trim(character_set));
  if (name.starts_with("UTF")) std::erase(name, '-');
  for (const auto& [start, converter] : character_sets) {
    if (name.starts_with(start)) return std::string(converter);
  }
  if (name == "LATIN") return "ISO-8859-1";
  name = upper(trim(character_set));
  // A suffix such as //IGNORE would tell iconv to drop what it cannot convert.
  if (name.empty() || name.find('/') != std::string::npos) throw Failure("unknown character set");
  const Charset checked(name);
  return name;
}

Source compile_source(const script::Query& query, const Operator& reader,
                      const script::Schema& consumer_schema, const std::string& charset) {
  if (query.where) {
    throw script::error_at(query.where->text.location(), "WHERE on a producer is not supported");
  }
  Source source{.speaker = {reader.name, reader.attributes.text("PrivateLogName")},
                .instances = reader.instances,
                .input = compile_input(reader),
                .reader = compile_reader(reader, charset),
                .schema = reader.schema.kind == script::Schema::Kind::Deferred ? consumer_schema
                                                                               : reader.schema};
  source.reader.fields = compile_fields(source.schema);
  for (const auto& [value, name] : query.items) {
    if (value.kind != script::Expression::Kind::Column) {
      throw script::error_at(value.text.location(), "derived columns are not supported",
                             "compute the value in the INSERT");
    }
    source.selected.push_back({name.value_or(value.text), value.text});
  }
  // A consumer with a schema of its own knows the fields by that schema's names.
  const auto& renamed = consumer_schema.columns;
  if (source.selected.empty() && !renamed.empty() &&
      renamed.size() == source.schema.columns.size()) {
    for (size_t i = 0; i < renamed.size(); ++i) {
      source.selected.push_back({renamed[i].name, source.schema.columns[i].name});
    }
  }
  return source;
}

// Sizes and tolerances are left out: they decide only the fate of bad records, so they may be
// mended in the middle of a load.
std::vector<Fingerprint> fingerprints_of(const Source& source) {
  const auto& dialect = source.reader.dialect;
  auto schema = source.schema.text.value;
  for (const auto& field : source.reader.fields) schema += " " + field.name;
  for (const auto& [name, field] : source.selected) schema += " " + name.value + " " + field.value;
  const auto part = [](const char* name, const std::string& text) {
    return Fingerprint{name, hash_bytes(text)};
  };
  return {part("the schema", lower(schema)),
          part("the character set", source.reader.charset),
          part("the delimiter or its escape", dialect.delimiter + '\n' + dialect.delimiter_escape),
          part("QuotedData or a quote mark",
               fmt::format("{}\n{}\n{}\n{}", static_cast<int>(dialect.quoting), dialect.open_quote,
                           dialect.close_quote, dialect.quote_escape)),
          part("TrimColumns, TrimChar or NullColumns",
               fmt::format("{} {} {} {}", dialect.trim_leading, dialect.trim_trailing,
                           dialect.trim_character, source.reader.empty_is_null)),
          part("SkipRows",
               fmt::format("{} {}", source.input.skip_rows, source.input.skip_in_every_file))};
}

}  // namespace convoy::plan
