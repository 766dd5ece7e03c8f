#include <fmt/core.h>

#include "common/convert/spelling.h"
#include "coordinator/frontends/one_line/load/load.h"
#include "coordinator/sniff/dialect.h"

namespace convoy::one_line {
namespace {

class Words {
 public:
  void add(bool is_needed, const std::string& option, const std::string& value = {}) {
    if (!is_needed) return;
    words_.push_back(option);
    if (!value.empty()) words_.push_back(value);
  }
  std::vector<std::string> take() { return std::move(words_); }

 private:
  std::vector<std::string> words_;
};

void add_delimited(const sniff::Layout& layout, const sniff::Declared& declared, Words& words) {
  const auto& reader = layout.reader;
  const auto& dialect = reader.dialect;
  const size_t header_rows = layout.header.size();
  words.add(dialect.has_backslash_escapes, "--format", "text");
  words.add(true, "--delimiter", sniff::delimiter_name(dialect));
  words.add(true, "--header",
            header_rows == 0   ? "no"
            : header_rows == 1 ? "yes"
                               : std::to_string(header_rows));
  // The rejects may all be too wide, and must not pass for rows with names.
  words.add(
      header_rows > 0 && (reader.header.has_row_names || layout.width != layout.header[0].width() ||
                          reader.trailing_delimiters > 0),
      "--row-names", reader.header.has_row_names ? "yes" : "no");
  words.add(
      dialect.quoting == Quoting::No || dialect.open_quote != "\"" || dialect.has_backslash_escapes,
      "--quote", dialect.quoting == Quoting::No ? "none" : dialect.open_quote);
  words.add(!dialect.quote_escape.empty(), "--escape", dialect.quote_escape);
  words.add(true, "--trim", dialect.trim_leading ? "yes" : "no");
  for (const auto& text : reader.tidying.null_texts) words.add(true, "--null", text);
  words.add(declared.has_no_null_text, "--null", "empty");
  words.add(reader.tidying.quotes_mark_text, "--typed-cells");
  words.add(declared.pads_rows, "--pad-rows");
  words.add(reader.trailing_delimiters == unlimited, "--drop-surplus");
}

void add_notation(const catalog::Column& column, const Notation& notation,
                  const sniff::Evidence& seen, Words& words) {
  const auto spelling = notation.spelling;
  const auto for_column = [&](std::string_view value) {
    return fmt::format("{}={}", column.name, value);
  };
  const bool is_numeric =
      spells_numbers(spelling) ||
      (is_number(column.type.kind) && seen.marks().open(sniff::by_point, sniff::by_comma) > 0);
  words.add(is_numeric, "--decimal-mark",
            for_column(spelling == Spelling::DecimalComma ? "," : "."));
  words.add(notation.unit == "%", "--percent",
            for_column(notation.is_hundredths ? "fraction" : "number"));
  words.add(!is_numeric && spelling != Spelling::Plain && spelling != Spelling::JsonArray,
            "--date-format", for_column(name_of(spelling)));
  words.add(notation.last_year != posix_last_year, "--last-year",
            for_column(std::to_string(notation.last_year)));
}

}  // namespace

std::vector<std::string> reading_options(const LoadPlan& plan, const Feed& feed,
                                         const LoadRequest& request) {
  const auto& layout = feed.group.layout;
  Words words;
  words.add(!plan.charset.empty(), "--encoding", plan.charset);
  if (layout.has_named_fields()) {
    // Typed rows, and the objects of a document, come back one on each line.
    words.add(true, "--format", "jsonl");
    words.add(layout.reader.json.flattens, "--flatten");
    words.add(!layout.reader.json.object_field.empty(), "--json-column",
              layout.reader.json.object_field);
  } else {
    add_delimited(layout, request.declared, words);
  }
  for (const auto& [field, column] : request.renames) {
    words.add(true, "--rename", fmt::format("{}={}", field, column));
  }
  for (const auto& field : request.ignored_fields) words.add(true, "--ignore", field);
  for (size_t i = 0; i < feed.columns.size(); ++i) {
    if (const auto column = feed.columns[i]) {
      add_notation(plan.columns[*column], feed.notations[i], feed.group.findings.fields[i], words);
    }
  }
  return words.take();
}

}  // namespace convoy::one_line
