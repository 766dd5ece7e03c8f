#include <fmt/core.h>

#include <bit>

#include "common/convert/spelling.h"
#include "common/text.h"
#include "coordinator/sniff/judge.h"

namespace convoy::sniff {
namespace {

using enum Evidence::Sign;

struct Order {
  Readings reading;
  Spelling long_years;
  Spelling short_years;
  Evidence::Sign future;
  std::string_view meaning;
};

constexpr auto orders =
    std::to_array<Order>({{day_first, Spelling::DayFirst, Spelling::ShortDayFirst, FutureDayFirst,
                           "the day comes first"},
                          {month_first, Spelling::MonthFirst, Spelling::ShortMonthFirst,
                           FutureMonthFirst, "the month comes first"},
                          {year_first, Spelling::YearFirst, Spelling::ShortYearFirst,
                           FutureYearFirst, "the year comes first"}});

// What a column's own dates say of their order.
struct Ballot {
  explicit Ballot(const Evidence& seen) : votes(seen.orders()) {
    const auto& shorts = seen.short_orders();
    has_short_years = !are_strays(shorts.total(), seen[Date] - shorts.total());
    if (has_short_years) votes += shorts;
    // No one writes 15-May-28 for 2015, unless some date can be read in no other way.
    const bool may_start_with_year = has_short_years && (seen[NamedMonth] < shorts.total() ||
                                                         shorts.only(year_first, day_first) > 0);
    left = votes.remaining(day_first | month_first | (may_start_with_year ? year_first : 0));
  }

  // Dates with other marks between their parts may well come from another program.
  char separator() const {
    const auto& text = votes.first().value;
    return text[text.find_first_not_of("0123456789", 1)];
  }

  Votes votes;
  bool has_short_years;
  Readings left;
};

Spellings spellings_of(Readings readings, bool has_short_years) {
  Spellings spellings = 0;
  for (const auto& order : orders) {
    if ((order.reading & readings) != 0) {
      spellings |= bit_of(has_short_years ? order.short_years : order.long_years);
    }
  }
  return spellings;
}

bool asks_about_counts(const Case& field) {
  const auto& seen = *field.seen;
  for (const auto& [sign, spelling, meaning] :
       {std::tuple{Serial, Spelling::Serial, "it counts days as Excel does: 45366 is 2024-03-15"},
        {EpochSeconds, Spelling::EpochSeconds, "it counts seconds since 1970, in UTC"},
        {EpochMilliseconds, Spelling::EpochMilliseconds,
         "it counts milliseconds since 1970, in UTC"}}) {
    if (field.is_new() || seen[sign] * 2 <= seen[Date]) continue;
    field.ask(field.at(seen.example(sign), "is a number, and not a date"), "--date-format",
              {{std::string(name_of(spelling)), meaning, bit_of(spelling)}});
    return true;
  }
  return false;
}

void ask_about_order(const Case& field, const Ballot& ballot) {
  std::vector<Doubt::Choice> choices;
  for (const auto& order : orders) {
    if ((order.reading & ballot.left) == 0) continue;
    const auto spelling = ballot.has_short_years ? order.short_years : order.long_years;
    const int64_t misfits = ballot.votes.total() - ballot.votes.fitting(order.reading);
    choices.insert(
        order.reading == ballot.votes.best(ballot.left) ? choices.begin() : choices.end(),
        {std::string(name_of(spelling)),
         std::string(order.meaning) +
             (misfits > 0 ? fmt::format(", which rejects {} of the dates", misfits) : ""),
         spellings_of(order.reading, true) | spellings_of(order.reading, false)});
  }
  field.ask(field.doubt_about(ballot.votes, ballot.left,
                              (ballot.left & year_first) == 0
                                  ? "may start with its day or its month"
                                  : "may have its day, month and year in several orders"),
            "--date-format", std::move(choices));
}

void ask_about_century(const Case& field, Readings reading) {
  const auto& order = *std::ranges::find(orders, reading, &Order::reading);
  const auto future = order.future;
  if ((*field.seen)[future] == 0 || field.target->declared.last_year) return;
  const auto& example = field.seen->example(future);
  std::string iso;
  respell_date(std::string_view(example.value).substr(1), order.short_years, iso);
  const auto year = parse_integer(iso.substr(0, 4)).value_or(0);
  const auto last_past = std::min(parse_integer(today().substr(0, 4)).value_or(0), year - 1);
  field.ask(field.at(example, "would be in the future, and its year has only two digits"),
            "--last-year",
            {{std::to_string(last_past),
              fmt::format("it is {}, and no year is after {}", year - 100, last_past)},
             {std::to_string(posix_last_year),
              fmt::format("it is {}, and 69 to 99 are 1969 to 1999", year)}});
}

void judge(const Case& field, Ballot ballot, const std::vector<Ballot>& all) {
  auto& seen = *field.seen;
  auto& reading = *field.reading;
  const auto& declared = field.target->declared;
  if (declared.dates) {
    reading.spellings = bit_of(*declared.dates);
    if (takes_short_years(*declared.dates)) {
      reading.notation.last_year = declared.last_year.value_or(posix_last_year);
    }
    return;
  }
  if (asks_about_counts(field) || field.gives_way(ballot.votes, ballot.votes.best(ballot.left))) {
    return;
  }
  if (!ballot.has_short_years && seen[FancyDate] == 0) {
    // Its few odd dates are rejects, and must not be read as another file's are.
    if (seen.short_orders().total() + seen[Serial] + seen[EpochSeconds] + seen[EpochMilliseconds] >
        0) {
      reading.spellings = bit_of(Spelling::Plain);
    }
    return;
  }
  if (!std::has_single_bit(ballot.left)) {
    Readings shown = 0;
    for (const auto& other : all) {
      const bool is_proved = std::has_single_bit(other.left) && other.votes.total() > 0 &&
                             std::has_single_bit(other.votes.alike(other.left));
      if (is_proved && other.separator() == ballot.separator()) shown |= other.left;
    }
    const int64_t misfits = ballot.votes.total() - ballot.votes.fitting(shown);
    if (std::has_single_bit(shown) && (shown & ballot.left) != 0 &&
        are_strays(misfits, ballot.votes.total())) {
      ballot.left = shown;
    }
  }
  if (std::has_single_bit(ballot.left)) {
    // 12/12/12 fits the year first too, but a reader that is told so takes no other order.
    const Readings alike =
        ballot.left == year_first ? year_first : ballot.votes.alike(ballot.left) & ~year_first;
    reading.spellings = spellings_of(alike, ballot.has_short_years);
  } else {
    ask_about_order(field, ballot);
  }
  if (!ballot.has_short_years) return;
  reading.notation.last_year = declared.last_year.value_or(posix_last_year);
  ask_about_century(field, ballot.votes.best(ballot.left));
}

}  // namespace

void judge_dates(const std::vector<Case>& cases) {
  std::vector<Ballot> ballots;
  for (const auto& field : cases) ballots.emplace_back(*field.seen);
  for (size_t i = 0; i < cases.size(); ++i) judge(cases[i], ballots[i], ballots);
}

}  // namespace convoy::sniff
