#include "common/formats/delimited/tokenizer.h"

#include <algorithm>
#include <utility>

#include "common/hot.h"
#include "common/text.h"

namespace convoy {
namespace {

std::optional<Separators> separators_of(const Dialect& dialect) {
  const auto is_one_byte = [](const std::string& mark) {
    return mark.size() == 1 && mark[0] != 0 && mark[0] != '\r' && mark[0] != '\n';
  };
  if (!is_one_byte(dialect.delimiter) || !dialect.delimiter_escape.empty() ||
      dialect.has_backslash_escapes || dialect.merges_delimiters) {
    return std::nullopt;
  }
  if (dialect.quoting == Quoting::No) return Separators{dialect.delimiter[0], 0};
  const auto& quote = dialect.open_quote;
  if (!is_one_byte(quote) || quote != dialect.close_quote || quote == dialect.delimiter ||
      (!dialect.quote_escape.empty() && dialect.quote_escape != quote) || dialect.trim_leading ||
      dialect.trim_trailing) {
    return std::nullopt;
  }
  return Separators{dialect.delimiter[0], quote[0]};
}

}  // namespace

void append_unescaped(std::string_view text, std::string& out) {
  const auto take_code = [&](int base, size_t most) {
    int code = 0;
    for (; most > 0 && !text.empty() && hex_value(text[0]) >= 0 && hex_value(text[0]) < base;
         --most) {
      code = code * base + hex_value(text[0]);
      text.remove_prefix(1);
    }
    return static_cast<char>(code);
  };
  for (size_t at = text.find('\\'); at < text.size() - 1 && !text.empty(); at = text.find('\\')) {
    out.append(text.substr(0, at));
    text.remove_prefix(at + 1);
    const char c = text[0];
    if (c >= '0' && c <= '7') {
      out += take_code(8, 3);
      continue;
    }
    text.remove_prefix(1);
    if (c == 'x' && !text.empty() && hex_value(text[0]) >= 0) {
      out += take_code(16, 2);
    } else if (const size_t control = std::string_view("btnvfr").find(c);
               control != std::string_view::npos) {
      out += static_cast<char>('\b' + control);
    } else {
      out += c == 'Z' ? '\x1A' : c;
    }
  }
  out.append(text);
}

const Dialect& dialect_of(const ReaderPlan& plan) {
  static const Dialect plain;
  return plan.format == RecordFormat::Delimited ? plan.dialect : plain;
}

Tokenizer::Tokenizer(const Dialect& dialect, size_t kept_fields)
    : dialect_(&dialect),
      kept_fields_(kept_fields),
      fields_(kept_fields + 1),
      separators_(separators_of(dialect)) {}

void Tokenizer::reset(std::string_view data, bool cr_ends_record, bool at_end) {
  data_ = data;
  cr_ends_record_ = cr_ends_record;
  at_end_ = at_end;
  offset_ = 0;
  lines_ = 0;
  has_marks_ = false;
  field_ends_.reset();
}

void Tokenizer::find_marks() {
  has_marks_ = true;
  const bool quoting = dialect_->quoting != Quoting::No;
  const auto first_of = [](const std::string& mark, bool used) {
    return used && !mark.empty() ? mark[0] : '\n';
  };
  mark_bytes(data_,
             {'\n', cr_ends_record_ ? '\r' : '\n', dialect_->delimiter[0],
              dialect_->has_backslash_escapes ? '\\' : first_of(dialect_->delimiter_escape, true),
              first_of(dialect_->close_quote, quoting), first_of(dialect_->quote_escape, quoting)},
             marks_);
}

// For a backslash: the position of the byte that it escapes, or its own at the end of the data.
size_t Tokenizer::skip_escape(size_t at, Field& field, Record& record) const {
  field.escaped = true;
  if (at + 1 == data_.size()) return at;
  record.inner_lines += data_[at + 1] == '\n' ? 1 : 0;
  return at + 1;
}

// The position of the delimiter or line end after `from`, or the end of the data.
size_t Tokenizer::end_of_plain(size_t from, Field& field, Record& record) const {
  const auto& delimiter = dialect_->delimiter;
  const auto& escape = dialect_->delimiter_escape;
  for (size_t at = next_mark(from);; at = next_mark(at + 1)) {
    if (at == data_.size() || is_line_end(data_[at])) return at;
    if (is_backslash(at)) {
      at = skip_escape(at, field, record);
    } else if (!escape.empty() && has(at, escape) && has(at + escape.size(), delimiter)) {
      field.escaped = true;
      at += escape.size() + delimiter.size() - 1;
    } else if (data_[at] == delimiter[0] && (delimiter.size() == 1 || has(at, delimiter))) {
      return at;
    }
  }
}

size_t Tokenizer::skip_delimiters(size_t at) const {
  while (has(at, dialect_->delimiter)) at += dialect_->delimiter.size();
  return at;
}

size_t Tokenizer::skip_trimmed(size_t at) const {
  while (has(at, dialect_->trim_character) && !has(at, dialect_->delimiter)) {
    at += dialect_->trim_character.size();
  }
  return at;
}

// Inside quotes: the length of the escape that starts `text`, if a mark follows it; else 0.
size_t Tokenizer::escaped_mark(std::string_view text) const {
  const auto& escape = dialect_->quote_escape;
  const auto& close = dialect_->close_quote;
  if (close.size() == 1 && text[0] == close[0]) {
    return text.size() > 1 && text[1] == text[0] ? 1 : 0;
  }
  if (text.starts_with(close)) {
    return text.substr(close.size()).starts_with(close) ? close.size() : 0;
  }
  if (escape.empty() || !text.starts_with(escape)) return 0;
  const auto rest = text.substr(escape.size());
  return rest.starts_with(close) || rest.starts_with(dialect_->open_quote) ||
                 rest.starts_with(escape)
             ? escape.size()
             : 0;
}

// Like `end_of_plain`, for a field whose text starts at `from`, after its open quote.
size_t Tokenizer::end_of_quoted(size_t from, Field& field, Record& record) const {
  const auto note = [&](Defect defect) {
    record.defect = defect;
    record.defect_field = record.field_count;
  };
  const auto& close = dialect_->close_quote;
  field.quoted = true;
  size_t at = next_mark(from);
  for (;; at = next_mark(at + 1)) {
    if (at == data_.size() || (!dialect_->quotes_span_lines && is_line_end(data_[at]))) {
      note(Defect::UnclosedQuote);
      field.text = data_.substr(from, at - from);
      return at;
    }
    if (is_line_end(data_[at])) {
      if (data_[at] != '\r' || !has(at, "\r\n")) ++record.inner_lines;
    } else if (is_backslash(at)) {
      at = skip_escape(at, field, record);
    } else if (const size_t escape = escaped_mark(data_.substr(at))) {
      field.escaped = true;
      at += escape + (has(at + escape, close) ? close.size() : 1) - 1;
    } else if (has(at, close)) {
      break;
    }
  }
  field.text = data_.substr(from, at - from);
  at += close.size();
  if (dialect_->trim_trailing) at = skip_trimmed(at);
  Field rest;
  const size_t end = end_of_plain(at, rest, record);
  const bool only_cr =
      end == at + 1 && data_[at] == '\r' && (end == data_.size() || data_[end] == '\n');
  if (end != at && !only_cr) note(Defect::TextAfterQuote);
  return end;
}

bool Tokenizer::end_record(size_t at, Field& last, Record& record) {
  const bool ended = at < data_.size();
  // A CR at the very end may be the first half of a CRLF.
  if (!at_end_ && (!ended || (data_[at] == '\r' && at + 1 == data_.size()))) return false;
  const size_t next = !ended ? at : at + (has(at, "\r\n") ? 2 : 1);
  if (at > offset_ && data_[at - 1] == '\r') {
    --at;
    if (!last.quoted) last.text.remove_suffix(1);
  }
  record.text = data_.substr(offset_, at - offset_);
  record.line_end = data_.substr(at, next - at);
  offset_ = next;
  lines_ += record.inner_lines + (ended ? 1 : 0);
  return true;
}

const FieldEnds& Tokenizer::field_ends() {
  if (field_ends_) return *field_ends_;
  if (!separators_ || cr_ends_record_) return field_ends_.emplace(FieldEnds{.is_regular = false});
  auto& ends = field_ends_.emplace(mark_field_ends(data_, *separators_, ends_));
  if (ends.has_inner_lines && !dialect_->quotes_span_lines) ends.is_regular = false;
  return ends;
}

std::optional<size_t> Tokenizer::usual_bytes() {
  const auto& ends = field_ends();
  const bool is_whole = at_end_ ? ends.whole_bytes == data_.size() : ends.whole_bytes > 0;
  return ends.is_regular && is_whole ? std::optional(ends.whole_bytes) : std::nullopt;
}

// The marks of a regular split, one after another.
class Tokenizer::Ends {
 public:
  Ends(const uint64_t* words, size_t from)
      : words_(words), word_(from / 64), bits_(words[word_] >> from % 64 << from % 64) {}

  size_t next() {
    while (bits_ == 0) bits_ = words_[++word_];
    return word_ * 64 + std::countr_zero(std::exchange(bits_, bits_ & (bits_ - 1)));
  }

 private:
  const uint64_t* words_;
  size_t word_;
  uint64_t bits_;
};

// For the field whose text starts at `from`, after its quote. `end` comes as its first mark, and
// leaves as its last, or as the end of the data.
std::string_view Tokenizer::take_quoted(size_t from, size_t& end, Ends& ends, uint64_t& lines) {
  const char* const data = data_.data();
  const char quote = dialect_->open_quote[0];
  const size_t start = undoubled_.size();
  for (; end < data_.size(); end = ends.next()) {
    if (data[end] == quote) {
      // Once, and for the longest record there can be, so that earlier values stay where they are.
      if (undoubled_.size() == 0) undoubled_.room(data_.size());
      undoubled_.append({data + from, end - from});
      from = end + 1;
      continue;
    }
    const size_t close = end - (data[end] == '\n' && data[end - 1] == '\r' ? 2 : 1);
    if (close >= from && data[close] == quote) {
      if (undoubled_.size() == start) return {data + from, close - from};
      undoubled_.append({data + from, close - from});
      return undoubled_.view().substr(start);
    }
    ++lines;
  }
  return {};
}

template <bool Quoting>
bool Tokenizer::take_fast(std::string_view& record, std::span<Value> values,
                          std::span<const uint64_t> limits, Value empty) {
  const char* const data = data_.data();
  const size_t size = data_.size();
  const char delimiter = dialect_->delimiter[0];
  const char quote = dialect_->open_quote[0];
  size_t start = offset_;
  if (start == size) return false;
  Ends ends(ends_.data(), start);
  uint64_t lines = 1;
  undoubled_.truncate(0);
  const size_t last = values.size() - 1;
  for (size_t i = 0; i < last; ++i) {
    size_t end = ends.next();
    if (end == size) return false;
    const size_t quoted = Quoting && data[start] == quote ? 1 : 0;
    std::string_view text(data + start + quoted, end - start - 2 * quoted);
    if (data[end] != delimiter) [[unlikely]] {
      if (quoted == 0) return false;
      text = take_quoted(start + 1, end, ends, lines);
      if (end == size || data[end] != delimiter) return false;
    }
    if (text.size() > limits[i]) return false;
    values[i] = end == start ? empty : Value::of_slice(text);
    start = end + 1;
  }
  size_t lf = ends.next();
  if (lf == size) return false;
  const bool is_quoted = Quoting && data[start] == quote;
  auto text = is_quoted ? take_quoted(start + 1, lf, ends, lines) : std::string_view();
  if (lf == size || data[lf] != '\n') return false;
  const size_t end = lf > start && data[lf - 1] == '\r' ? lf - 1 : lf;
  if (!is_quoted) text = {data + start, end - start};
  if (text.size() > limits[last]) return false;
  values[last] = end == start ? empty : Value::of_slice(text);
  record = {data + offset_, end - offset_};
  lines_ += lines;
  offset_ = lf + 1;
  return true;
}

CONVOY_HOT bool Tokenizer::next_fast(std::string_view& record, std::span<Value> values,
                                     std::span<const uint64_t> limits, Value empty) {
  if (!(field_ends_ ? *field_ends_ : field_ends()).is_regular) return false;
  return dialect_->quoting == Quoting::No ? take_fast<false>(record, values, limits, empty)
                                          : take_fast<true>(record, values, limits, empty);
}

bool Tokenizer::next(Record& record) {
  record = {.lines_before = lines_};
  if (offset_ == data_.size()) return false;
  if (!has_marks_) find_marks();
  const bool quoting = dialect_->quoting != Quoting::No;
  const size_t delimiter_size = dialect_->delimiter.size();
  const bool merges = dialect_->merges_delimiters;
  for (size_t start = merges ? skip_delimiters(offset_) : offset_;;) {
    Field& field = fields_[std::min(record.field_count, kept_fields_)];
    field = {};
    const size_t first = quoting && dialect_->trim_leading ? skip_trimmed(start) : start;
    size_t end = 0;
    if (quoting && first < data_.size() && data_[first] == dialect_->open_quote[0] &&
        has(first, dialect_->open_quote)) {
      end = end_of_quoted(first + dialect_->open_quote.size(), field, record);
    } else {
      end = end_of_plain(start, field, record);
      field.text = {data_.data() + start, end - start};
    }
    ++record.field_count;
    if (end == data_.size() || is_line_end(data_[end])) return end_record(end, field, record);
    start = merges ? skip_delimiters(end) : end + delimiter_size;
    if (!merges) continue;
    // Delimiters at the end of the line start no field.
    const size_t last = start + (!cr_ends_record_ && has(start, "\r\n") ? 1 : 0);
    if (Field none{.quoted = true}; last == data_.size() || is_line_end(data_[last])) {
      return end_record(last, none, record);
    }
  }
}

void Tokenizer::unescape(const Field& field, std::string& out) const {
  out.clear();
  const auto& close = dialect_->close_quote;
  const auto& escape = dialect_->delimiter_escape;
  // Every escape starts with one of these bytes.
  const auto first_of = [](const std::string& mark) { return mark.empty() ? '\\' : mark[0]; };
  const char quote = first_of(field.quoted ? close : escape);
  const char other = first_of(dialect_->quote_escape);
  const bool has_one_mark =
      !dialect_->has_backslash_escapes && (dialect_->quote_escape.empty() || other == quote);
  for (auto text = field.text; !text.empty();) {
    const size_t plain = has_one_mark ? std::min(text.find(quote), text.size())
                                      : std::ranges::find_if(text, [&](char c) {
                                          return c == quote || c == other || c == '\\';
                                        }) - text.begin();
    out.append(text.substr(0, plain));
    text.remove_prefix(plain);
    if (text.empty()) break;
    size_t kept = 1;
    if (dialect_->has_backslash_escapes && text[0] == '\\') {
      // Up to a quote that is not escaped, which is a doubled one.
      for (kept = 0;
           kept < text.size() && !(field.quoted && text.substr(kept).starts_with(close));) {
        kept = std::min(kept + (text[kept] == '\\' ? 2 : 1), text.size());
      }
      append_unescaped(text.substr(0, kept), out);
      text.remove_prefix(kept);
      continue;
    }
    if (field.quoted) {
      const size_t skipped = escaped_mark(text);
      text.remove_prefix(skipped);
      if (skipped > 0 && text.starts_with(close)) kept = close.size();
    } else if (!escape.empty() && text.starts_with(escape) &&
               text.substr(escape.size()).starts_with(dialect_->delimiter)) {
      text.remove_prefix(escape.size());
      kept = dialect_->delimiter.size();
    }
    out.append(text.substr(0, kept));
    text.remove_prefix(kept);
  }
}

std::vector<std::string> Tokenizer::texts(const Record& record) const {
  std::vector<std::string> texts;
  texts.reserve(fields(record).size());
  for (const auto& field : fields(record)) {
    auto& text = texts.emplace_back(field.text);
    if (field.escaped && field.text != "\\N") unescape(field, text);
  }
  return texts;
}

}  // namespace convoy
