#include "common/formats/delimited/delimited_reader.h"

#include <fmt/core.h>

#include <algorithm>

#include "common/text.h"

namespace convoy {

DelimitedReader::DelimitedReader(const ReaderPlan& plan)
    : plan_(&plan),
      tokenizer_(plan.dialect, plan.fields.size()),
      values_and_end_(plan.fields.size() +
                      (plan.trailing_delimiters == unlimited ? 0 : plan.trailing_delimiters)),
      values_(values_and_end_.data(), plan.fields.size()),
      unescaped_(plan.fields.size()),
      tidies_all_(plan.dialect.trim_leading || plan.dialect.trim_trailing ||
                  plan.dialect.quoting == Quoting::Yes),
      empty_(plan.empty_is_null ? Value() : Value("")) {
  if (tidies_all_) return;
  for (const auto& field : plan.fields) fast_limits_.push_back(field.max_characters);
  fast_limits_.resize(values_and_end_.size(), 0);
}

void DelimitedReader::open(const Split& split, std::string_view bytes) {
  tokenizer_.reset(bytes, split.cr_ends_record, true);
  first_line_ = split.first_line;
  const auto may_occur = [&](const std::string& text) {
    return bytes.find(text) != std::string_view::npos;
  };
  has_fast_path_ =
      !fast_limits_.empty() && std::ranges::none_of(plan_->tidying.null_texts, may_occur);
  // A delimiter that is not a whole character could cut one in two, and an escape can be any byte.
  storable_ = is_storable(plan_->dialect.delimiter) && is_storable(bytes) &&
              !plan_->dialect.has_backslash_escapes;
}

bool DelimitedReader::is_blank_line(const Tokenizer::Record& tokens) const {
  if (tokens.field_count > 1) return false;
  if (plan_->dialect.has_backslash_escapes && tokens.text == "\\.") return true;
  // DOS programs end a file with Ctrl-Z.
  return (values_.size() > 1 && trim(tokens.text).empty()) ||
         (tokens.text == "\x1A" && tokens.line_end.empty());
}

bool DelimitedReader::next(Record& record) {
  record.shape = Shape::Good;
  record.refusal.reset();
  record.fields = values_;
  record.line = first_line_ + tokenizer_.lines();
  return (has_fast_path_ &&
          tokenizer_.next_fast(record.text, values_and_end_, fast_limits_, empty_)) ||
         next_with_care(record);
}

bool DelimitedReader::next_with_care(Record& record) {
  Tokenizer::Record tokens;
  do {
    if (!tokenizer_.next(tokens)) return false;
  } while (is_blank_line(tokens));
  record.text = tokens.text;
  record.line = first_line_ + tokens.lines_before;
  take_fields(tokens, record);
  return true;
}

void DelimitedReader::take_fields(const Tokenizer::Record& tokens, Record& record) {
  record.flaw = Flaw::Other;
  record.field_count = tokens.field_count;
  if (tokens.defect != Tokenizer::Defect::None) {
    [[unlikely]] check_defect(tokens, record);
  }

  const auto fields = tokenizer_.fields(tokens);
  if (tokens.field_count != values_.size() || plan_->trailing_delimiters > 0) [[unlikely]] {
    check_count(tokens, record);
    std::fill(values_.begin(), values_.end(), empty_);
  }
  for (size_t i = 0; i < fields.size(); ++i) {
    const auto& field = fields[i];
    const bool is_tidy =
        !tidies_all_ && !field.escaped && field.text.size() <= plan_->fields[i].max_characters;
    const auto text = is_tidy ? field.text : tidy(field, i, record);
    values_[i] = text.empty() && !field.quoted ? empty_ : Value(text);
    if (field.escaped && plan_->dialect.has_backslash_escapes && field.text == "\\N") {
      values_[i] = {};
    }
  }
  if (!plan_->tidying.null_texts.empty()) {
    [[unlikely]] find_nulls(fields);
  }
}

void DelimitedReader::find_nulls(std::span<const Tokenizer::Field> fields) {
  const auto is_null = [&](std::string_view text) {
    return std::ranges::count(plan_->tidying.null_texts, text) > 0;
  };
  const bool is_empty_quote = is_null(plan_->dialect.open_quote + plan_->dialect.close_quote);
  for (size_t i = 0; i < fields.size(); ++i) {
    if (values_[i] &&
        (fields[i].quoted ? is_empty_quote && values_[i]->empty() : is_null(*values_[i]))) {
      values_[i] = {};
    }
  }
}

void DelimitedReader::check_defect(const Tokenizer::Record& tokens, Record& record) const {
  const size_t index = tokens.defect_field;
  auto problem = fmt::format(
      "field {}: {}",
      index < values_.size() ? plan_->fields[index].name : std::to_string(index + 1),
      tokens.defect == Tokenizer::Defect::UnclosedQuote ? "its quote is never closed"
                                                        : "text follows its closing quote");
  if (tokens.inner_lines > 0 && tokens.defect == Tokenizer::Defect::TextAfterQuote) {
    problem += fmt::format(" on line {}; is a quote unclosed?", record.line + tokens.inner_lines);
  }
  record.flag(Tolerance::Refuse, std::move(problem));
  record.flaw = Flaw::Quote;
}

// Whether the last `count` fields of the record have nothing in them but blanks.
bool DelimitedReader::ends_in_delimiters(std::string_view text, size_t count) const {
  const auto& dialect = plan_->dialect;
  const auto drop = [&](const std::string& end) {
    const bool is_there = text.ends_with(end);
    if (is_there) text.remove_suffix(end.size());
    return is_there;
  };
  for (; count > 0; --count) {
    while (!text.ends_with(dialect.delimiter) && drop(" ")) {
    }
    if (dialect.quoting != Quoting::No) drop(dialect.open_quote + dialect.close_quote);
    if (!drop(dialect.delimiter)) return false;
  }
  // An escaped delimiter is part of a value.
  const auto escape = dialect.has_backslash_escapes ? "\\" : dialect.delimiter_escape;
  return escape.empty() || !text.ends_with(escape);
}

void DelimitedReader::check_count(const Tokenizer::Record& tokens, Record& record) const {
  const bool excess = tokens.field_count >= values_.size();
  const bool ends_empty =
      excess && ends_in_delimiters(tokens.text, tokens.field_count - values_.size());
  const uint64_t trailing = plan_->trailing_delimiters;
  if (ends_empty && (trailing == unlimited || tokens.field_count == values_.size() + trailing)) {
    return;
  }
  if (record.flaw == Flaw::Other && (ends_empty || !excess)) {
    record.flaw = ends_empty ? Flaw::OddEnd : Flaw::TooFewFields;
  }
  auto problem = fmt::format("the record has {} field{} and the schema has {}", tokens.field_count,
                             tokens.field_count == 1 ? "" : "s", values_.size());
  const auto& dialect = plan_->dialect;
  if (excess && trailing > 0 && trailing != unlimited) {
    problem += fmt::format(", which {} empty must follow", trailing);
  } else if (tokens.field_count == 1) {
    problem += fmt::format("; the delimiter is '{}'", printable(dialect.delimiter));
  } else if (!excess) {
    problem += fmt::format("; field {} is missing", plan_->fields[tokens.field_count].name);
  } else if (dialect.quoting == Quoting::No && !plan_->tidying.rejects_malformed &&
             tokens.text.find(dialect.open_quote) != std::string_view::npos) {
    // Not for convoy load, which rejects malformed records and has no quoting only when told so.
    problem += "; quotes are plain text unless QuotedData is set";
  }
  record.flag(excess ? plan_->excess_fields : plan_->missing_fields, std::move(problem));
}

std::string_view DelimitedReader::tidy(const Tokenizer::Field& field, size_t index,
                                       Record& record) {
  const auto& dialect = plan_->dialect;
  const auto& declared = plan_->fields[index];
  auto text = field.text;
  if (field.escaped) {
    tokenizer_.unescape(field, unescaped_[index]);
    text = unescaped_[index];
  }
  if (!field.quoted) {
    const auto& trimmed = dialect.trim_character;
    while (dialect.trim_leading && text.starts_with(trimmed)) text.remove_prefix(trimmed.size());
    while (dialect.trim_trailing && text.ends_with(trimmed)) text.remove_suffix(trimmed.size());
    if (dialect.quoting == Quoting::Yes && !text.empty()) {
      record.flag(Tolerance::Refuse,
                  fmt::format("field {}: {} is not quoted, and QuotedData is 'Yes', not 'Optional'",
                              declared.name, show_value(text)));
    }
  }
  if (text.size() > declared.max_characters && count_characters(text) > declared.max_characters) {
    record.flag(
        plan_->long_fields,
        fmt::format("field {}: {} has {} characters and the schema allows {}", declared.name,
                    show_value(text), count_characters(text), declared.max_characters));
    text = first_characters(text, declared.max_characters);
  }
  return text;
}

}  // namespace convoy
