#include "coordinator/run/transfer/predecessors.h"

#include <fmt/core.h>

#include "common/pg/large_object.h"
#include "common/pg/quote.h"
#include "coordinator/log/console.h"
#include "coordinator/run/context/own_tables.h"
#include "coordinator/run/resume/committed_rows.h"
#include "coordinator/run/resume/dead_runs.h"
#include "coordinator/run/resume/same_input.h"

namespace convoy::run {
namespace {

// A query's rows depend on where it runs. Files are known by their content instead.
bool do_the_same(std::vector<Fingerprint> a, std::vector<Fingerprint> b, bool reads_query = false) {
  for (auto* parts : {&a, &b}) {
    std::erase_if(*parts, [&](const Fingerprint& fingerprint) {
      return is_one_of(fingerprint.part, {ledger_part, tolerances_part}) ||
             (fingerprint.part == plan::place_part && !reads_query);
    });
  }
  return a == b;
}

// A dead run's work on the target.
struct Remains {
  uint64_t run = 0;
  std::string step;
  TableState table;
  // These are null if only its ledger is here: it began with an earlier release, or has its
  // journal in another database.
  const JobState* job = nullptr;
  const StepState* state = nullptr;

  TargetPlan ledger() const { return ledger_plan(run, step, table); }
};

enum class Verdict : uint8_t { Stays, IsCleared, IsTakenOver };

class Predecessors {
 public:
  Predecessors(Context& context, const plan::Step& step, TableTarget& target,
               const std::vector<Fingerprint>& fingerprints)
      : context_(&context),
        step_(&step),
        target_(&target),
        database_(&target.database()),
        session_(&target.database().session()),
        fingerprints_(&fingerprints),
        own_(target.state()),
        has_begun_(target.ledger().read().has_committed() ||
                   context.journal.step(step.name).passes.has_loaded()) {}

  void settle() {
    for (const auto& object : journal::list_state_objects(*session_)) {
      if (object.run != context_->journal.state().run) settle_run(object);
    }
    auto ledgers = find_ledgers(*session_, target_->tables()[0], context_->work_schema);
    if (target_->output().log_table && !own_.ledger.empty()) ledgers.push_back(own_.ledger);
    for (const auto& ledger : ledgers) {
      if (!in_journals_.contains(ledger)) settle_ledger(ledger);
    }
    // Two dead runs must not stand in the way of each other's retries.
    if (obstacle_ && !has_begun_) throw DeadEnd(*obstacle_);
  }

 private:
  // A partition's rows are its parents' too.
  bool is_target(const std::vector<uint32_t>& oids) const {
    return !oids.empty() &&
           !session_
                ->run(
                    "SELECT FROM unnest($1::oid[]) AS a, unnest($2::oid[]) AS b WHERE a = b OR a "
                    "IN (SELECT "
                    "pg_partition_ancestors(b)) OR b IN (SELECT pg_partition_ancestors(a))",
                    {pg::array_of(oids), pg::array_of(own_.oids)})
                .empty();
  }
  bool concerns_target(const TableState& table) const {
    return table.is_with_journal && (table.name == own_.name || is_target(table.oids) ||
                                     (!table.ledger.empty() && table.ledger == own_.ledger));
  }
  std::string table_name() const { return target_->output().describe(); }

  void settle_run(const journal::StateObject& object) {
    const auto claim = database_->claim_run(object.run, {});
    if (!claim) return void(alive_.insert(object.run));
    if (!object.is_ours) {
      if (!is_target(object.half_loaded)) return;
      obstacle_.emplace(
          fmt::format("an unfinished run of the role {} may have left rows in {}", object.role,
                      table_name()),
          fmt::format("as that role, finish its job, or remove its rows and give it up with: {}",
                      give_up_command(*database_, object.run)));
      return;
    }
    auto job = journal::read_state_object(*session_, object);
    if (!job) return;
    if (context_->state_file.is_running_here(*job)) {
      alive_.insert(object.run);
      for (const auto& step : job->steps) {
        for (const auto& table : step.tables) in_journals_.insert(table.ledger);
      }
      return;
    }
    const bool was_superseded = job->is_superseded;
    std::set<Verdict> verdicts;
    for (auto& step : job->steps) {
      const size_t gone = std::erase_if(step.tables, [&](const TableState& table) {
        const bool is_concerned = concerns_target(table);
        job->is_superseded |= step.status == StepStatus::Done && is_concerned;
        const auto verdict = is_concerned || is_dropped(table)
                                 ? judge({job->run, step.name, table, &*job, &step})
                                 : Verdict::Stays;
        if (verdict == Verdict::Stays) in_journals_.insert(table.ledger);
        return *verdicts.insert(verdict).first != Verdict::Stays;
      });
      // Its own retry then does the step afresh.
      if (gone > 0 && step.tables.empty()) step = {step.name};
    }
    verdicts.erase(Verdict::Stays);
    if (!verdicts.empty()) {
      rewrite(object, *job, verdicts.contains(Verdict::IsTakenOver));
    } else if (job->is_superseded != was_superseded) {
      journal::write_state_object(*session_, object, *job);
    }
  }

  // Its ledger may be named after a table that has since been made anew.
  bool is_dropped(const TableState& table) const {
    return table.is_with_journal && catalog_xid_of(*session_, table.oids.at(0)) == 0;
  }

  void rewrite(const journal::StateObject& object, JobState& job, bool is_taken_over) {
    const bool has_ledgers = std::ranges::any_of(job.steps, [](const StepState& step) {
      return step.status != StepStatus::Done && !step.tables.empty();
    });
    // Its retry cannot know whether this step was finished, and must not repeat the other loads.
    if (is_taken_over && std::ranges::any_of(job.steps, [](const StepState& step) {
          return step.status == StepStatus::Done && !step.tables.empty();
        })) {
      job.is_over = true;
    } else if (is_taken_over && !has_ledgers) {
      job.steps.clear();
    }
    if (has_ledgers || job.has_progress()) {
      ++job.version;
      journal::write_state_object(*session_, object, job);
    } else {
      give_up(*database_, object, job);
      context_->state_file.remove_other(job);
    }
  }

  void settle_ledger(const std::string& ledger) {
    const auto claim = database_->borrow_name(ledger);
    if (!claim) return;
    const auto name = sql::parse_table_name(ledger);
    const bool is_own = ledger == own_.ledger;
    const TableState table{
        .oids = own_.oids,
        .ledger = ledger,
        .work = is_own ? own_.work
                       : with_ending({.schema = name.schema, .name = name.name}, "_work").sql()};
    if (!own_table_exists(*session_, ledger, OwnTable::Ledger)) return;
    // Waits for any commit that was under way when its coordinator died.
    session_->run(fmt::format("BEGIN; LOCK {} IN SHARE MODE; COMMIT", ledger));
    const auto writers = read_contents(*session_, ledger_plan(0, "", table)).others;
    for (const auto& writer : writers) {
      const auto& [run, step] = writer.first;
      if (run != context_->journal.state().run && !alive_.contains(run)) judge({run, step, table});
    }
    // A table's only ledger may have been kept on purpose, by DropLogTable.
    if (writers.empty() && !is_own && !name.name.ends_with("_ledger")) {
      release_ledger(*database_, ledger_plan(0, "", table));
    }
  }

  Verdict clear(const Remains& remains) {
    const auto ledger = remains.ledger();
    if (own_.ledger.empty() || remains.table.ledger != own_.ledger) {
      release_ledger(*database_, ledger);
    } else if (target_->ledger().exists()) {
      remove_entries(*session_, ledger);
    }
    return Verdict::IsCleared;
  }

  Verdict judge(Remains remains) {
    database_->fence(remains.run);
    const auto ledger = remains.ledger();
    auto found = read_ledger_if_any(*session_, ledger);
    const bool has_ledger = found.has_value();
    const auto contents = std::move(found).value_or(LedgerContents());
    if (context_->state_file.is_abandoned(remains.run)) return clear(remains);
    const bool has_committed = contents.has_committed();
    const auto* state = remains.state;
    if (state != nullptr && state->status == StepStatus::Done) {
      if (has_committed) clear(remains);
      if (concerns_target(remains.table)) check_not_repeated(remains);
      return Verdict::Stays;
    }
    // A farm's files are out of every other job's sight, and only its own retry finds them.
    if (state != nullptr && state->watched != 0) return Verdict::Stays;
    if (!has_ledger && state != nullptr && state->may_have_committed &&
        !find_committed_rows(*session_, remains.table, {}).is_empty) {
      return stand_in_way(
          remains, fmt::format("may have left rows in {}, and its ledger is gone", table_name()),
          "");
    }
    if (!has_committed) {
      // If another of its targets has rows, its retry will want this ledger too.
      const bool is_needed =
          state != nullptr && state->may_have_committed && state->tables.size() > 1;
      return is_needed || contents.is_paused ? Verdict::Stays : clear(remains);
    }
    const auto& counts = contents.counts;
    remains.table.xids = contents.xids;
    const auto rows = find_committed_rows(*session_, remains.table, counts);
    if (rows.are_gone || rows.is_empty) return clear(remains);
    if (has_begun_) return Verdict::Stays;
    const auto has_left =
        fmt::format("has left {} in {}", log::counted(counts.applied, "row"), table_name());
    if (remains.table.name == own_.name && remains.table.oids[0] != own_.oids[0]) {
      return stand_in_way(remains, has_left + ", which has since been made anew", "");
    }

    const bool is_same_work = state == nullptr || do_the_same(state->fingerprints, *fingerprints_);
    if (is_same_work && target_->ledger().can_take(ledger) &&
        holds_splits(*context_, *step_, contents.committed_splits(),
                     state != nullptr ? state->inputs.size() : 0, state) == Likeness::Same) {
      context_->notice(target_->logger(),
                       fmt::format("Taking over {}, which has committed {} of this input",
                                   describe(remains), log::counted(counts.applied, "row")));
      target_->ledger().take(ledger);
      has_begun_ = true;
      clear(remains);
      return Verdict::IsTakenOver;
    }
    return stand_in_way(
        remains,
        has_left + (is_same_work ? ", from other input" : ", by another script or command"),
        fmt::format("to finish it, run its job again on what it read from {}; ",
                    *contents.recorded[0].file));
  }

  Verdict stand_in_way(const Remains& remains, const std::string& problem,
                       const std::string& how_to_finish) {
    if (concerns_target(remains.table) || remains.job == nullptr) {
      obstacle_.emplace(
          describe(remains) + ' ' + problem,
          fmt::format("{}to give it up, remove those rows if they are not wanted, and run: {}",
                      how_to_finish, how_to_give_up(remains)));
    }
    return Verdict::Stays;
  }

  // A job that has been fixed beyond recognition must not repeat a step that its first run has
  // done.
  void check_not_repeated(const Remains& remains) {
    const auto& state = *remains.state;
    const bool reads_query = state.inputs.empty() && state.watched == 0;
    if (has_begun_ || !do_the_same(state.fingerprints, *fingerprints_, reads_query)) return;
    const auto& counts = state.result.targets.at(remains.table.target).counts;
    if (counts.applied == 0) return;
    const auto file = reads_query ? "this query" : find_shared_file(*context_, *step_, state);
    if (!file || target_->is_empty() ||
        find_committed_rows(*session_, remains.table, counts).are_gone) {
      return;
    }
    obstacle_.emplace(
        fmt::format("{} has already loaded the rows of {} into {}", describe(remains),
                    printable(*file), table_name()),
        fmt::format(
            "to finish it, run its job again with the steps and files that it has done as they "
            "were, or pass this step over with -s; to load them again, first run: {}",
            how_to_give_up(remains)));
  }

  static std::string describe(const Remains& remains) {
    return remains.job != nullptr ? "the unfinished run that began as " + remains.job->first_job_id
                                  : "an unfinished run with the ledger " + remains.table.ledger;
  }
  std::string how_to_give_up(const Remains& remains) const {
    return remains.job != nullptr ? give_up_command(*database_, remains.run)
                                  : "DROP TABLE " + remains.table.ledger;
  }

  Context* context_;
  const plan::Step* step_;
  TableTarget* target_;
  Database* database_;
  pg::Connection* session_;
  const std::vector<Fingerprint>* fingerprints_;
  TableState own_;
  bool has_begun_;  // The step has rows in the target, its own or ones that it has taken over.
  std::set<uint64_t> alive_;
  std::set<std::string> in_journals_;  // Ledgers that have been dealt with.
  std::optional<DeadEnd> obstacle_;
};

}  // namespace

void settle_dead_runs(Context& context, const plan::Step& step, TableTarget& target,
                      const std::vector<Fingerprint>& fingerprints) {
  Predecessors(context, step, target, fingerprints).settle();
}

}  // namespace convoy::run
