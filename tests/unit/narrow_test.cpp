#include "worker/sinks/table/narrow.h"

#include <fmt/core.h>
#include <gtest/gtest.h>

#include <set>

#include "tests/support/chance.h"

namespace convoy::test {
namespace {

enum class Hint : uint8_t { None, FirstBadRow, AnyRow };

struct Result {
  std::string fates;  // For each row in the order settled: + written, - refused.
  int statements = 0;
  size_t wasted_rows = 0;  // Written, and then undone.
};

Result run(size_t count, const std::set<size_t>& bad, Hint hint) {
  Result result;
  const auto write = [&](size_t begin, size_t end) -> std::optional<pg::Error> {
    ++result.statements;
    const auto first = bad.lower_bound(begin);
    if (first == bad.end() || *first >= end) {
      result.fates.append(end - begin, begin == result.fates.size() ? '+' : '?');
      return std::nullopt;
    }
    result.wasted_rows += *first - begin;
    const size_t line = hint == Hint::FirstBadRow ? *first - begin + 1 : (begin * 7 + end) % 50;
    return pg::Error({.sqlstate = "23514",
                      .context = hint == Hint::None ? "" : fmt::format("COPY t, line {}", line)});
  };
  narrow(count, {write, [&](size_t row, const pg::Error&) {
                   result.fates += row == result.fates.size() ? '-' : '?';
                   return true;
                 }});
  return result;
}

TEST(Narrow, SettlesEachRowOnceAndInOrderWhateverTheHints) {
  for_all([]() -> std::string {
    std::string expected;
    std::set<size_t> bad;
    for (int runs = between(0, 8); runs > 0; --runs) {
      expected.append(between(0, 20), '+');
      if (between(0, 5) == 0) continue;
      bad.insert(expected.size());
      expected += '-';
    }
    const auto fates = run(expected.size(), bad, static_cast<Hint>(between(0, 2))).fates;
    return fates == expected ? "" : fates + " instead of " + expected;
  });
}

TEST(Narrow, NeedsFewStatementsForFewBadRows) {
  std::set<size_t> bad;
  for (size_t row = 999; row < 100'000; row += 1000) bad.insert(row);
  const auto named = run(100'000, bad, Hint::FirstBadRow);
  EXPECT_LE(named.statements, 600);
  EXPECT_LE(named.wasted_rows, 30'000U);
  EXPECT_LE(run(100'000, bad, Hint::None).statements, 1400);
}

}  // namespace
}  // namespace convoy::test
