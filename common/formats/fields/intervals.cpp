#include "common/formats/fields/intervals.h"

#include <fmt/core.h>

#include <array>

#include "common/formats/fields/moments.h"

#include "common/take.h"

namespace convoy {
namespace {

using enum IntervalUnit;

// Months for the first two units, and microseconds for the others.
using Amount = __int128_t;

struct Unit {
  int64_t size;
  char separator;  // Before it.
  std::string_view word;
};
constexpr auto units = std::to_array<Unit>({{12, 0, "year"},
                                            {1, '-', "mon"},
                                            {86'400'000'000, 0, "day"},
                                            {3'600'000'000, ' ', "hour"},
                                            {60'000'000, ':', "minute"},
                                            {1'000'000, ':', "second"}});
constexpr size_t index_of(IntervalUnit unit) { return static_cast<size_t>(unit); }

// One sign, then a number for each unit from `first` to `last`.
std::optional<Amount> parse_parts(std::string_view text, IntervalUnit first, IntervalUnit last) {
  const bool negative = take(text, '-');
  if (!negative) take(text, '+');
  text = trim(text);
  Amount amount = 0;
  int64_t part = 0;
  for (size_t i = index_of(first); i <= index_of(last); ++i) {
    const bool leads = i == index_of(first);
    if ((!leads && !take(text, units[i].separator)) || take_digits(text, 12, part) == 0 ||
        (!leads && part >= units[i - 1].size / units[i].size)) {
      return std::nullopt;
    }
    amount += Amount{part} * units[i].size;
  }
  if (last == Second && take(text, '.')) {
    for (int digits = take_digits(text, 6, part); digits < 6; ++digits) part *= 10;
    amount += part;
  }
  if (!text.empty()) return std::nullopt;
  return negative ? -amount : amount;
}

std::string_view take_word(std::string_view& text) {
  const auto word = text.substr(0, text.find(' '));
  text = trim(text.substr(word.size()));
  return word;
}

// Such as "1 year -2 mons +3 days -04:05:06.5".
bool parse_words(std::string_view text, Amount& months, Amount& micros) {
  while (!text.empty()) {
    const auto number = take_word(text);
    auto first = Hour;
    auto last = Second;
    if (number.find(':') == std::string_view::npos) {
      auto word = take_word(text);
      if (word.ends_with('s')) word.remove_suffix(1);
      const auto* unit = std::find_if(units.begin(), units.end(), [&](const Unit& candidate) {
        return same_word(candidate.word, same_word(word, "month") ? "mon" : word);
      });
      if (unit == units.end()) return false;
      first = last = static_cast<IntervalUnit>(unit - units.begin());
    }
    const auto amount = parse_parts(number, first, last);
    if (!amount) return false;
    (first <= Month ? months : micros) += *amount;
  }
  return true;
}

}  // namespace

bool decode_interval(std::string_view bytes, const FieldLayout& layout, Buffer& out) {
  if (bytes.find_first_not_of('\0') == std::string_view::npos) return true;
  const auto amount = parse_parts(trim(bytes), layout.first_unit, layout.last_unit);
  if (!amount || *amount > INT64_MAX || *amount < -INT64_MAX) return false;
  auto rest = static_cast<int64_t>(*amount);
  const auto append_unit = [&](IntervalUnit unit) {
    const auto& [size, separator, word] = units[index_of(unit)];
    const int64_t count = rest / size;
    rest %= size;
    if (count == 0) return;
    out.append(fmt::format("{} {}{}{}", count, word, count == 1 ? "" : "s", rest == 0 ? "" : " "));
  };
  if (layout.first_unit <= Month) {
    append_unit(Year);
    append_unit(Month);
  } else if (layout.first_unit == Day) {
    append_unit(Day);
  }
  if (rest != 0 || *amount == 0) {
    const Moment time{.micros = std::abs(rest)};
    out.append(fmt::format("{}{:02}:{:02}:{:02}", rest < 0 ? "-" : "", time.hour(), time.minute(),
                           time.second()));
    append_fraction(out, time.micros, -1);
  }
  return true;
}

Verdict encode_interval(std::string_view text, const FieldLayout& layout, Buffer& out) {
  auto amount = parse_parts(text, layout.first_unit, layout.last_unit);
  if (!amount) {
    Amount months = 0;
    Amount micros = 0;
    if (!parse_words(text, months, micros)) return Verdict::Invalid;
    if ((layout.first_unit <= Month ? micros : months) != 0) return Verdict::WouldCut;
    amount = months + micros;
  }
  const size_t first = index_of(layout.first_unit);
  const Amount magnitude = *amount < 0 ? -*amount : *amount;
  const auto lead = fmt::format("{}", magnitude / units[first].size);
  if (std::ssize(lead) > layout.precision) return Verdict::OutOfRange;
  out.append(fmt::format("{:>{}}", (*amount < 0 ? "-" : "") + lead, layout.precision + 1));
  auto rest = static_cast<int64_t>(magnitude % units[first].size);
  for (size_t i = first + 1; i <= index_of(layout.last_unit); ++i) {
    out.append(units[i].separator);
    append_digits(out, rest / units[i].size, 2);
    rest %= units[i].size;
  }
  if (layout.last_unit != Second) return rest == 0 ? Verdict::Ok : Verdict::WouldCut;
  append_fraction(out, rest, layout.scale);
  return has_scale(rest, layout.scale) ? Verdict::Ok : Verdict::WouldCut;
}

}  // namespace convoy
