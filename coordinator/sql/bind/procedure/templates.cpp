#include "coordinator/sql/bind/procedure/templates.h"

#include <fmt/core.h>

#include <algorithm>

namespace convoy::sql {
namespace {

constexpr std::string_view hole_word = "convoy_hole_";

std::string word_for(size_t piece) { return fmt::format("{}{}_", hole_word, piece); }

bool is_comparison(const Token& token) {
  return token.kind == Token::Kind::Symbol &&
         is_one_of(token.text, {"=", "<", ">", "<=", ">=", "<>", "!=", "^="});
}

class Reader {
 public:
  explicit Reader(const Template& text) : template_(&text), sample_(sample_of(text, false)) {}

  std::optional<Reading> read() {
    reading_.tokens = with_fields(tokenize(sample_));
    reading_.ending = sample_.substr(done_);
    const auto has_hole = [](const std::string& text) {
      return text.find(hole_word) != std::string::npos;
    };
    if (has_hole(reading_.ending) ||
        std::ranges::any_of(reading_.values, has_hole, &Reading::Value::before)) {
      return std::nullopt;
    }
    return std::move(reading_);
  }

 private:
  Token field_for(const Token& token, Type type) {
    auto name = fmt::format("convoy_value_{}", reading_.values.size() + 1);
    reading_.values.push_back(
        {sample_.substr(done_, token.byte_offset - done_), name, std::move(type)});
    done_ = token.byte_offset + token.text.size();
    return {Token::Kind::Field, std::move(name), token.byte_offset};
  }

  // Of a hole that is a word by itself, if a number is all that it can be. Text is taken for a
  // number only where it is compared.
  std::optional<Type> number_type(const Tokens& before, const Token& token,
                                  const Token& next) const {
    if (token.kind != Token::Kind::Word || !token.text.starts_with(hole_word)) return std::nullopt;
    const auto digits = token.text.substr(hole_word.size());
    const auto index =
        static_cast<size_t>(parse_integer(digits.substr(0, digits.find('_'))).value_or(-1));
    if (index >= template_->size() || token.text != word_for(index) || next.is(".") ||
        (!before.empty() && before.back().is("."))) {
      return std::nullopt;
    }
    // After BY, a number by itself is the position of a column.
    if (!before.empty() && (before.back().is("BY") || before.back().is(",")) &&
        std::ranges::any_of(before, [](const Token& each) { return each.is("BY"); })) {
      return std::nullopt;
    }
    const auto& type = (*template_)[index].type;
    if (type.is_exact_number()) return type.plain();
    const bool stands_alone =
        next.kind != Token::Kind::Symbol || is_one_of(next.text, {"", ",", ";"});
    if (!before.empty() && is_comparison(before.back()) && stands_alone) return Type::decimal();
    return std::nullopt;
  }

  Tokens with_fields(Span tokens) {
    Tokens out;
    for (Cursor in(tokens); !in.done();) {
      const auto& token = in.take()[0];
      // The lexer makes a string of a bare password too.
      if (token.string_value() && sample_[token.byte_offset] == '\'' &&
          token.text.find(hole_word) != std::string::npos) {
        add_string(field_for(token, Type::varchar()), in, out);
      } else if (auto type = number_type(out, token, in.peek())) {
        out.push_back(field_for(token, std::move(*type)));
      } else if (token.kind == Token::Kind::Symbol && token.text.ends_with('?')) {
        // The lexer takes `=?` for one operator.
        if (token.text.size() > 1) {
          out.push_back({token.kind, token.text.substr(0, token.text.size() - 1)});
        }
        out.push_back({Token::Kind::Field, std::to_string(++reading_.markers)});
      } else {
        out.push_back(
            {token.kind, token.text, token.byte_offset, token.spaced, with_fields(token.children)});
      }
    }
    return out;
  }

  // DATE '...' becomes CAST(:field AS DATE), and so do the other typed constants.
  static void add_string(const Token& field, Cursor& in, Tokens& out) {
    if (out.empty() || !out.back().is_any({"DATE", "TIME", "TIMESTAMP", "INTERVAL"})) {
      return out.push_back(field);
    }
    Tokens type{std::move(out.back())};
    out.pop_back();
    if (type[0].is("INTERVAL")) append(type, in.take());
    append(out, compose("CAST($1 AS $2)", {{&field, 1}, type}, field.byte_offset));
  }

  const Template* template_;
  std::string sample_;
  size_t done_ = 0;
  Reading reading_;
};

}  // namespace

void append(Template& text, const Template& more) {
  for (const auto& piece : more) {
    if (!piece.is_hole && !text.empty() && !text.back().is_hole) {
      text.back().text += piece.text;
    } else {
      text.push_back(piece);
    }
  }
}

bool is_in_string(const Template& text, size_t count) {
  size_t quotes = 0;
  for (size_t i = 0; i < count; ++i) quotes += std::ranges::count(text[i].text, '\'');
  return quotes % 2 == 1;
}

std::string sample_of(const Template& text, bool with_numbers) {
  std::string sample;
  for (size_t i = 0; i < text.size(); ++i) {
    sample += !text[i].is_hole                           ? text[i].text
              : with_numbers && text[i].type.is_number() ? "1"
                                                         : word_for(i);
  }
  return sample;
}

std::optional<Reading> read_template(const Template& text) { return Reader(text).read(); }

std::optional<TableCommand> as_table_command(const Template& text) {
  const auto tokens = tokenize(sample_of(text, false));
  Cursor in(tokens);
  const auto command = [&](const char* verb, std::string_view start,
                           std::string_view end) -> std::optional<TableCommand> {
    if (!in.peek().is_name()) return std::nullopt;
    const auto name = print(in.dotted_name("a table"));
    in.accept({"ALL"});
    in.accept({";"});
    if (name.find(hole_word) == std::string::npos || (!in.done() && end.empty())) {
      return std::nullopt;
    }
    return TableCommand{
        verb, fmt::format(
                  R"re((?i)^\s*{}\s+(?:"?([\w$#]+)"?\s*\.\s*)?"?([\w$#]+)"?(?:\s+ALL{})?[\s;]*$)re",
                  start, end)};
  };
  if (in.accept({"DROP", "TABLE"})) return command("DROP TABLE", R"(DROP\s+TABLE)", "");
  if (in.accept({"DROP", "VIEW"})) return command("DROP VIEW", R"(DROP\s+VIEW)", "");
  if (in.accept_any({"DELETE", "DEL"})) {
    in.accept({"FROM"});
    return command("DELETE FROM", R"(DEL(?:ETE)?(?:\s+FROM)?)", "");
  }
  if (!in.accept({"COLLECT"})) return std::nullopt;
  const bool has_on = split(tokens, "ON").size() > 1;
  while (!in.done() && !in.accept_any({has_on ? "ON" : "STATISTICS", has_on ? "ON" : "STATS"})) {
    in.take();
  }
  return command("ANALYZE", has_on ? R"(COLLECT\s[^;]*\mON)" : R"(COLLECT\s+STAT\w*)",
                 R"(|\s+(?:COLUMN|INDEX)\M[^;]*)");
}

}  // namespace convoy::sql
