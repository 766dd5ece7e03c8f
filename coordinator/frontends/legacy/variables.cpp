#include "coordinator/frontends/legacy/variables.h"

#include <fmt/chrono.h>

#include <algorithm>

#include "coordinator/frontends/legacy/cutter.h"
#include "coordinator/state/home.h"

namespace convoy::legacy {
namespace {

std::optional<std::string> clock_value(const std::string& name, std::time_t began) {
  const auto time = fmt::localtime(began);
  if (name == "SYSDATE") return fmt::format("{:%y/%m/%d}", time);
  if (name == "SYSDATE4") return fmt::format("{:%Y/%m/%d}", time);
  if (name == "SYSDAY") return upper(fmt::format("{:%a}", time));
  if (name == "SYSTIME") return fmt::format("{:%H:%M:%S}", time);
  return std::nullopt;
}

// A statement may name a table with its database where TABLES has none, or the other way round.
size_t position_in(const std::vector<std::string>& tables, const std::string& table) {
  const auto whole = [](const std::string& name) { return lower(replace_all(name, "\"", "")); };
  const auto bare = [&](const std::string& name) {
    return whole(name.substr(name.rfind('.') + 1));
  };
  auto found = std::ranges::find(tables, whole(table), whole);
  if (found == tables.end()) found = std::ranges::find(tables, bare(table), whole);
  if (found == tables.end()) found = std::ranges::find(tables, bare(table), bare);
  return found - tables.begin();
}

Tally tally_of(const Variables::Run& run, size_t table) {
  const auto& totals = run.status->totals;
  if (run.tables.size() <= 1) return table == 0 ? totals.of_all_tables() : Tally();
  Tally sum;
  for (const auto& [name, tally] : totals.tables) {
    if (table < run.tables.size() && position_in(run.tables, name) == table) sum += tally;
  }
  return sum;
}

std::optional<int64_t> count_value(std::string name, const Variables::Run& run) {
  if (name == "SYSRC") return run.status->error_code;
  size_t table = 0;
  if (name.back() >= '1' && name.back() <= '5') {
    table = name.back() - '1';
    name.pop_back();
  }
  const auto& counts = run.status->totals.counts;
  const auto tally = tally_of(run, table);
  const std::map<std::string, int64_t> values{
      {"SYSINSCNT", tally.inserted},
      {"SYSUPDCNT", tally.updated},
      {"SYSDELCNT", tally.deleted},
      {"SYSETCNT", counts.rejected + counts.also_rejected},
      {"SYSUVCNT", counts.violations + counts.also_violations},
      {"SYSRCDCNT", counts.read},
      {"SYSAPLYCNT", counts.read - counts.filtered - counts.malformed},
      {"SYSNOAPLYCNT", counts.filtered},
      {"SYSRJCTCNT", counts.malformed}};
  const auto found = values.find(name);
  return found == values.end() ? std::nullopt : std::optional(found->second);
}

std::string system_value(const std::string& name, const Variables::Run& run,
                         const Statement& where) {
  if (run.status == nullptr) {
    throw where.refusal("a system variable in a job script", "run the script with its own utility");
  }
  if (name == "SYSOS") return "LINUX";
  if (name == "SYSUSER") return state::login_name();
  if (name == "SYSJOBNAME") return "CONVOY";
  if (const auto text = clock_value(name, run.began)) return *text;
  if (const auto count = count_value(name, run)) return std::to_string(*count);
  throw where.error("there is no system variable &" + printable(name),
                    "docs/utilities.md lists them");
}

}  // namespace

void Variables::set(const std::string& name, std::string value) {
  values_[upper(name)] = std::move(value);
}

// Inside quotes too. A dot ends a name, and && is one ampersand.
Statement Variables::substitute(const Statement& statement, const Run& run) const {
  const auto& written = statement.text();
  const std::string_view text = written.value;
  script::Text result;
  size_t from = 0;
  for (size_t at = text.find('&'); at != std::string_view::npos; at = text.find('&', from)) {
    result.append(written.part(from, at - from));
    const auto name = upper(first_word(text.substr(at + 1)));
    const auto found = values_.find(name);
    const bool is_known = found != values_.end() || name.starts_with("SYS");
    result.append({!is_known                ? "&"
                   : found != values_.end() ? found->second
                                            : system_value(name, run, statement),
                   written.location(at)});
    from = at + 1 + (is_known ? name.size() : 0);
    if (text.substr(from).starts_with(is_known ? '.' : '&')) ++from;
    if (result.value.size() > longest_statement) {
      throw statement.error("the statement is longer than the limit of 1 MB");
    }
  }
  result.append(written.part(from, text.size()));
  return {std::move(result), statement.has_dot()};
}

bool asks_for_return_code(const Statement& statement) {
  return upper(statement.text().value).find("&SYSRC") != std::string::npos;
}

}  // namespace convoy::legacy
