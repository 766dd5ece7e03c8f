#include "coordinator/frontends/legacy/layouts.h"

#include <fmt/core.h>

#include <algorithm>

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

bool joins(const script::Expression& value, const std::string& field, bool is_joined = false) {
  if (value.kind == script::Expression::Kind::Column) {
    return is_joined && same_word(value.text.value, field);
  }
  return std::ranges::any_of(value.operands, [&](const auto& operand) {
    return joins(operand, field, value.text.value == "||");
  });
}

std::optional<uint64_t> bytes_of(const script::ColumnType& type) {
  static const std::map<std::string, uint64_t> sizes{{"BYTEINT", 1}, {"SMALLINT", 2},
                                                     {"INTEGER", 4}, {"BIGINT", 8},
                                                     {"FLOAT", 8},   {"ANSIDATE", 10}};
  if (const auto found = sizes.find(type.name); found != sizes.end()) return found->second;
  const uint64_t size = type.sizes.empty() ? 5 : type.sizes[0];
  if (type.name == "CHAR" || (type.name == "BYTE" && !type.sizes.empty())) return size;
  if (type.name == "DECIMAL") {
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
  layout.fields.push_back(
      {statement.located(fmt::format("gap_at_{}", *next_position_)),
       script::ColumnType{"CHAR", {static_cast<int64_t>(position - *next_position_)}}});
  layout.has_gaps = true;
  next_position_ = position;
}

void LayoutReader::read_field(Statement& statement, bool is_filler) {
  const auto is_at_position = [&] {
    return statement.is_at({"*"}) || parse_integer(statement.peek());
  };
  Field field{statement.located(is_filler && is_at_position()
                                    ? fmt::format("filler_{}", layout.fields.size() + 1)
                                    : statement.name())};
  if (!is_filler && !is_at_position()) {
    field.value = read_expression(statement, {"NULLIF", "DROP", "KEY"});
  } else {
    if (!statement.accept("*")) move_to(statement.number(), statement);
    const auto bytes = bytes_of(field.type.emplace(read_type(statement)));
    next_position_ =
        bytes && next_position_ ? std::optional(*next_position_ + *bytes) : std::nullopt;
  }
  if (statement.accept("NULLIF")) {
    field.null_condition = read_expression(statement, {"DROP", "KEY"});
  }
  if (field.type && field.type->name == "CHAR" &&
      statement.accept({"DROP", "TRAILING", "BLANKS"})) {
    trimmed_.push_back(lower(field.name.value));
  }
  if (statement.is_at({"DROP"})) {
    throw statement.refusal("this DROP in a FIELD", "write TRIM in the DML");
  }
  statement.accept("KEY");
  if (!statement.is_done()) throw statement.unknown_option("a FIELD");
  layout.fields.push_back(std::move(field));
}

// A CHAR field loses its blanks in any case, but is given them back before a ||.
void LayoutReader::check_trimmed(const script::Group& group, const Statement& where) const {
  for (const auto& name : trimmed_) {
    const auto is_in_field = [&](const Field& field) {
      return field.value && joins(*field.value, name);
    };
    const auto is_in_sql = [&](const script::Statement& each) {
      return each.sql.value.find("||") != std::string::npos &&
             mentions(lower(each.sql.value), name);
    };
    if (std::ranges::any_of(layout.fields, is_in_field) ||
        std::ranges::any_of(group.statements, is_in_sql)) {
      throw where.refusal("|| beside a field with DROP TRAILING BLANKS",
                          "take out the DROP, and join TRIM(TRAILING FROM :field) in the DML");
    }
  }
}

bool LayoutReader::take(Statement& statement) {
  const auto word = statement.accept_any({"FIELD", "FILLER", "TABLE"});
  if (!word) return false;
  if (!layout.table.value.empty() || (word == "TABLE" && !layout.fields.empty())) {
    throw statement.refusal("TABLE beside other fields", "list all the fields");
  }
  if (word == "TABLE") {
    layout.table = statement.located(statement.table());
    statement.expect_end();
  } else {
    read_field(statement, word == "FILLER");
  }
  return true;
}

bool Layouts::take(Statement& statement) {
  if (open_ != nullptr && open_->take(statement)) return true;
  open_ = nullptr;
  if (!statement.accept("LAYOUT")) return false;
  open_ = &(named_[upper(statement.name())] = {});
  open_->layout.has_indicators = statement.accept("INDICATORS");
  if (!statement.is_done()) throw statement.unknown_option("LAYOUT");
  return true;
}

Task Layouts::read_import(Statement& statement,
                          const std::function<Application()>& read_application) const {
  Task task;
  auto& input = task.input.emplace();
  statement.expect("INFILE");
  set(input.reader, "FileName", statement.path(), statement);
  uint64_t first = 1;
  std::optional<uint64_t> last;
  std::optional<uint64_t> count;
  const LayoutReader* reader = nullptr;
  while (!statement.is_done()) {
    if (statement.accept("FROM")) {
      first = statement.number();
    } else if (statement.accept("FOR")) {
      count = statement.number();
    } else if (statement.accept("THRU")) {
      last = statement.number();
    } else if (statement.accept("AXSMOD")) {
      read_module(statement, input.reader);
    } else if (statement.accept({"FORMAT", "VARTEXT"})) {
      read_vartext(statement, input);
    } else if (statement.accept("FORMAT")) {
      input.format = read_format(statement);
    } else if (statement.accept("LAYOUT")) {
      const auto layout = named_.find(upper(statement.name()));
      if (layout == named_.end()) throw statement.error("no LAYOUT has this name");
      reader = &layout->second;
      input.layout = reader->layout;
    } else if (read_application && statement.accept("APPLY")) {
      task.applications.push_back(read_application());
    } else if (!statement.accept_any({"HOLD", "FREE"})) {
      throw statement.unknown_option("IMPORT");
    }
  }
  for (const auto& application : task.applications) {
    if (reader != nullptr) reader->check_trimmed(application.group, statement);
  }
  set_records(first, count ? first + *count - 1 : last, statement, input);
  if (is_one_of(input.format, {"Delimited", "Text"})) {
    set(input.reader, "AcceptExcessColumns", "YesWithoutLog", statement);
  }
  return task;
}

}  // namespace convoy::legacy
