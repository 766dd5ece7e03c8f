#include "coordinator/frontends/legacy/layouts.h"

#include <fmt/core.h>

#include <map>

#include "common/text.h"
#include "coordinator/frontends/legacy/phrases.h"

namespace convoy::legacy {
namespace {

bool mentions(const std::string& text, const std::string& field) {
  for (size_t at = text.find(field, 1); at != std::string::npos; at = text.find(field, at + 1)) {
    const char next = text[at + field.size()];
    const bool goes_on = is_letter(next) || is_digit(next) || next == '_';
    if ((text[at - 1] == ':' || text[at - 1] == '"') && !goes_on) return true;
  }
  return false;
}

std::optional<uint64_t> bytes_of(const std::string& type) {
  static const std::map<std::string, uint64_t> sizes{{"BYTEINT", 1}, {"SMALLINT", 2},
                                                     {"INTEGER", 4}, {"BIGINT", 8},
                                                     {"FLOAT", 8},   {"ANSIDATE", 10}};
  if (const auto found = sizes.find(type); found != sizes.end()) return found->second;
  const size_t open = type.find('(');
  const uint64_t size =
      parse_integer(type.substr(open + 1, type.find_first_of(",)") - open - 1)).value_or(5);
  if (type.starts_with("CHAR(") || type.starts_with("BYTE(")) return size;
  if (type.starts_with("DECIMAL")) {
    return size <= 2 ? 1 : size <= 4 ? 2 : size <= 9 ? 4 : size <= 18 ? 8 : 16;
  }
  return std::nullopt;
}

}  // namespace

void LayoutReader::move_to(uint64_t position, const Statement& statement) {
  // In VARTEXT, people number the fields.
  if (!next_position_ && position == layout.fields.size() + 1) return;
  if (!next_position_) {
    throw statement.refusal("a position after a field of varying size", "write * in its place");
  }
  if (position < *next_position_) {
    throw statement.refusal("a field that overlaps or precedes an earlier one",
                            "list the fields in order, and take parts with SUBSTR in the DML");
  }
  if (position == *next_position_) return;
  layout.fields.push_back({fmt::format("gap_at_{}", *next_position_),
                           fmt::format("CHAR({})", position - *next_position_)});
  layout.has_gaps = true;
  next_position_ = position;
}

void LayoutReader::read_field(Statement& statement, bool is_filler) {
  const auto is_at_position = [&] {
    return statement.is_at({"*"}) || parse_integer(statement.peek());
  };
  Field field{is_filler && is_at_position() ? fmt::format("filler_{}", layout.fields.size() + 1)
                                            : statement.name()};
  if (!is_filler && !is_at_position()) {
    field.value = read_condition(statement, {"NULLIF", "DROP", "KEY"}).text;
  } else {
    if (!statement.accept("*")) move_to(statement.number(), statement);
    field.type = read_type(statement);
    const auto bytes = bytes_of(field.type);
    next_position_ =
        bytes && next_position_ ? std::optional(*next_position_ + *bytes) : std::nullopt;
  }
  if (statement.accept("NULLIF")) {
    field.null_condition = read_condition(statement, {"DROP", "KEY"}).text;
  }
  if (field.type.starts_with("CHAR(") && statement.accept({"DROP", "TRAILING", "BLANKS"})) {
    trimmed_.push_back(lower(field.name));
  }
  if (statement.is_at({"DROP"})) {
    throw statement.refusal("this DROP in a FIELD", "write TRIM in the DML");
  }
  statement.accept("KEY");
  if (!statement.is_done()) throw statement.unknown_option("a FIELD");
  layout.fields.push_back(std::move(field));
}

// A CHAR field loses its blanks in any case, but is given them back before a ||.
void LayoutReader::check_trimmed(std::vector<std::string> texts, const Statement& where) const {
  for (const auto& field : layout.fields) texts.push_back(field.value);
  for (const auto& text : texts) {
    for (const auto& name : trimmed_) {
      if (text.find("||") != std::string::npos && mentions(lower(text), name)) {
        throw where.refusal("|| beside a field with DROP TRAILING BLANKS",
                            "take out the DROP, and join TRIM(TRAILING FROM :field) in the DML");
      }
    }
  }
}

bool LayoutReader::take(Statement& statement) {
  const auto word = statement.accept_any({"FIELD", "FILLER", "TABLE"});
  if (!word) return false;
  if (!layout.table.empty() || (word == "TABLE" && !layout.fields.empty())) {
    throw statement.refusal("TABLE beside other fields", "list all the fields");
  }
  if (word == "TABLE") {
    layout.table = statement.table();
    statement.expect_end();
  } else {
    read_field(statement, word == "FILLER");
  }
  return true;
}

}  // namespace convoy::legacy
