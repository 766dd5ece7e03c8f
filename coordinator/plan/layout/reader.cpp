#include "coordinator/plan/layout/reader.h"

#include <fmt/core.h>

#include "common/charset.h"
#include "common/convert/spelling.h"
#include "common/formats/field_layout.h"
#include "common/formats/file_format.h"
#include "common/formats/names.h"
#include "common/hash.h"
#include "common/text.h"
#include "coordinator/plan/layout/schema.h"

namespace convoy::plan {
namespace {

constexpr uint64_t highest_record_limit = uint64_t{256} << 20;
constexpr int64_t most_trailing_delimiters = 20'000;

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
  return Charset(ordered_charset(charset)).decode(bytes);
}

bool overlap(const std::string& a, const std::string& b) {
  return !a.empty() && !b.empty() &&
         (a.find(b) != std::string::npos || b.find(a) != std::string::npos);
}

std::vector<std::string> texts_of(const Attributes& attributes, std::string_view name) {
  std::vector<std::string> texts;
  for (const auto& item : attributes.items(name)) texts.push_back(item.value);
  return texts;
}

Tidying compile_tidying(const Attributes& attributes, RecordFormat format) {
  Tidying tidying{
      .null_texts = texts_of(attributes, "NullText"),
      .skips_blank_rows = attributes.is_on("SkipBlankRows") && format == RecordFormat::Delimited,
      .skipped_records = texts_of(attributes, "SkipRecords"),
      .rejected_records = texts_of(attributes, "RejectRecords"),
      .rejects_malformed = attributes.is_on("RejectMalformed"),
      .skips_headers = attributes.is_on("SkipRepeatedHeaders"),
      .totals_label = attributes.text("TotalsLabel"),
      .skips_comments = attributes.is_on("SkipComments"),
      .quotes_mark_text =
          format == RecordFormat::Delimited &&
          (attributes.is_on("TypedCells") || attributes.choice("Format") != "Delimited")};
  std::erase(tidying.null_texts, "");
  if (!tidying.null_texts.empty() && format != RecordFormat::Delimited) {
    throw attributes.error("NullText", "is only for delimited files");
  }
  for (const auto& item : attributes.items("Spellings")) {
    const std::string_view text = item.value;
    const size_t equals = text.rfind('=');
    const auto spelling = notation_named(trim(text.substr(equals + 1)));
    if (equals == std::string_view::npos || !spelling) {
      throw script::error_at(
          item.location(), "a spelling is written as field=NAME",
          "the names are " + join({spelling_names.begin(), spelling_names.end()}, "  "));
    }
    tidying.spellings.push_back({std::string(trim(text.substr(0, equals))), *spelling});
  }
  return tidying;
}

HeaderPlan compile_header(const Attributes& attributes, RecordFormat format) {
  HeaderPlan header{.rows = attributes.count("HeaderRows").value_or(0),
                    .has_row_names = attributes.is_on("RowNames")};
  for (const auto& item : attributes.items("HeaderNames")) {
    header.names.emplace_back(trim(item.value));
  }
  if (!header.names.empty() && format != RecordFormat::Delimited) {
    throw attributes.error("HeaderNames", "is only for delimited files");
  }
  if (header.rows < 1 || header.rows > most_header_rows) {
    throw attributes.error("HeaderRows", fmt::format("must be from 1 to {}", most_header_rows));
  }
  for (const char* name : {"HeaderRows", "RowNames", "SkipRepeatedHeaders"}) {
    if (attributes.has(name) && header.names.empty()) {
      throw attributes.error(name, "needs HeaderNames");
    }
  }
  return header;
}

JsonPlan compile_json(const Attributes& attributes) {
  const bool is_document = attributes.choice("Format") == "JSON";
  if (attributes.has("JSONPath") && !is_document) {
    throw attributes.error("JSONPath", "needs Format = 'JSON'");
  }
  return {.path = is_document ? attributes.text("JSONPath") : "",
          .flattens = attributes.is_on("JSONFlatten"),
          .object_field = attributes.text("JSONObjectField"),
          .checks_keys = attributes.is_on("JSONCheckKeys")};
}

uint64_t trailing_delimiters_of(const Attributes& attributes) {
  const auto text = attributes.text("TrailingDelimiters");
  if (same_word(text, "Any")) return unlimited;
  const auto count = parse_integer(text).value_or(-1);
  if (count < 0 || count > most_trailing_delimiters) {
    throw attributes.error("TrailingDelimiters",
                           fmt::format("must be from 0 to {}, or 'Any'", most_trailing_delimiters));
  }
  return count;
}

// Empty unless the reader has one of these, so that the fingerprints of other jobs stay the same.
std::string describe_tidying(const ReaderPlan& plan) {
  const auto& tidying = plan.tidying;
  auto text = join(tidying.null_texts, "\n") + join(tidying.skipped_records, "\n") +
              join(plan.keys, "\n") + (tidying.skips_blank_rows ? " blank" : "") +
              (tidying.skips_comments ? " comments" : "") +
              (plan.dialect.quotes_span_lines ? "" : " lines") +
              (plan.format == RecordFormat::JsonLines ? " json" : "");
  for (const auto& [field, notation] : tidying.spellings) {
    text += fmt::format("\n{}={}", lower(field), name_of(notation));
  }
  const auto& json = plan.json;
  text += (tidying.skips_headers ? " headers" : "") + json.path + json.object_field +
          (json.flattens ? " flat" : "") + (plan.dialect.has_backslash_escapes ? " escapes" : "") +
          (plan.dialect.merges_delimiters ? " merged" : "") +
          (plan.header.has_row_names ? " row names" : "");
  text += plan.file.name + (tidying.quotes_mark_text ? " cells" : "");
  for (const auto& [name, value] : plan.file.options) text += fmt::format("\n{}={}", name, value);
  // The schema's own fingerprint covers the names that are those of their fields.
  const auto fields = stored_fields(plan.fields);
  for (size_t i = 0; i < std::min(fields.size(), plan.header.names.size()); ++i) {
    const auto& name = plan.header.names[i];
    if (!name.empty() && std::ranges::count(plan.ignored_names, name) == 0 &&
        !key_of(name).starts_with(key_of(fields[i].name))) {
      text += fmt::format("\n{}:{}", i, name);
    }
  }
  return text;
}

}  // namespace

Dialect compile_dialect(const Operator& file_operator, const std::string& charset) {
  const auto& attributes = file_operator.attributes;
  const bool reads = file_operator.type == OperatorType::FileReader;
  const auto quoting = attributes.choice("QuotedData");
  const auto trimming = reads ? attributes.choice("TrimColumns") : "None";
  Dialect dialect{.delimiter = delimiter_of(attributes, charset),
                  .delimiter_escape = attributes.text("EscapeTextDelimiter"),
                  .open_quote = attributes.text("OpenQuoteMark"),
                  .close_quote = attributes.text(
                      attributes.has("CloseQuoteMark") ? "CloseQuoteMark" : "OpenQuoteMark"),
                  .quote_escape = attributes.text("EscapeQuoteDelimiter"),
                  .trim_leading = trimming == "Leading" || trimming == "Both",
                  .trim_trailing = trimming == "Trailing" || trimming == "Both",
                  .trim_character = reads ? attributes.text("TrimChar") : " ",
                  .quotes_span_lines = !reads || attributes.is_on("QuotesSpanLines"),
                  .has_backslash_escapes = reads && attributes.is_on("BackslashEscapes"),
                  .merges_delimiters = reads && attributes.is_on("MergeDelimiters")};
  if (dialect.has_backslash_escapes &&
      (dialect.delimiter + dialect.delimiter_escape + dialect.quote_escape).find('\\') !=
          std::string::npos) {
    throw attributes.error("BackslashEscapes", "leaves the backslash no other use");
  }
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

RecordFormat compile_format(const Operator& file_operator) {
  const auto& attributes = file_operator.attributes;
  if (!attributes.has("Format")) throw file_operator.lacks("Format");
  // A JSON document reaches its reader as JSON Lines.
  const auto name = attributes.choice("Format");
  if (const auto* file_format = file_format_named(name)) {
    return file_operator.type == OperatorType::FileReader ? file_format->records
                                                          : RecordFormat::Typed;
  }
  auto format = name == "JSON" ? RecordFormat::JsonLines : RecordFormat::Delimited;
  while (name != "JSON" && name_of(format) != name) {
    format = static_cast<RecordFormat>(static_cast<int>(format) + 1);
  }
  if (name == "JSON" && file_operator.type != OperatorType::FileReader) {
    throw attributes.error("Format", "JSON is only for reading", "JSONLines can be written");
  }
  return format;
}

FileFormatPlan compile_file_format(const Operator& file_operator) {
  const auto& attributes = file_operator.attributes;
  const auto* format = file_format_named(attributes.choice("Format"));
  if (format == nullptr) return {};
  FileFormatPlan plan{std::string(format->name)};
  for (const auto& option : format->options) {
    if (file_operator.type != OperatorType::FileReader || !attributes.has(option.attribute)) {
      continue;
    }
    plan.options.push_back({option.attribute, attributes.text(option.attribute)});
  }
  return plan;
}

ReaderPlan compile_reader(const Operator& reader, const std::string& charset) {
  const auto& attributes = reader.attributes;
  const auto format = compile_format(reader);
  const uint64_t record_limit = attributes.count("MaxRecordSize").value_or(0);
  if (record_limit < 1 || record_limit > highest_record_limit) {
    throw attributes.error("MaxRecordSize",
                           fmt::format("must be from 1 to {}", highest_record_limit));
  }
  auto file = compile_file_format(reader);
  const bool is_decoded = !file.name.empty();
  return {.dialect = is_decoded                ? decoded_dialect()
                     : is_fixed_layout(format) ? Dialect()
                                               : compile_dialect(reader, charset),
          .charset = is_decoded ? "" : charset,
          .excess_fields = tolerance(attributes, "AcceptExcessColumns"),
          .missing_fields = tolerance(attributes, "AcceptMissingColumns"),
          .long_fields = tolerance(attributes, "TruncateColumnData"),
          .empty_is_null = attributes.is_on("NullColumns"),
          .has_error_file = attributes.has("RecordErrorFileName"),
          .explain_errors = attributes.choice("RecordErrorVerbosity") != "Off",
          .max_record_bytes = record_limit,
          .format = format,
          .has_indicators = is_fixed_layout(format) && attributes.is_on("IndicatorMode"),
          .tidying = compile_tidying(attributes, format),
          .json = compile_json(attributes),
          .header = compile_header(attributes, format),
          .ignored_names = texts_of(attributes, "IgnoreNames"),
          .trailing_delimiters = trailing_delimiters_of(attributes),
          .file = std::move(file),
          .keys = texts_of(attributes, format == RecordFormat::Typed ? "ColumnNames" : "JSONKeys")};
}

void check_fields(const ReaderPlan& plan) {
  if (plan.format == RecordFormat::CopyText) return;
  const auto stored = stored_fields(plan.fields);
  if (stored.empty()) throw usage_failure("the schema has no column that is read from the file");
  for (const auto& [attribute, count] :
       {std::pair{plan.format == RecordFormat::Typed ? "ColumnNames" : "JSONKeys",
                  plan.keys.size()},
        {"HeaderNames", plan.header.names.size()}}) {
    if (count == 0 || count == stored.size()) continue;
    throw usage_failure(fmt::format("{} has {} names, and the schema has {} columns", attribute,
                                    count, stored.size()));
  }
  if (const auto& name = plan.json.object_field; !name.empty() && !find_field(stored, name)) {
    throw usage_failure("JSONObjectField names " + name + ", which the schema lacks");
  }
  for (const auto& spelt : plan.tidying.spellings) {
    if (!find_field(plan.fields, spelt.field)) {
      throw usage_failure("Spellings names " + spelt.field + ", which the schema lacks");
    }
  }
  for (const auto& field : stored) {
    if (auto misfit = find_misfit(field, plan.format)) {
      throw usage_failure(misfit->what(), misfit->hint);
    }
  }
}

// The size of a field counts only where it tells where the next one starts.
std::vector<Fingerprint> fingerprints_of(const ReaderPlan& plan) {
  const bool is_fixed = is_fixed_layout(plan.format);
  std::string layouts;
  for (const auto& field : plan.fields) {
    const auto& layout = field.layout;
    if (!is_fixed && !is_by_name(layout.kind) && field.format_in.empty() &&
        field.metadata == Metadata::None) {
      continue;
    }
    const bool is_counted = count_bytes(layout.kind) > 0;
    layouts += fmt::format(
        "{} {} {} {} {} {} {} {} {}\n{}\n", lower(field.name), static_cast<int>(layout.kind),
        is_fixed && !is_counted ? layout.bytes : 0, layout.scale, layout.has_zone,
        static_cast<int>(layout.first_unit), static_cast<int>(layout.last_unit),
        static_cast<int>(field.metadata), field.format_in, field.format_out);
  }
  std::vector<Fingerprint> parts;
  if (is_fixed) {
    parts.push_back({"Format or IndicatorMode",
                     hash_bytes(fmt::format("{} {}", name_of(plan.format), plan.has_indicators))});
  }
  if (!layouts.empty()) parts.push_back({"the type of a column", hash_bytes(layouts)});
  if (const auto tidying = describe_tidying(plan); !tidying.empty()) {
    parts.push_back({"how the file is read", hash_bytes(tidying)});
  }
  return parts;
}

}  // namespace convoy::plan
