#include "coordinator/frontends/bteq/report_settings.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "common/text.h"

namespace convoy::bteq {
namespace {

using legacy::Statement;
using report::ColumnSwitch;
using report::Style;
using Setting = std::function<void(Style&)>;

constexpr uint64_t widest_line = 1'048'575;
constexpr uint64_t longest_page = 65'535;
constexpr uint64_t highest_column = 2048;
constexpr size_t longest_text = 254;

template <class Value>
Setting assign(Value Style::*member, const Value& value) {
  return [=](Style& style) { style.*member = value; };
}

uint64_t number_between(Statement& in, uint64_t least, uint64_t most) {
  const auto value = parse_integer(in.peek()).value_or(-1);
  if (value < 0 || static_cast<uint64_t>(value) < least || static_cast<uint64_t>(value) > most) {
    throw in.error(fmt::format("a number from {} to {} is expected here", least, most));
  }
  return in.number();
}

// In quotes, perhaps as the hexadecimal '09'XC.
std::string text(Statement& in) {
  auto found = in.string();
  if (in.accept_any({"XC", "XB"})) {
    const auto digits = std::exchange(found, {});
    for (size_t i = 0; i < digits.size(); i += 2) {
      const int high = hex_value(digits[i]);
      const int low = hex_value(digits[i + 1]);
      if (high < 0 || high > 7 || low < 0) {
        throw in.error("pairs of hexadecimal digits up to 7F are expected here");
      }
      found += static_cast<char>(high * 16 + low);
    }
  }
  if (count_characters(found) > longest_text) {
    throw in.error(fmt::format("the text is longer than the limit of {} characters", longest_text));
  }
  return found;
}

// A command with neither word means ON.
bool is_on(Statement& in) { return in.accept_any({"ON", "OFF"}) != "OFF"; }

// None stands for ALL.
std::vector<size_t> numbers(Statement& in, uint64_t least) {
  std::vector<size_t> found;
  if (in.accept("ALL")) return found;
  while (!in.is_done()) {
    found.push_back(number_between(in, least, highest_column));
    in.accept(",");
  }
  return found;
}

template <bool Style::*Member>
Setting flag(Statement& in) {
  return assign(Member, is_on(in));
}

// The numbers are those of WITH clauses, and 0 that of the rows. Totals follow the rows' setting.
template <bool Style::*Member>
Setting flag_of_rows(Statement& in) {
  const bool value = is_on(in);
  const auto parts = numbers(in, 0);
  if (parts.empty() || std::ranges::count(parts, 0) > 0) return assign(Member, value);
  return [](Style&) {};
}

template <ColumnSwitch Style::*Member>
Setting columns(Statement& in) {
  const bool value = is_on(in);
  return [value, chosen = numbers(in, 1)](Style& style) {
    if (chosen.empty()) style.*Member = ColumnSwitch(value);
    for (const size_t column : chosen) (style.*Member).set(column, value);
  };
}

Setting width(Statement& in) { return assign(&Style::width, number_between(in, 20, widest_line)); }

Setting page_length(Statement& in) {
  return assign(&Style::page_length, number_between(in, 1, longest_page));
}

Setting separator(Statement& in) {
  auto value = Style().separator;
  if (in.is_at_quote()) {
    value = text(in);
  } else if (!in.is_done() && !in.is_at({"ALL"})) {
    value = legacy::is_word_character(in.peek()[0])
                ? std::string(number_between(in, 0, longest_text), ' ')
                : in.take();
  }
  in.accept("ALL");
  return assign(&Style::separator, value);
}

Setting null_text(Statement& in) {
  in.accept("AS");
  return assign(&Style::null_text, text(in));
}

std::string text_or_none(Statement& in) { return in.is_done() || in.accept("OFF") ? "" : text(in); }

template <bool HasDateAndPage>
Setting heading(Statement& in) {
  return [value = text_or_none(in)](Style& style) {
    style.heading = value;
    style.heading_has_date_and_page = HasDateAndPage && !value.empty();
  };
}

Setting footing(Statement& in) { return assign(&Style::footing, text_or_none(in)); }

Setting form_character(Statement& in) {
  if (!in.is_at_quote()) {
    return assign(&Style::feeds_forms, in.accept_any({"ON", "OFF", "DEFAULT", "D"}) == "ON");
  }
  if (text(in) != "\f") throw in.refusal("a FORMCHAR other than a form feed");
  return assign(&Style::feeds_forms, true);
}

// Rows and then columns. A star or 0 lifts the limit.
Setting return_limit(Statement& in) {
  const auto limit = [&]() -> std::optional<uint64_t> {
    const uint64_t value = in.is_done() || in.accept("*") ? 0 : in.number();
    in.accept(",");
    return value == 0 ? std::nullopt : std::optional(value);
  };
  const auto rows = limit();
  const bool names_columns = !in.is_done();
  return [rows, names_columns, most_columns = limit()](Style& style) {
    style.most_rows = rows;
    if (names_columns) style.most_columns = most_columns;
  };
}

Setting defaults(Statement& /*in*/) {
  return [](Style& style) { style = Style(); };
}

// RETCANCEL only saves time, since the count of rows is the same.
Setting ignored_flag(Statement& in) {
  is_on(in);
  return [](Style&) {};
}

// Every character takes one column, which keeps a value whole where BTEQ's default counts bytes.
Setting alignment(Statement& in) {
  if (in.is_at({"COLUMNS"})) throw in.unknown_option("REPORTALIGN");
  in.accept_any({"COMPATIBLE", "EQUALWIDTH"});
  return [](Style&) {};
}

// No blank line follows a report.
Setting trailing_lines(Statement& in) {
  in.accept_any({"DEFAULT", "BETWEEN", "AFTER"});
  if (in.accept_number().value_or(0) > 0) throw in.refusal("TRAILINGLINES above 0");
  return [](Style&) {};
}

struct Command {
  std::string_view name;
  Setting (*read)(Statement&);
};

constexpr auto commands = std::to_array<Command>({
    {"DEFAULTS", defaults},
    {"FC", form_character},
    {"FOLDLINE", columns<&Style::folds>},
    {"FOOTING", footing},
    {"FORMAT", flag<&Style::has_pages>},
    {"FORMCHAR", form_character},
    {"HEADING", heading<false>},
    {"NULL", null_text},
    {"OMIT", columns<&Style::omits>},
    {"PAGEBREAK", columns<&Style::breaks_page>},
    {"PAGELENGTH", page_length},
    {"REPORTALIGN", alignment},
    {"RETCANCEL", ignored_flag},
    {"RETLIMIT", return_limit},
    {"RTITLE", heading<true>},
    {"SEPARATOR", separator},
    {"SIDETITLES", flag_of_rows<&Style::has_side_titles>},
    {"SKIPDOUBLE", columns<&Style::skips_double>},
    {"SKIPLINE", columns<&Style::skips_line>},
    {"SUPPRESS", columns<&Style::suppresses>},
    {"TCTS", flag<&Style::blanks_control_characters>},
    {"TITLEDASHES", flag_of_rows<&Style::has_title_dashes>},
    {"TRAILINGLINES", trailing_lines},
    {"TRANSLATECTRLSTOSPACES", flag<&Style::blanks_control_characters>},
    {"UNDERLINE", columns<&Style::underlines>},
    {"WIDTH", width},
});

// By its name, or by three or more letters that start no other.
const Command* find_command(std::string_view word) {
  const Command* found = nullptr;
  size_t count = 0;
  for (const auto& command : commands) {
    if (same_word(command.name, word)) return &command;
    if (word.size() < 3 || !starts_with_word(command.name, word)) continue;
    found = &command;
    ++count;
  }
  return count == 1 ? found : nullptr;
}

}  // namespace

Setting read_report_setting(Statement& statement) {
  const auto* command = find_command(statement.peek());
  if (command == nullptr) return {};
  statement.take();
  statement.accept("=");
  auto setting = command->read(statement);
  statement.expect_end();
  return setting;
}

}  // namespace convoy::bteq
