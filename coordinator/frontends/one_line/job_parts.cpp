#include "coordinator/frontends/one_line/job_parts.h"

#include <fmt/core.h>

namespace convoy::one_line {
namespace {

script::Text text_of(std::string text, const std::string& option) {
  return option.empty() ? script::own_text(std::move(text))
                        : script::given_value(option, std::move(text));
}

}  // namespace

void set_text(script::Reference& user, std::string_view attribute, std::string text,
              const std::string& option) {
  script::set(user, attribute, text_of(std::move(text), option));
}

void set_list(script::Reference& user, std::string_view attribute,
              const std::vector<std::string>& texts, const std::string& option) {
  std::vector<script::Text> items;
  items.reserve(texts.size());
  for (const auto& text : texts) {
    // A list of files may be long, and has no place in any source to remember.
    option.empty() ? void(items.emplace_back().value = text)
                   : items.push_back(text_of(text, option));
  }
  script::set(user, attribute, std::move(items));
}

void set_count(script::Reference& user, std::string_view attribute, uint64_t count,
               const std::string& option) {
  set_text(user, attribute, std::to_string(count), option);
}

void set_dialect(script::Reference& user, const Dialect& dialect) {
  const auto& delimiter = dialect.delimiter;
  set_text(user, "Format", "Delimited");
  if (delimiter.size() == 1 && delimiter[0] < ' ' && delimiter != "\t") {
    set_text(user, "TextDelimiterHex", fmt::format("{:02X}", delimiter[0] & 0xFF), "--delimiter");
  } else {
    set_text(user, "TextDelimiter", delimiter == "\t" ? "TAB" : delimiter, "--delimiter");
  }
  set_text(user, "QuotedData", dialect.quoting == Quoting::No ? "No" : "Optional");
  if (dialect.open_quote != Dialect().open_quote) {
    set_text(user, "OpenQuoteMark", dialect.open_quote, "--quote");
  }
  if (!dialect.quote_escape.empty()) {
    set_text(user, "EscapeQuoteDelimiter", dialect.quote_escape, "--escape");
  }
  if (dialect.trim_leading) {
    set_text(user, "TrimColumns", dialect.trim_trailing ? "Both" : "Leading");
  }
  if (!dialect.quotes_span_lines) set_text(user, "QuotesSpanLines", "No");
  if (dialect.merges_delimiters) set_text(user, "MergeDelimiters", "Yes");
  if (dialect.has_backslash_escapes) set_text(user, "BackslashEscapes", "Yes", "--format");
}

script::Job postgres_job(std::string name, const std::string& charset) {
  script::Job job{.name = script::own_text(std::move(name)),
                  .defaults = {{"SQLDialect", script::own_text("PostgreSQL")}}};
  if (!charset.empty()) job.character_set = script::given_value("--encoding", charset);
  return job;
}

}  // namespace convoy::one_line
