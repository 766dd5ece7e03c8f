#include "worker/changes/runner.h"

#include <fmt/core.h>

#include <algorithm>

#include "common/pg/quote.h"
#include "worker/changes/change_sql.h"
#include "worker/operators/narrow.h"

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
      "DECLARE convoy_operations NO SCROLL CURSOR FOR SELECT convoy_id, convoy_step, {} "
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
      "convoy_turn, CASE WHEN convoy_turn > 0 THEN convoy_step END, convoy_place, convoy_step");
  if (!scene_->attempt([&] { page = scene_->session->run(sql); })) return false;
  drain(std::move(page));
  return true;
}

void Runner::run_in_order(const std::string& operations) {
  drain(scene_->session->run(declare("0", operations, "convoy_place, convoy_step")));
}

void Runner::drain(pg::Result page) {
  std::pair<int64_t, size_t> turn_and_step;
  std::vector<std::string> rows;
  const auto end_set = [&] {
    const auto [turn, step] = turn_and_step;
    const bool is_set = turn > 0 && rows.size() >= smallest_set;
    if (!is_set) {
      for (auto& row : rows) queue_.push_back({std::move(row), step});
    }
    if (is_set || queue_.size() >= 10 * widest_window) run_queue();
    if (is_set) run_set(step, rows);
    rows.clear();
  };
  for (; !page.empty() && scene_->may_go_on(); page = scene_->session->run(fetch)) {
    for (const auto& row : page) {
      const std::pair next(row.integer(2), static_cast<size_t>(row.integer(1)));
      if (next != turn_and_step || rows.size() == largest_set) end_set();
      turn_and_step = next;
      rows.push_back(row.text(0));
    }
  }
  end_set();
  run_queue();
  scene_->session->run("CLOSE convoy_operations");
}

// Without an index, every try at narrowing down would scan the table. So the rows are found once,
// and locked so that they keep their ctids.
std::optional<Runner::Pins> Runner::pin(size_t step, const std::vector<std::string>& rows) {
  const auto& change = scene_->change(step);
  const auto& columns = scene_->table_of(step).columns;
  if (change.verb == Verb::Insert ||
      std::any_of(columns.begin(), columns.end(), [&](const TableColumn& column) {
        return column.is_indexed && find_value(change.matches, column.name) != nullptr;
      })) {
    return std::nullopt;
  }
  const auto sql = fmt::format("{} LIMIT {} FOR NO KEY UPDATE OF {}",
                               found_sql(*scene_, step, one_of(rows)), most_pins, change.alias);
  pg::Result found;
  if (!scene_->attempt([&] { found = scene_->session->run(sql); }) || found.size() == most_pins) {
    return std::nullopt;
  }
  Pins pins;
  for (const auto& row : found) pins.emplace(row.text(0), row.text(1));
  return pins;
}

void Runner::run_set(size_t step, const std::vector<std::string>& rows) {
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
                             *scene_, step, one_of({rows.begin() + begin, rows.begin() + end}),
                             tids(begin, end));
                         auto error = try_writing(
                             session, [&] { record(session.run(sql), step, scene_->progress); });
                         if (error && end - begin == rows.size()) pins = pin(step, rows);
                         return error;
                       },
                       [&](size_t row, const pg::Error& error) {
                         refuse({rows[row], step}, error, tids(row, row + 1));
                         return scene_->may_go_on();
                       }});
}

// The calls for the operations at the front of the queue.
std::vector<pg::Call> Runner::next_calls(size_t most) {
  std::vector<pg::Call> calls{{"SAVEPOINT stretch"}};
  for (size_t i = 0; i < std::min(most, queue_.size()); ++i) {
    const auto& [row, step] = queue_[i];
    const bool plain = is_plain(*scene_, step);
    calls.push_back({fmt::format("{}_{}", scene_->name, step), row});
    if (prepared_.insert(step).second) {
      const std::string filter = "ctid = $1";
      scene_->session->prepare(calls.back().statement, plain ? plain_sql(*scene_, step, filter)
                                                             : set_sql(*scene_, step, filter));
    }
    // What comes next depends on its answer.
    if (plain && scene_->change(step).inserts_if_missing) break;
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
    const auto [results, error] =
        session.pipeline(next_calls(known_good > 0 ? known_good : window));
    if (!error) {
      for (size_t i = 1; i + 1 < results.size(); ++i) {
        const auto operation = std::move(queue_.front());
        queue_.pop_front();
        settle(operation, results[i]);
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

void Runner::settle(const Operation& operation, const pg::Result& result) {
  const size_t step = operation.step;
  if (!is_plain(*scene_, step)) return record(result, step, scene_->progress);
  const auto& change = scene_->change(step);
  const int64_t changed = result.affected();
  scene_->progress.changed[step] += changed;
  if (change.verb == Verb::Insert) {
    const bool met_twin = change.seeks_twins && change.sources.empty();
    if (changed == 0) outcomes_->add(operation, met_twin ? Event::Duplicate : Event::SetAside);
    return;
  }
  if (changed != 1) outcomes_->add(operation, changed == 0 ? Event::Missing : Event::Extra);
  if (changed == 0 && change.inserts_if_missing) queue_.push_front({operation.row, step + 1});
}

// An upsert fails as a whole. Its INSERT is to blame if its UPDATE finds nothing.
void Runner::refuse(Operation operation, const pg::Error& error, const std::string& tids) {
  if (scene_->change(operation.step).inserts_if_missing && !is_plain(*scene_, operation.step)) {
    bool is_missing = false;
    const auto probe =
        found_sql(*scene_, operation.step, one_of({operation.row}), tids) + " LIMIT 1";
    try_writing(*scene_->session, [&] { is_missing = scene_->session->run(probe).empty(); });
    if (is_missing) {
      outcomes_->add(operation, Event::Missing);
      ++operation.step;
    }
  }
  outcomes_->refuse(operation, error);
}

}  // namespace convoy::changes
