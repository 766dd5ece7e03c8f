#include "worker/changes/runner.h"

#include <fmt/core.h>

#include <algorithm>

#include "common/pg/quote.h"
#include "worker/changes/change_sql.h"
#include "worker/sinks/table/narrow.h"

namespace convoy::changes {
namespace {

constexpr size_t widest_window = 1000;
constexpr size_t largest_set = 100'000;
constexpr size_t most_pins = 2 * largest_set;
// Fewer rows cost less through statements that are planned already.
constexpr size_t smallest_set = 4;
constexpr const char* fetch = "FETCH 10000 FROM convoy_operations";

std::string declare(const std::string& list, const std::string& query, const std::string& order) {
  return fmt::format(
      "DECLARE convoy_operations NO SCROLL CURSOR FOR SELECT convoy_id, convoy_change, {} "
      "FROM ({}) AS operations ORDER BY {}; {}",
      list, query, order, fetch);
}

std::string one_of(const std::vector<std::string>& rows) {
  return fmt::format("ctid = ANY ('{}')", pg::array_of(rows));
}

}  // namespace

bool Runner::run_turns(const std::string& turns) {
  pg::Result page;
  const auto sql = declare(
      "convoy_turn", turns,
      "convoy_turn, CASE WHEN convoy_turn > 0 THEN convoy_change END, convoy_place, convoy_change");
  if (!scene_->attempt([&] { page = scene_->session->run(sql); })) return false;
  drain(std::move(page));
  return true;
}

void Runner::run_in_order(const std::string& operations) {
  drain(scene_->session->run(declare("0", operations, "convoy_place, convoy_change")));
}

void Runner::drain(pg::Result page) {
  std::pair<int64_t, size_t> turn_and_change;
  std::vector<std::string> rows;
  const auto end_set = [&] {
    const auto [turn, change_index] = turn_and_change;
    const bool is_set = turn > 0 && rows.size() >= smallest_set;
    if (!is_set) {
      for (auto& row : rows) queue_.push_back({std::move(row), change_index});
    }
    if (is_set || queue_.size() >= 10 * widest_window) run_queue();
    if (is_set) run_set(change_index, rows);
    rows.clear();
  };
  for (; !page.empty() && scene_->may_go_on(); page = scene_->session->run(fetch)) {
    for (const auto& row : page) {
      const std::pair next(row.integer(2), static_cast<size_t>(row.integer(1)));
      if (next != turn_and_change || rows.size() == largest_set) end_set();
      turn_and_change = next;
      rows.push_back(row.text(0));
    }
  }
  end_set();
  run_queue();
  scene_->session->run("CLOSE convoy_operations");
}

// Without an index, every try at narrowing down would scan the table. So the rows are found once,
// and locked so that they keep their ctids.
std::optional<Runner::Pins> Runner::pin(size_t change_index, const std::vector<std::string>& rows) {
  const auto& change = scene_->change(change_index);
  const auto& columns = scene_->table_of(change_index).columns;
  if (change.verb == Verb::Insert ||
      std::any_of(columns.begin(), columns.end(), [&](const TableColumn& column) {
        return column.is_indexed && find_value(change.matches, column.name) != nullptr;
      })) {
    return std::nullopt;
  }
  const auto sql =
      fmt::format("{} LIMIT {} FOR NO KEY UPDATE OF {}",
                  found_sql(*scene_, change_index, one_of(rows)), most_pins, change.alias);
  pg::Result found;
  if (!scene_->attempt([&] { found = scene_->session->run(sql); }) || found.size() == most_pins) {
    return std::nullopt;
  }
  Pins pins;
  for (const auto& row : found) pins.emplace(row.text(0), row.text(1));
  return pins;
}

void Runner::run_set(size_t change_index, const std::vector<std::string>& rows) {
  if (!scene_->may_go_on()) return;
  auto& session = *scene_->session;
  std::optional<Pins> pins;
  const auto tids = [&](size_t begin, size_t end) {
    if (!pins) return std::string();
    std::vector<std::string> found;
    for (size_t i = begin; i < end; ++i) {
      for (auto [at, last] = pins->equal_range(rows[i]); at != last; ++at) {
        found.push_back(at->second);
      }
    }
    return pg::array_of(found);
  };
  narrow(rows.size(), {[&](size_t begin, size_t end) {
                         const auto sql = set_sql(
                             *scene_, change_index,
                             one_of({rows.begin() + begin, rows.begin() + end}), tids(begin, end));
                         auto error = try_writing(session, [&] {
                           record(session.run(sql), change_index, scene_->progress);
                         });
                         if (error && end - begin == rows.size()) pins = pin(change_index, rows);
                         return error;
                       },
                       [&](size_t row, const pg::Error& error) {
                         refuse({rows[row], change_index}, error, tids(row, row + 1));
                         return scene_->may_go_on();
                       }});
}

pg::Call Runner::call_for(const Operation& operation) {
  const auto& [row, change_index] = operation;
  pg::Call call{fmt::format("{}_{}", scene_->name, change_index), row};
  if (prepared_.insert(change_index).second) {
    const std::string filter = "ctid = $1";
    scene_->session->prepare(call.statement, is_plain(*scene_, change_index)
                                                 ? plain_sql(*scene_, change_index, filter)
                                                 : set_sql(*scene_, change_index, filter));
  }
  return call;
}

// An error or a duplicate undoes the whole request. Finding no row does not.
void Runner::run_request(const std::string& row, const std::vector<size_t>& change_indexes) {
  auto& session = *scene_->session;
  std::vector<std::pair<Operation, pg::Result>> done;
  std::optional<size_t> twin;
  Operation operation{row};
  const auto run = [&](size_t change_index) {
    operation.change_index = change_index;
    const auto [results, error] = session.pipeline({call_for(operation)});
    if (error) throw pg::Error(*error);
    done.emplace_back(operation, results.at(0));
    twin = change_with_twin(*scene_, change_index, results[0]);
  };
  std::optional<pg::Error> refusal;
  session.run("SAVEPOINT request");
  try {
    for (size_t i = 0; i < change_indexes.size() && !twin; ++i) {
      run(change_indexes[i]);
      if (needs_insert(change_indexes[i], done.back().second)) run(change_indexes[i] + 1);
    }
  } catch (const pg::Error& error) {
    if (!error.refuses_row()) throw;
    refusal = error;
  }
  if (!refusal && !twin) {
    session.run("RELEASE request");
    for (const auto& [applied, result] : done) settle(applied, result);
    return;
  }
  session.run("ROLLBACK TO request; RELEASE request");
  if (refusal) outcomes_->refuse(operation, *refusal);
  if (twin) outcomes_->add({row, *twin}, Event::Duplicate);
  for (size_t i = 1; i < change_indexes.size(); ++i) outcomes_->add(operation, Event::SetAside);
}

// The calls for the operations at the front of the queue, up to any request.
std::vector<pg::Call> Runner::next_calls(size_t most) {
  std::vector<pg::Call> calls{{"SAVEPOINT stretch"}};
  for (size_t i = 0; i < std::min(most, queue_.size()); ++i) {
    const size_t change_index = queue_[i].change_index;
    if (scene_->request(change_index).size() > 1) break;
    calls.push_back(call_for(queue_[i]));
    // What comes next depends on its answer.
    if (is_plain(*scene_, change_index) && scene_->change(change_index).inserts_if_missing) break;
  }
  calls.push_back({"RELEASE stretch"});
  return calls;
}

// A failure undoes its whole window, so the operations before it run again, and an operation is
// refused only when it has failed at the front.
void Runner::run_queue() {
  if (queue_.empty()) return;
  auto& session = *scene_->session;
  // A plan is kept while its table grows, and must not be one that suits only an empty table.
  session.run("SET LOCAL enable_seqscan = off");
  size_t window = 16;
  for (size_t known_good = 0; !queue_.empty() && scene_->may_go_on();) {
    if (const auto change_indexes = scene_->request(queue_.front().change_index);
        change_indexes.size() > 1) {
      run_request(queue_.front().row, change_indexes);
      queue_.pop_front();
      continue;
    }
    const auto [results, error] =
        session.pipeline(next_calls(known_good > 0 ? known_good : window));
    if (!error) {
      for (size_t i = 1; i + 1 < results.size(); ++i) {
        const auto operation = std::move(queue_.front());
        queue_.pop_front();
        settle(operation, results[i]);
        if (needs_insert(operation.change_index, results[i])) {
          queue_.push_front({operation.row, operation.change_index + 1});
        }
      }
      if (std::exchange(known_good, 0) == 0) window = std::min(window * 2, widest_window);
      continue;
    }
    if (!error->refuses_row() || results.empty()) throw pg::Error(*error);
    session.run("ROLLBACK TO stretch; RELEASE stretch");
    known_good = results.size() - 1;
    if (known_good > 0) continue;
    refuse(queue_.front(), *error);
    queue_.pop_front();
    window = std::max<size_t>(window / 8, 2);
  }
  queue_.clear();
  session.run("SET LOCAL enable_seqscan TO DEFAULT");
}

bool Runner::needs_insert(size_t change_index, const pg::Result& result) const {
  return scene_->change(change_index).inserts_if_missing && is_plain(*scene_, change_index) &&
         result.affected() == 0;
}

void Runner::settle(const Operation& operation, const pg::Result& result) {
  const size_t change_index = operation.change_index;
  if (!is_plain(*scene_, change_index)) return record(result, change_index, scene_->progress);
  const auto& change = scene_->change(change_index);
  const int64_t changed = result.affected();
  scene_->progress.changed[change_index] += changed;
  if (change.verb == Verb::Insert) {
    const bool met_twin = change_with_twin(*scene_, change_index, result).has_value();
    if (changed == 0) outcomes_->add(operation, met_twin ? Event::Duplicate : Event::SetAside);
    return;
  }
  if (changed != 1) outcomes_->add(operation, changed == 0 ? Event::Missing : Event::Extra);
}

// An upsert fails as a whole. Its INSERT is to blame if its UPDATE finds nothing.
void Runner::refuse(Operation operation, const pg::Error& error, const std::string& tids) {
  if (scene_->change(operation.change_index).inserts_if_missing &&
      !is_plain(*scene_, operation.change_index)) {
    bool is_missing = false;
    const auto probe =
        found_sql(*scene_, operation.change_index, one_of({operation.row}), tids) + " LIMIT 1";
    try_writing(*scene_->session, [&] { is_missing = scene_->session->run(probe).empty(); });
    if (is_missing) {
      outcomes_->add(operation, Event::Missing);
      ++operation.change_index;
    }
  }
  outcomes_->refuse(operation, error);
}

}  // namespace convoy::changes
