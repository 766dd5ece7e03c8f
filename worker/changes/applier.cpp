#include "worker/changes/applier.h"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <limits>
#include <numeric>

#include "common/text.h"
#include "worker/changes/change_sql.h"
#include "worker/changes/fold.h"
#include "worker/changes/hot_keys.h"
#include "worker/changes/runner.h"
#include "worker/changes/turns.h"

namespace convoy {
namespace {

// Planning statements for sets would take longer than applying this many rows.
constexpr int64_t few_rows = 3;

std::string new_name() {
  static std::atomic<int> appliers = 0;
  return fmt::format("convoy_{}", ++appliers);
}

}  // namespace

class Applier::Work {
 public:
  Work(pg::Connection& session, const TargetPlan& plan)
      : session_(&session),
        plan_(&plan),
        current_(plan),
        scene_{&session, &current_, new_name()},
        outcomes_(scene_),
        runner_(scene_, outcomes_) {}

  Written apply(const Counts& so_far, const FilePaths& paths, Partition partition) {
    scene_.partition = partition;
    const auto limit = static_cast<int64_t>(
        std::min<uint64_t>(plan_->limits.rejected, std::numeric_limits<int64_t>::max()));
    scene_.rejects_allowed = limit - so_far.rejected - so_far.also_rejected;
    scene_.progress = {std::vector<int64_t>(plan_->changes.changes.size())};
    // A batch of Stream's is small beside its table, and should go by the table's index.
    const auto& key_hash = plan_->changes.key_hash;
    const auto rows = session_->run(fmt::format(
        "SET LOCAL work_mem = '64MB'; SET LOCAL jit = off; SET LOCAL random_page_cost = {}; "
        "SELECT count(*) - count(sqlstate), count(sqlstate), count(DISTINCT CASE WHEN sqlstate IS "
        "NULL THEN {} END) "
        "FROM {} WHERE sqlstate IS NOT NULL OR true{}",
        plan_->kind == TargetKind::Stream ? 0.1 : 1.1,
        key_hash.empty() ? "NULL::integer" : key_hash, plan_->tables.work,
        scene_.and_in_partition()));
    const int64_t waiting = rows.front().integer(0);
    keys_differ_ = rows.front().integer(2) == waiting;

    Written written{.split = application_id};
    auto& counts = written.counts;
    if (plan_->changes.deletes_once) {
      delete_once();
      counts.filtered = std::max<int64_t>(waiting - 1, 0);
    } else {
      if (!std::exchange(has_outcomes_table_, true)) outcomes_.create_table();
      if (waiting > 0) apply_all(waiting);
      outcomes_.settle(partition.number == 0 && rows.front().integer(1) > 0, paths, written);
    }
    session_->run("SET LOCAL random_page_cost TO DEFAULT");
    counts.tallies.resize(plan_->changes.tallies.size());
    if (scene_.may_go_on()) {
      counts.applied = waiting - counts.accounted();
      check_applied(counts.applied);
      add_tallies(counts);
    }
    counts.staged = -counts.accounted();
    return written;
  }

 private:
  // A row counts as applied for want of a note, so the server's own counts must bear that out.
  void check_applied(int64_t applied) const {
    const auto& counts = scene_.progress.changed;
    const auto changed = std::accumulate(counts.begin(), counts.end(), int64_t{0});
    if (plan_->changes.deletes_once ||
        (applied >= 0 && applied <= changed && (applied > 0 || changed == 0))) {
      return;
    }
    throw Failure(fmt::format(
        "the counts do not balance: {} rows seem applied, and {} were changed", applied, changed));
  }

  void add_tallies(Counts& counts) const {
    for (size_t change_index = 0; change_index < plan_->changes.changes.size(); ++change_index) {
      const auto& change = scene_.change(change_index);
      auto& [inserted, updated, deleted] = counts.tallies[change.tally];
      (change.verb == Verb::Insert   ? inserted
       : change.verb == Verb::Update ? updated
                                     : deleted) += scene_.progress.changed[change_index];
    }
  }

  // A DELETE with no fields runs even with no rows.
  void delete_once() {
    std::string filter;
    if (plan_->slots.size() > 1) {
      const auto first = session_->run(
          fmt::format("SELECT ctid, errorfieldname, errormsg FROM {} ORDER BY place LIMIT 1",
                      plan_->tables.work));
      if (first.empty()) return;
      const auto& row = first.front();
      if (!row.is_null(2)) {
        throw Failure(fmt::format("the row for the DELETE is refused: field {}: {}", row.text(1),
                                  row.text(2)));
      }
      filter = fmt::format("ctid = '{}'", row.text(0));
    }
    scene_.progress.changed[0] = session_->run(changes::plain_sql(scene_, 0, filter)).affected();
  }

  // Tables that do not go row by row have no bearing on any other.
  void apply_all(int64_t waiting) {
    const auto& targets = plan_->changes.targets;
    if (waiting > few_rows && plan_->changes.changes.back().branch > 0) suit_keys();
    std::vector<size_t> in_order;
    for (size_t table = 0; table < targets.size() && scene_.may_go_on(); ++table) {
      const auto method = waiting <= few_rows ? Method::RowByRow : targets[table].method;
      if ((method == Method::Fold && fold_table(table, waiting)) ||
          (method == Method::Rounds && runner_.run_turns(changes::turns_sql(scene_, table)))) {
        continue;
      }
      for (const size_t change_index : scene_.change_indexes(table)) {
        in_order.push_back(change_index);
      }
    }
    for (const size_t change_index : scene_.change_indexes()) {
      if (const auto request = scene_.request(change_index); request.size() > 1) {
        std::erase(in_order, request[1]);
      }
    }
    if (!in_order.empty()) runner_.run_in_order(changes::operations_sql(scene_, in_order));
  }

  void suit_keys() {
    std::set<uint32_t> busy;
    for (const auto& row : session_->run(fmt::format(
             "SELECT DISTINCT v1 FROM {} WHERE sqlstate IS NULL", plan_->tables.work))) {
      busy.insert(static_cast<uint32_t>(row.integer(0)));
    }
    current_.changes = plan_->changes;
    changes::widen_keys(current_.changes, busy);
  }

  // Keys with one operation take one statement for each change. Keys with more are folded, and so
  // are all keys if the server refuses a row. False, with nothing done, if the keys cannot be
  // computed.
  bool fold_table(size_t table, int64_t waiting) {
    const auto shape =
        shapes_.emplace(std::pair(table, current_.changes.targets[table].key), shapes_.size());
    const auto turns = scene_.own_table(fmt::format("turns{}", shape.first->second));
    const auto change_indexes = scene_.change_indexes(table);
    int64_t listed = 0;
    const auto list = [&](std::string_view condition) {
      const auto all = changes::turns_sql(scene_, table);
      if (!turn_tables_.contains(turns)) {
        session_->run(fmt::format("CREATE TEMP TABLE {} ON COMMIT DELETE ROWS AS {} WITH NO DATA",
                                  turns, all));
      }
      listed += session_
                    ->run(fmt::format("INSERT INTO {} SELECT * FROM ({}) AS turns WHERE {}", turns,
                                      all, condition))
                    .affected();
      turn_tables_.insert(turns);
    };
    const auto list_others = [&] {
      if (!keys_differ_ && !session_->run(changes::recurrence_sql(scene_, table)).empty()) {
        list("convoy_recurs OR convoy_turn = 0");
      }
    };
    const auto apply_singles = [&] {
      if (change_indexes.size() == 1 && listed == waiting) return;
      for (const size_t change_index : change_indexes) {
        auto filter = scene_.waiting_for(change_index);
        if (listed > 0) {
          filter += fmt::format(
              " AND NOT EXISTS (SELECT FROM {} WHERE convoy_id = convoy_work.ctid AND {})", turns,
              changes::likely(fmt::format("convoy_change = {}", change_index)));
        }
        const auto run = [&](const std::string& sql) {
          changes::record(session_->run(sql), change_index, scene_.progress);
        };
        const bool takes_all = listed == 0 && plan_->changes.changes.back().branch == 0;
        const auto count = takes_all ? std::optional(waiting) : std::nullopt;
        run(scene_.change(change_index).on_conflict.empty()
                ? changes::set_sql(scene_, change_index, filter, {}, count)
                : changes::upsert_sql(scene_, change_index, filter, count));
      }
    };
    if (!scene_.attempt(list_others)) return false;
    const bool has_recurrence = listed > 0;
    if (would_number_out_of_order(table, has_recurrence) || !scene_.attempt(apply_singles)) {
      // Even where no key recurs, an INSERT with NULL in its key may have turn 0.
      list(has_recurrence ? "NOT convoy_recurs AND convoy_turn > 0" : "true");
    }
    if (listed == 0) return true;
    if (has_recurrence) {
      scene_.attempt([&] { changes::set_hot_keys_apart(scene_, table, turns); });
    }
    const bool folded = scene_.attempt([&] { changes::fold(scene_, table, turns); });
    runner_.run_in_order(
        fmt::format("SELECT * FROM {} WHERE convoy_turn = 0 OR {}", turns, !folded));
    return true;
  }

  // A fold goes by each key's first operation, so that new rows draw from a sequence in input
  // order.
  bool would_number_out_of_order(size_t table, bool has_recurrence) const {
    const auto& columns = plan_->changes.targets[table].columns;
    const auto& all = plan_->changes.changes;
    const auto drawing = std::count_if(all.begin(), all.end(), [&](const Change& change) {
      return change.table == table && change.verb == Verb::Insert &&
             std::any_of(columns.begin(), columns.end(), [&](const TableColumn& column) {
               return column.varies && find_value(change.values, column.name) == nullptr;
             });
    });
    return drawing > (has_recurrence ? 0 : 1);
  }

  pg::Connection* session_;
  const TargetPlan* plan_;
  TargetPlan current_;  // With the keys that suit the rows at hand.
  changes::Scene scene_;
  changes::Outcomes outcomes_;
  changes::Runner runner_;
  bool has_outcomes_table_ = false;
  bool keys_differ_ = false;  // Known of the rows at hand.
  // A number for each table with each key that it has had.
  std::map<std::pair<size_t, std::vector<std::string>>, size_t> shapes_;
  std::set<std::string> turn_tables_;
};

Applier::Applier(pg::Connection& session, const TargetPlan& plan)
    : work_(std::make_unique<Work>(session, plan)) {}
Applier::Applier(Applier&&) noexcept = default;
Applier::~Applier() = default;

Written Applier::apply(const Counts& so_far, const FilePaths& paths, Partition partition) {
  return work_->apply(so_far, paths, partition);
}

}  // namespace convoy
