#include "worker/changes/scene.h"

#include <fmt/core.h>

#include "common/pg/ledger.h"
#include "common/text.h"

namespace convoy::changes {

std::vector<size_t> Scene::steps(std::optional<size_t> table) const {
  std::vector<size_t> found;
  for (size_t step = 0; step < plan->changes.changes.size(); ++step) {
    if (table.value_or(change(step).table) == change(step).table) found.push_back(step);
    if (change(step).inserts_if_missing) ++step;
  }
  return found;
}

std::vector<size_t> Scene::request(size_t step) const {
  const auto place = [&](size_t at) {
    return std::pair(plan->changes.tallies[change(at).tally].group, change(at).number);
  };
  std::vector<size_t> found;
  for (size_t at = step; at < plan->changes.changes.size() && place(at) == place(step); ++at) {
    found.push_back(at);
    if (change(at).inserts_if_missing) ++at;
  }
  return found;
}

// The columns get names that no table of the user's has.
std::string Scene::rows(const std::string& filter) const {
  std::string columns = "ctid AS convoy_id, place AS convoy_place, dataparcel AS convoy_record";
  for (size_t slot = 0; slot < plan->slots.size(); ++slot) {
    columns += fmt::format(", {0} AS convoy_{0}", pg::slot_column(slot));
  }
  return fmt::format("(SELECT {} FROM {} AS convoy_work WHERE {}) AS convoy_row", columns,
                     plan->tables.work, filter);
}

std::string Scene::row_at(const std::string& ctid) const {
  return "LATERAL " + rows(fmt::format("ctid = {} OFFSET 0", ctid));
}

std::string Scene::and_in_portion() const {
  return portion.count == 1 ? ""
                            : fmt::format(" AND ({} & 2147483647) % {} = {}", plan->changes.divider,
                                          portion.count, portion.number);
}

std::string Scene::waiting_for(size_t step) const {
  return likely(
      fmt::format("sqlstate IS NULL AND v1 = {}{}", change(step).branch, and_in_portion()));
}

bool Scene::attempt(const std::function<void()>& work) {
  const auto before = progress;
  try {
    session->run("SAVEPOINT faster");
    work();
    session->run("RELEASE faster");
    return true;
  } catch (const pg::Error& error) {
    if (!error.refuses_row() && !is_one_of(error.fields.sqlstate.substr(0, 2), {"42", "0A"})) throw;
    session->run("ROLLBACK TO faster; RELEASE faster");
    progress = before;
    return false;
  }
}

std::string likely(const std::string& condition) {
  return fmt::format("COALESCE({}, false)", condition);
}

}  // namespace convoy::changes
