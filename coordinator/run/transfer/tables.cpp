#include "coordinator/run/transfer/tables.h"

#include <fmt/core.h>
#include <map>
#include "common/hash.h"
#include "common/pg/column_types.h"
#include "common/pg/indexes.h"
#include "coordinator/plan/bind/bind_inserts.h"
#include "coordinator/run/context/own_tables.h"
#include "coordinator/run/resume/committed_rows.h"
#include "coordinator/run/resume/dead_runs.h"
#include "coordinator/run/resume/same_input.h"
#include "coordinator/run/resume/unlogged.h"
#include "coordinator/run/transfer/predecessors.h"

namespace convoy::run {
namespace {

constexpr uint64_t rows_per_partition = 20'000;
constexpr Seconds cleanup_patience{10};

void check_parent(TableTarget& child, TableTarget& parent) {
  const bool comes_late =
      child.plan().kind == TargetKind::Stream && parent.plan().kind != TargetKind::Stream;
  if (!comes_late && child.shares_sessions(parent)) return;
  throw Failure(fmt::format("{} has a foreign key to {}, whose new rows it could not see",
                            child.output().describe(), parent.output().describe()),
                comes_late ? "fill the parent in an earlier step, or with a Stream too"
                           : "give both targets the same TdpId, UserName and UserPassword");
}

// These decide only the fate of bad records.
Fingerprint fingerprint_of_tolerances(const std::vector<SourcePlan>& sources) {
  std::string text;
  for (const auto& source : sources) {
    const auto& reader = source.reader;
    text +=
        fmt::format("{} {} {}", static_cast<int>(reader.excess_fields),
                    static_cast<int>(reader.missing_fields), static_cast<int>(reader.long_fields));
    for (const auto& field : reader.fields) text += fmt::format(" {}", field.max_characters);
    if (source.conversions.is_lossy) text += " lossy";
  }
  return {std::string(tolerances_part), hash_bytes(text)};
}

}  // namespace

Tables::Tables(Context& context, Databases& databases, const plan::Step& step)
    : context_(&context), step_(&step), state_(&context.journal.step(step.name)) {
  const auto& targets = std::get<plan::Transfer>(step.work).targets;
  for (uint32_t i = 0; i < targets.size(); ++i) {
    if (std::holds_alternative<plan::TableOutput>(targets[i].output)) {
      targets_.emplace_back(context, databases, targets[i], i);
    }
  }
}

void Tables::note_missing_tables() {
  state_->lacks_target = false;
  for (auto& target : targets_) {
    state_->lacks_target |= target.lacks_table() && !state_->may_have_committed;
  }
}

void Tables::check_resumable(const std::vector<Fingerprint>& fingerprints) {
  for (auto& target : targets_) {
    if (!state_->may_have_committed) continue;
    const bool has_ledger = target.ledger().exists();
    if (!has_ledger || target.ledger().read().has_committed()) {
      context_->check_unchanged(*state_, fingerprints);
    }
    if (!has_ledger) {
      throw context_->cannot_resume(
          fmt::format("step {} has committed rows, and its ledger for {} is gone", step_->name,
                      target.output().describe()));
    }
  }
}

void Tables::note_tables() {
  const auto earlier = std::exchange(state_->tables, {});
  for (auto& target : targets_) {
    auto& table = state_->tables.emplace_back(target.state());
    const auto before = std::ranges::find(earlier, table.oids, &TableState::oids);
    if (before != earlier.end() && state_->may_have_committed) {
      table.changes = before->changes;
      table.catalog_xid = before->catalog_xid;
    } else {
      table.catalog_xid = catalog_xid_of(target.database().session(), table.oids[0]);
    }
  }
}

void Tables::note_row_changes() {
  auto table = state_->tables.begin();
  for (auto& target : targets_) {
    table->changes = count_row_changes(target.open().session(), table->oids[0]);
    ++table;
  }
}

// The rows of a pass are its files' business: they are archived whatever becomes of the rows.
void Tables::check_committed_rows(TableTarget& target, TableState table) {
  const auto contents = target.ledger().read();
  if (!contents.has_committed() || context_->accepts_missing_rows || has_passes()) return;
  table.xids = contents.xids;
  const auto rows = find_committed_rows(target.database().session(), table, contents.total());
  if (rows.are_all_there()) return warn_if_uncounted(*context_, rows);
  lacks_rows_ = !rows.are_gone || contents.has_paused_rows;
  if (lacks_rows_) throw rows_are_missing(*context_, rows);
  context_->notice(target.logger(),
                   fmt::format("note: {}, so they are loaded again", rows.describe()));
  target.ledger().clear();
}

// Rows of related targets must meet in one session and in order, which only staging gives.
void Tables::order_by_foreign_keys() {
  for (auto& target : targets_) {
    for (auto& other : targets_) {
      const bool is_child = &other != &target && target.refers_to(other);
      if (is_child) check_parent(target, other);
      if (is_child || (&other != &target && target.shares_a_table(other))) path_ = Path::Staged;
    }
  }
  order_.clear();
  for (const auto* target : parents_first()) order_.push_back(target->number());
}

std::vector<TableTarget*> Tables::parents_first() {
  std::vector<TableTarget*> left;
  for (auto& target : targets_) left.push_back(&target);
  std::vector<TableTarget*> order;
  while (!left.empty()) {
    auto next = std::find_if(left.begin(), left.end(), [&](TableTarget* child) {
      return std::none_of(left.begin(), left.end(), [&](const TableTarget* parent) {
        return parent != child && child->refers_to(*parent);
      });
    });
    if (next == left.end()) next = left.begin();
    order.push_back(*next);
    left.erase(next);
  }
  return order;
}

bool Tables::is_one_commit() const {
  const auto& transfer = std::get<plan::Transfer>(step_->work);
  return context_->checkpoint_interval.count() == 0 && transfer.targets.size() == 1 &&
         !has_passes();
}

bool Tables::has_passes() const { return std::get<plan::Transfer>(step_->work).archives(); }

void Tables::bind(const plan::Rows& rows, const std::vector<FileStamp>& files) {
  const auto& written = std::get<plan::Transfer>(step_->work).targets;
  std::set<std::string> taken;
  auto fingerprints = step_->fingerprints;
  const auto sample = targets_.empty() ? std::nullopt : hash_of_work(*step_, files);
  for (auto& target : targets_) {
    target.bind(
        rows.sources.empty() ? plan::Columns() : plan::columns_for(written[target.number()], rows),
        {context_->journal.state().run, step_->name, context_->journal.state().first_job_id},
        taken);
    const auto earlier = std::ranges::find(state_->tables, target.number(), &TableState::target);
    target.choose_ledger(earlier == state_->tables.end() ? nullptr : &*earlier);
    // Checkpoints and passes would each have to go through all the hashes again.
    auto& hashes_rows = target.plan().target.hashes_rows;
    hashes_rows &= is_one_commit() && !target.output().pauses && !rows.sources.empty();
    if (hashes_rows) target.plan().path = Path::Direct;
    context_->detail(target.logger(), "preparing target table");
    for (auto& part : target.fingerprints()) fingerprints.push_back(std::move(part));
    if (sample) target.claim_input(*sample);
    target.claim();
    target.database().fence();
    path_ = std::max(path_, target.plan().path);
  }
  order_by_foreign_keys();
  check_resumable(fingerprints);
  // Last, because it may change in the middle of a load; what is only staged is then staged again.
  fingerprints.push_back(fingerprint_of_tolerances(rows.sources));
  note_tables();
  const bool discards_staged = state_->fingerprints != fingerprints;
  if (state_->fingerprints.empty()) state_->fingerprints = fingerprints;
  state_->watched = hash_of_watched(std::get<plan::Transfer>(step_->work));
  // The journal names a ledger before it exists, so that none is ever left unknown.
  context_->journal.begin_transfer();
  are_owned_ = true;
  bool has_committed = false;
  auto table = state_->tables.begin();
  for (auto& target : targets_) {
    settle_dead_runs(*context_, *step_, target, fingerprints);
    check_committed_rows(target, *table++);
    const auto contents = target.ledger().open(path_, discards_staged);
    if (rows.sources.empty() && !contents.has_paused_rows) {
      throw Failure(
          "there are no rows to apply: the step has no SELECT, and no job with PauseAcq has left "
          "any");
    }
    first_file_ = std::max(first_file_, contents.first_file);
    had_staged_ |= !contents.recorded.empty();
    has_committed |= contents.has_committed();
    for (const auto& entry : contents.recorded) path_ = std::max(path_, entry.path);
    if (contents.has_paused_rows) path_ = Path::Staged;
  }
  state_->fingerprints = std::move(fingerprints);
  state_->may_have_committed = has_committed;
}

Counts Tables::earlier(const TableTarget& target) const {
  const auto& counts = state_->passes.targets;
  return target.number() < counts.size() ? counts[target.number()] : Counts();
}

bool Tables::has_local_logon() {
  return std::ranges::any_of(targets_,
                             [](TableTarget& target) { return target.database().is_local(); });
}

bool Tables::are_altered() {
  return std::ranges::any_of(targets_, [](TableTarget& target) {
    return pg::are_columns_altered(target.open().session(), target.plan());
  });
}

void Tables::after_checkpoint(const schedule::Progress& committed) {
  for (auto& target : targets_) {
    sequences_.advance_at_checkpoint(target, committed.targets[target.number()]);
  }
}

void Tables::keep_rejects() {
  for (auto& target : targets_) target.keep_rejects();
}

void Tables::forget_pass() {
  for (auto& target : targets_) {
    target.open();
    target.claim();
    sequences_.advance(target, earlier(target));
    target.ledger().clear();
  }
  had_staged_ = false;
}

void Tables::describe(schedule::Settings& settings) {
  settings.first_file = first_file_;
  settings.order = order_;
  for (uint32_t i = 0; i < settings.targets.size(); ++i) {
    if (std::count(order_.begin(), order_.end(), i) == 0) settings.order.push_back(i);
  }
  settings.path = path_;
  for (auto& target : targets_) {
    auto& plan = target.plan();
    const auto used = earlier(target);
    plan.limits.rejected = what_is_left(target.output().limits.rejected, used.against(plan.limits));
    settings.targets.at(target.number()) = {
        traits_of(plan.kind),
        (plan.target.keyed && !plan.target.rejects_conflicts) || plan.target.hashes_rows ||
            plan.target.rebuilds_indexes || plan.target.may_replace_directly ||
            plan::restages_nulls(plan),
        target.output().pauses, plan.limits, target.output().error_percent};
    settings.is_one_session |= !target.has_own_tables();
    // After a crash between their commits, the rows that are left may have to be staged again.
    const bool divides = plan.kind == TargetKind::Changes && !plan.changes.divider.empty() &&
                         settings.is_repeatable && !has_passes() && first_file_ == 0;
    if (divides) settings.targets[target.number()].rows_per_partition = rows_per_partition;
  }
}

bool Tables::choose_to_replace_directly() {
  if (targets_.empty() || !is_one_commit() || had_staged_ || state_->may_have_committed) {
    return false;
  }
  auto& target = targets_.front();
  if (!target.plan().target.may_replace_directly || target.output().pauses || first_file_ > 0 ||
      !target.has_own_tables()) {
    return false;
  }
  path_ = target.plan().path = Path::Direct;
  return true;
}

bool Tables::choose_to_rebuild_indexes() {
  if (targets_.empty() || !is_one_commit() || path_ != Path::Direct || state_->may_have_committed) {
    return false;
  }
  auto& target = targets_.front();
  auto& plan = target.plan();
  plan.target.rebuilds_indexes =
      plan.kind == TargetKind::Inserts && !plan.target.rejects_conflicts &&
      !pg::rebuildable_indexes(target.open().session(), plan.target.table).empty();
  return plan.target.rebuilds_indexes;
}

bool Tables::commit_as_one() {
  return std::all_of(targets_.begin(), targets_.end(), [&](TableTarget& target) {
    return target.plan().kind != TargetKind::Stream && target.shares_sessions(targets_.front());
  });
}

schedule::Prepared Tables::prepare(const schedule::Prepare& action) {
  std::map<const Database*, uint64_t> attempt_locks;
  schedule::Prepared prepared;
  for (auto& target : targets_) {
    auto& database = target.open();
    auto& plan = target.plan();
    target.claim();
    pg::check_column_types(database.session(), plan);
    if (!attempt_locks.contains(&database)) attempt_locks[&database] = database.begin_attempt();
    plan.stamp.attempt_lock = attempt_locks[&database];
    plan.logon = database.resolved_logon();
    // Text that only the server can read is then not taken for a date by guessing at its order.
    plan.logon.settings.push_back({"DateStyle", "ISO, YMD"});
    // The hashes of committed rows went with their attempt.
    prepared.needs_staging = plan.target.hashes_rows && target.ledger().read().has_committed();
    auto contents = target.ledger().open(prepared.needs_staging ? Path::Staged : action.path,
                                         action.discards_staged);
    if (&target == &targets_.front()) {
      check_unlogged_targets(*context_, database, target.output().access);
      if (const auto& table = target.tables()[0];
          table.is_unlogged && table.may_select && plan.kind == TargetKind::Inserts) {
        unlogged_ = {table.sql(), database.crash_mark()};
      }
    }
    target.check_rows(contents, earlier(target));
    target.prepare_error_tables(!is_first_attempt_ || had_staged_ || state_->passes.has_loaded());
    prepared.counts[target.number()] = contents.total();
    for (auto& entry : contents.recorded) entry.target = target.number();
    contents.recorded.insert(contents.recorded.begin(), prepared.recorded.begin(),
                             prepared.recorded.end());
    prepared.recorded = std::move(contents.recorded);
  }
  is_first_attempt_ = false;
  return prepared;
}

bool Tables::has_deadlock() {
  std::set<Database*> databases;
  for (auto& target : targets_) databases.insert(&target.database());
  return std::any_of(databases.begin(), databases.end(),
                     [](Database* database) { return database->has_deadlock(); });
}

bool Tables::has_fewer_sessions(size_t opened) {
  return std::ranges::any_of(
      targets_, [&](TableTarget& target) { return target.database().count_members() < opened; });
}

void Tables::complete(StepResult& result) {
  had_staged_ = true;
  auto table = state_->tables.begin();
  for (auto& target : targets_) {
    auto& own = result.targets.at(target.number());
    target.open();
    auto contents = target.ledger().read();
    state_->splits = contents.splits();
    table++->xids = std::move(contents.xids);
    if (target.output().pauses) target.ledger().pause();
    sequences_.advance(target, own.counts);
    own.tallies = target.plan().changes.tallies;
    target.list_tables(!target.output().pauses, own);
    if (target.tables()[0].sql() == unlogged_.table && own.counts.applied > 0) {
      state_->unlogged = unlogged_;
    }
  }
  are_owned_ = false;
}

void Tables::settle(bool keeps_staged, std::vector<int64_t>& applied) {
  std::vector<LedgerContents> all;
  for (auto& target : targets_) {
    target.open();
    target.claim();
    target.database().fence();
    all.push_back(target.ledger().read());
  }
  state_->may_have_committed = false;
  state_->counts = {};
  for (const auto& contents : all) {
    state_->may_have_committed |= contents.has_committed();
    state_->counts += contents.total();
    applied.push_back(contents.total().applied);
  }
  context_->journal.settle_step([&] { drop_unneeded(all, keeps_staged); });
}

void Tables::drop_unneeded(const std::vector<LedgerContents>& all, bool keeps_staged) {
  auto contents = all.begin();
  for (auto& target : targets_) {
    if (!state_->may_have_committed && (!keeps_staged || !target.has_own_tables()) &&
        !contents->recorded.empty()) {
      target.ledger().discard_staged(contents->first_file);
      state_->counts = {};
    }
    ++contents;
    TargetResult lists;
    const bool is_unused = !state_->may_have_committed && target.ledger().is_unused();
    if (is_unused && !target.has_own_tables()) release_ledger(target.database(), target.plan());
    target.list_tables(is_unused, lists);
    drop_own_tables(target.database(), lists);
  }
  for (auto& target : targets_) target.database().release_names();
}

std::vector<std::string> Tables::clean_up(bool keeps_staged) {
  std::vector<int64_t> applied;
  std::string trouble;
  try {
    if (are_owned_) {
      context_->control.clean_up(cleanup_patience,
                                 [&] { settle(keeps_staged || had_staged_, applied); });
    }
  } catch (const Failure& failure) {
    trouble = fmt::format("The step's own tables were left as they are: {}", failure.what());
  } catch (const Stopped&) {
    trouble = "The step's own tables were left as they are.";
  }
  std::vector<std::string> lines;
  for (const auto& target : targets_) {
    if (lacks_rows_) break;
    const auto name = target.output().describe();
    const auto* what = std::holds_alternative<plan::Dml>(target.output().dml) ? "changes" : "rows";
    const int64_t before = earlier(target).applied;
    if (state_->passes.is_committed || (!state_->may_have_committed && before > 0)) {
      lines.push_back(fmt::format("{} holds the {} {} that this step has committed so far.", name,
                                  before, what));
    } else if (!state_->may_have_committed) {
      lines.push_back(
          fmt::format("{} is as it was: this step has committed no {} to it.", name, what));
    } else if (applied.empty() && targets_.size() > 1) {
      lines.push_back(fmt::format("{} may hold {} that this step has committed.", name, what));
    } else {
      lines.push_back(fmt::format(
          "{} holds {} {} {} that this step has committed so far.", name,
          applied.empty() ? "at least" : "the",
          before + (applied.empty() ? state_->counts.applied : applied[lines.size()]), what));
    }
  }
  if (!trouble.empty()) lines.push_back(trouble);
  return lines;
}

}  // namespace convoy::run
