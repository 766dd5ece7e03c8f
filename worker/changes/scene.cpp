#include "worker/changes/scene.h"

#include <fmt/core.h>

#include "common/pg/work_table.h"
#include "common/text.h"

namespace convoy::changes {
namespace {

// The columns get names that no table of the user's has.
std::string rows_of(const TargetPlan& plan, std::string_view lateral, const std::string& filter) {
  const pg::WorkLayout layout(plan.slots);
  std::string columns = "ctid AS convoy_id, place AS convoy_place, dataparcel AS convoy_record";
  for (const auto& column : layout.columns()) {
    columns += fmt::format(", {0} AS convoy_{0}", column.name);
  }
  const auto query = fmt::format("{}(SELECT {} FROM {} AS convoy_work WHERE {})", lateral, columns,
                                 plan.tables.work, filter);
  if (!layout.has_arrays()) return query + " AS convoy_row";
  return fmt::format("({} AS convoy_packed{}) AS convoy_row", query, layout.unpacking("convoy_"));
}

}  // namespace

std::vector<size_t> Scene::change_indexes(std::optional<size_t> table) const {
  std::vector<size_t> found;
  for (size_t change_index = 0; change_index < plan->changes.changes.size(); ++change_index) {
    if (table.value_or(change(change_index).table) == change(change_index).table) {
      found.push_back(change_index);
    }
    if (change(change_index).inserts_if_missing) ++change_index;
  }
  return found;
}

std::vector<size_t> Scene::request(size_t change_index) const {
  const auto place = [&](size_t at) {
    return std::pair(plan->changes.tallies[change(at).tally].group, change(at).number);
  };
  std::vector<size_t> found;
  for (size_t at = change_index;
       at < plan->changes.changes.size() && place(at) == place(change_index); ++at) {
    found.push_back(at);
    if (change(at).inserts_if_missing) ++at;
  }
  return found;
}

std::string Scene::rows(const std::string& filter) const { return rows_of(*plan, "", filter); }

std::string Scene::row_at(const std::string& ctid) const {
  return rows_of(*plan, "LATERAL ", fmt::format("ctid = {} OFFSET 0", ctid));
}

std::string Scene::and_in_partition() const {
  return partition.count == 1
             ? ""
             : fmt::format(" AND ({} & 2147483647) % {} = {}", plan->changes.divider,
                           partition.count, partition.number);
}

std::string Scene::waiting_for(size_t change_index) const {
  return likely(fmt::format("sqlstate IS NULL AND v1 = {}{}", change(change_index).branch,
                            and_in_partition()));
}

bool Scene::attempt(const std::function<void()>& work) {
  const auto before = progress;
  try {
    session->run("SAVEPOINT faster");
    work();
    session->run("RELEASE faster");
    return true;
  } catch (const pg::Error& error) {
    // Class 54 is a limit of the server's, such as that on the entries of a select list.
    if (!error.refuses_row() &&
        !is_one_of(error.fields.sqlstate.substr(0, 2), {"42", "0A", "54"})) {
      throw;
    }
    session->run("ROLLBACK TO faster; RELEASE faster");
    progress = before;
    return false;
  }
}

std::string likely(const std::string& condition) {
  return fmt::format("COALESCE({}, false)", condition);
}

}  // namespace convoy::changes
