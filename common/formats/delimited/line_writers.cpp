#include "common/formats/delimited/line_writers.h"

#include <fmt/core.h>

#include <algorithm>

#include "common/convert/copy_rows.h"
#include "common/failure.h"
#include "common/hot.h"
#include "common/take.h"

namespace convoy {
namespace {

// Many readers take this for NULL, unless it is quoted.
constexpr std::string_view null_mark = "\\N";

constexpr uint8_t is_mark = 1;
constexpr uint8_t may_be_invalid = 2;

ByteClasses classes_of(std::string_view marks) {
  ByteClasses classes{may_be_invalid};
  std::fill(classes.begin() + 0x80, classes.end(), may_be_invalid);
  for (const char c : marks) classes[static_cast<uint8_t>(c)] |= is_mark;
  return classes;
}

// Copies `text` into the room of `out`, and returns the classes of its bytes. Values are short, so
// one pass over their bytes beats a call to copy and another to search.
[[gnu::always_inline]] inline uint8_t copy_and_classify(std::string_view text,
                                                        const ByteClasses& classes, Buffer& out) {
  char* to = out.room(text.size() + 1);
  uint8_t found = 0;
  for (const char c : text) {
    found |= classes[static_cast<uint8_t>(c)];
    *to++ = c;
  }
  return found;
}

// OWASP's list. A spreadsheet may skip the white space, and in East Asia takes the wide forms too.
constexpr auto formula_starts = std::to_array<std::string_view>(
    {"=", "+", "-", "@", "\t", "\r", "\n", "\uFF1D", "\uFF0B", "\uFF0D", "\uFF20"});
// A spreadsheet may trim these as it imports a value, and so uncover a formula.
constexpr auto trimmed_blanks =
    std::to_array<std::string_view>({" ", "\v", "\f", "\u00A0", "\u3000"});
// A spreadsheet may split at these besides the delimiter, and so start a cell inside a value.
constexpr std::string_view spreadsheet_delimiters = ",;\t";

bool looks_like_formula(std::string_view text, const SchemaField& field) {
  // To a spreadsheet, -Infinity is no number.
  if (is_number(field.type.kind) &&
      text.find_first_not_of("0123456789.eE+-") == std::string_view::npos) {
    return false;
  }
  while (std::ranges::any_of(trimmed_blanks,
                             [&](std::string_view blank) { return take(text, blank); })) {
  }
  return std::any_of(formula_starts.begin(), formula_starts.end(),
                     [&](std::string_view start) { return text.starts_with(start); });
}

// A value with none of these bytes is written as it is.
std::string marks_of(const WriterPlan& plan) {
  const auto& dialect = plan.dialect;
  auto marks = "\r\n" + dialect.delimiter + dialect.delimiter_escape;
  if (plan.is_for_spreadsheet) {
    marks += spreadsheet_delimiters;
    for (const auto start : formula_starts) marks += start[0];
  }
  if (dialect.quoting == Quoting::No) return marks;
  return marks + dialect.open_quote + dialect.close_quote + dialect.quote_escape + utf8_mark[0];
}

bool holds(std::string_view text, std::string_view mark) {
  return !mark.empty() && text.find(mark) != std::string_view::npos;
}

}  // namespace

DelimitedWriter::DelimitedWriter(const WriterPlan& plan)
    : plan_(&plan),
      dialect_(&plan.dialect),
      classes_(classes_of(marks_of(plan))),
      marks_may_blend_(dialect_->delimiter.size() > 1 || dialect_->open_quote.size() > 1 ||
                       dialect_->close_quote.size() > 1 || !dialect_->delimiter_escape.empty() ||
                       !dialect_->quote_escape.empty()),
      is_ebcdic_(in_charset("\n", plan.charset) == "\x25"),
      tokenizer_(plan.dialect, plan.fields.size()),
      codec_(plan.charset) {
  for (const auto& field : plan.fields) {
    plain_bytes_.push_back(dialect_->quoting == Quoting::Yes ? 0 : field.max_characters);
  }
  // To PostgreSQL, a line of \. ends the data.
  if (plan.fields.size() == 1) classes_['\\'] |= is_mark;
}

Cause DelimitedWriter::ambiguous(size_t index, std::string_view text,
                                 std::string_view problem) const {
  return refusal(
      plan_->fields[index], "22000",
      fmt::format("{} {}; {}", show_value(text), problem,
                  dialect_->quoting == Quoting::No
                      ? "set QuotedData = 'Optional'"
                      : "QuotedData needs quote marks that the value does not blend with"));
}

std::string_view DelimitedWriter::as_written(std::string_view text, size_t index) {
  if (!plan_->is_for_spreadsheet || !looks_like_formula(text, plan_->fields[index])) return text;
  return escaped_formula_.assign(1, '\'').append(text);
}

bool DelimitedWriter::needs_quotes(std::string_view text, size_t index) const {
  const auto& dialect = *dialect_;
  if (dialect.quoting == Quoting::Yes || text.empty() || text == "\\." || text == null_mark ||
      (index == 0 && text.starts_with(utf8_mark)) ||
      text.find_first_of("\r\n") != std::string_view::npos || holds(text, dialect.delimiter) ||
      holds(text, dialect.open_quote) || holds(text, dialect.close_quote) ||
      (plan_->is_for_spreadsheet &&
       text.find_first_of(spreadsheet_delimiters) != std::string_view::npos)) {
    return true;
  }
  return marks_may_blend_ &&
         (holds(dialect.delimiter_escape, text.substr(text.size() - 1)) ||
          (std::string(text) + dialect.delimiter).find(dialect.delimiter) < text.size());
}

void DelimitedWriter::append_quoted(std::string_view text, Buffer& out) const {
  const auto& close = dialect_->close_quote;
  const auto& escape = dialect_->quote_escape;
  out.append(dialect_->open_quote);
  while (!text.empty()) {
    const auto* mark = text.starts_with(close) ? &close : nullptr;
    if (mark == nullptr && !escape.empty() && text.starts_with(escape)) mark = &escape;
    size_t size = 1;
    if (mark != nullptr) {
      out.append(escape.empty() ? close : escape);
      size = mark->size();
    } else {
      while (size < text.size() && (classes_[static_cast<uint8_t>(text[size])] & is_mark) == 0) {
        ++size;
      }
    }
    out.append(text.substr(0, size));
    text.remove_prefix(size);
  }
  out.append(close);
}

std::optional<Cause> DelimitedWriter::write_with_care(std::string_view text, size_t index,
                                                      Buffer& out) {
  const auto& field = plan_->fields[index];
  const auto& dialect = *dialect_;
  if (text.size() > field.max_characters && count_characters(text) > field.max_characters) {
    return refusal(field, "22001",
                   fmt::format("{} has {} characters and the schema allows {}", show_value(text),
                               count_characters(text), field.max_characters));
  }
  text = as_written(text, index);
  if (dialect.quoting != Quoting::No && needs_quotes(text, index)) {
    append_quoted(text, out);
  } else if (text.find_first_of("\r\n") != std::string_view::npos) {
    return ambiguous(index, text, "has a line end");
  } else if (!holds(text, dialect.delimiter)) {
    out.append(text);
  } else if (dialect.delimiter_escape.empty()) {
    return ambiguous(index, text, "has the delimiter in it");
  } else {
    out.append(replace_all(text, dialect.delimiter, dialect.delimiter_escape + dialect.delimiter));
  }
  return std::nullopt;
}

std::optional<Cause> DelimitedWriter::read_back(std::string_view record,
                                                std::span<const Value> values) {
  Tokenizer::Record tokens;
  tokenizer_.reset(record, false, true);
  tokenizer_.next(tokens);
  const auto fields = tokenizer_.fields(tokens);
  for (size_t i = 0; i < values.size(); ++i) {
    auto text = i < fields.size() ? fields[i].text : "";
    if (i < fields.size() && fields[i].escaped) {
      tokenizer_.unescape(fields[i], unescaped_);
      text = unescaped_;
    }
    if (text != as_written(*values[i], i) ||
        (tokens.defect != Tokenizer::Defect::None && tokens.defect_field == i) ||
        (i + 1 == values.size() && tokens.field_count != values.size())) {
      return ambiguous(i, *values[i], "would run into the mark after it");
    }
  }
  return std::nullopt;
}

void DelimitedWriter::look_ahead(std::string_view split) {
  MarkedBytes wanted{};
  size_t count = 0;
  for (size_t byte = 0; byte < classes_.size(); ++byte) {
    if ((classes_[byte] & is_mark) == 0) continue;
    if (count == wanted.size()) return;
    wanted.at(count++) = static_cast<char>(byte);
  }
  if (dialect_->delimiter.size() > 1) return;
  mark_bytes(split, wanted, marks_);
  split_ = split;
}

// For a record whose values are NULL, or short ones in the split with no mark. False if it is not
// one.
CONVOY_HOT bool DelimitedWriter::copy_plain_values(ColumnViews columns, RowNumber row,
                                                   Buffer& out) const {
  constexpr size_t longest = 56;
  constexpr size_t copied = 64;
  const auto split = reinterpret_cast<uintptr_t>(split_.data());
  const size_t readable = split_.size() - std::min(split_.size(), copied);
  const auto* const marks = reinterpret_cast<const char*>(marks_.data());
  const uint64_t* limit = plain_bytes_.data();
  const char delimiter = dialect_->delimiter[0];
  char* const start = out.room(columns.size() * copied);
  char* to = start;
  for (const auto column : columns) {
    const auto value = column[row];
    const size_t at = reinterpret_cast<uintptr_t>(value.text().data()) - split;
    const size_t size = value.text().size();
    if (at < readable && value.is(Datum::Kind::Text) &&
        size - 1 < std::min<uint64_t>(*limit, longest)) {
      uint64_t bits = 0;
      std::memcpy(&bits, marks + at / 8, sizeof bits);
      if (bits >> at % 8 << (64 - size) != 0) return false;
      std::memcpy(to, value.text().data(), copied);
    } else if (value.is_value()) {
      return false;
    }
    to += size;
    *to++ = delimiter;
    ++limit;
  }
  to[-1] = '\n';
  out.grow(to - start);
  return true;
}

bool DelimitedWriter::write_fast(ColumnViews columns, RowNumber row, Buffer& out) {
  return !split_.empty() && plan_->charset.empty() && copy_plain_values(columns, row, out);
}

std::optional<Cause> DelimitedWriter::write_utf8(std::span<const Value> values, Buffer& out) {
  const size_t start = out.size();
  const std::string_view delimiter = dialect_->delimiter;
  uint8_t found_in_record = 0;
  for (size_t i = 0; i < values.size(); ++i) {
    const auto text = *values[i];
    const uint8_t found = copy_and_classify(text, classes_, out);
    found_in_record |= found;
    if ((found & may_be_invalid) != 0 && !is_storable(text)) {
      return codec_.bad_text(plan_->fields[i], text);
    }
    // The subtraction makes an empty value the longest.
    if ((found & is_mark) == 0 && text.size() - 1 < plain_bytes_[i] && text != null_mark) {
      out.grow(text.size());
    } else if (values[i]) {
      if (auto cause = write_with_care(text, i, out)) return cause;
    }
    if (i + 1 == values.size()) break;
    if (delimiter.size() == 1) {
      out.append(delimiter[0]);
    } else {
      out.append(delimiter);
    }
  }
  out.append('\n');
  if (!marks_may_blend_ || (found_in_record & is_mark) == 0) return std::nullopt;
  return read_back(out.view().substr(start), values);
}

std::optional<Cause> DelimitedWriter::write(std::span<const Value> values, Buffer& out) {
  if (plan_->charset.empty()) return write_utf8(values, out);
  utf8_.truncate(0);
  if (auto cause = write_utf8(values, utf8_)) return cause;
  // EBCDIC's other line end would be read as a line feed.
  const auto append = [&](std::string_view text) {
    return codec_.append_text(text, out) && !(is_ebcdic_ && holds(text, "\u0085"));
  };
  if (append(utf8_.view())) return std::nullopt;
  for (size_t i = 0; i < values.size(); ++i) {
    if (!append(*values[i])) return codec_.bad_text(plan_->fields[i], *values[i]);
  }
  return codec_.bad_text({}, utf8_.view());
}

std::string header_of(WriterPlan plan) {
  std::vector<Value> names;
  for (auto& field : plan.fields) {
    field = {.name = field.name};  // A name is text of any length, whatever its column holds.
    names.emplace_back(field.name);
  }
  Buffer header;
  if (const auto cause = DelimitedWriter(plan).write(names, header)) {
    throw Failure(fmt::format("{}: the header: {}", printable(plan.path), cause->message));
  }
  return std::string(header.view());
}

CopyTextWriter::CopyTextWriter() : classes_(classes_of("\\\t\n\r")) {}

// Any bytes pass, since whoever reads these records judges them.
std::optional<Cause> CopyTextWriter::write(std::span<const Value> values, Buffer& out) {
  for (size_t i = 0; i < values.size(); ++i) {
    if (i > 0) out.append('\t');
    const auto text = *values[i];
    const uint8_t found = copy_and_classify(text, classes_, out);
    if (!values[i]) {
      out.append("\\N");
    } else if ((found & is_mark) != 0) {
      append_copy_text(out, text);
    } else {
      out.grow(text.size());
    }
  }
  out.append('\n');
  return std::nullopt;
}

}  // namespace convoy
