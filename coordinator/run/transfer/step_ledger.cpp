#include "coordinator/run/transfer/step_ledger.h"

#include <fmt/core.h>

#include <algorithm>

#include "common/hash.h"
#include "common/pg/quote.h"
#include "coordinator/run/context/own_tables.h"

namespace convoy::run {
namespace {

bool are_all_applied(const std::vector<pg::LedgerEntry>& entries) {
  uint64_t portions = 0;
  return std::ranges::any_of(entries, [&](const auto& entry) {
    return is_application(entry.split.id) && ++portions >= entry.split.bytes;
  });
}

}  // namespace

bool StepLedger::Contents::has_committed() const {
  return std::any_of(recorded.begin(), recorded.end(),
                     [](const auto& entry) { return entry.path == Path::Direct; });
}

Counts StepLedger::Contents::total() const {
  auto counts = inherited;
  for (const auto& entry : recorded) counts += entry.counts;
  return counts;
}

StepLedger::Contents StepLedger::read() {
  Contents contents;
  if (!own_table_exists(session(), plan_->tables.ledger, OwnTable::Ledger)) return contents;
  for (auto& entry : pg::read_ledger(session(), plan_->tables.ledger)) {
    if (is_own(entry)) {
      contents.recorded.push_back({std::move(entry.split), entry.path, entry.counts});
    } else if (entry.paused) {
      contents.has_paused_rows = true;
      // Its malformed records were its own job's business.
      contents.inherited += {.read = entry.counts.read - entry.counts.malformed,
                             .rejected = entry.counts.rejected,
                             .staged = entry.counts.staged};
      contents.first_file = entry.split.id.file + 1;
    }
  }
  return contents;
}

bool StepLedger::is_unused() {
  const auto& ledger = plan_->tables.ledger;
  return !own_table_exists(session(), ledger, OwnTable::Ledger) ||
         session().run("SELECT FROM " + ledger + " LIMIT 1").empty();
}

// What others merely staged has changed nothing, and can be staged again.
void StepLedger::clear_out_others() {
  const auto& tables = plan_->tables;
  const auto& store = context_->store;
  auto others = pg::read_ledger(session(), tables.ledger);
  std::erase_if(others, [&](const auto& entry) { return is_own(entry); });
  // Once paused rows are applied, they are done with too.
  if (!are_all_applied(others)) {
    std::erase_if(
        others, [&](const auto& entry) { return entry.paused && !store.is_abandoned(entry.run); });
  }
  std::set<std::pair<uint64_t, std::string>> owners;
  std::set<std::string> files;
  for (const auto& entry : others) {
    if (entry.path == Path::Staged) files.insert(std::to_string(entry.split.id.file));
    owners.emplace(entry.run, entry.step);
    if (entry.path == Path::Staged || entry.run == plan_->stamp.run ||
        store.is_abandoned(entry.run)) {
      continue;
    }
    throw DeadEnd(
        fmt::format(
            "the ledger {} holds rows that another, unfinished run has committed in its step {}",
            tables.ledger, entry.step),
        fmt::format("finish that job where it was started, or remove its rows and give it up there "
                    "with twbrmcp; if its state is lost, DROP TABLE {}",
                    tables.ledger));
  }
  if (owners.empty()) return;
  const bool has_work_table = own_table_exists(session(), tables.work, OwnTable::Work);
  session().begin();
  for (const auto& [run, step] : owners) {
    session().run(fmt::format("DELETE FROM {} WHERE run = $1 AND step = $2", tables.ledger),
                  {run, step});
  }
  if (has_work_table) {
    session().run(
        fmt::format("DELETE FROM {} WHERE place >> {} = ANY ($1)", tables.work, pg::line_bits),
        {pg::array_of({files.begin(), files.end()})});
  }
  session().commit();
}

// Staged rows can be applied only by a plan that gives their columns the same meaning.
std::string StepLedger::shape() const {
  auto text = plan_->target.table + pg::work_definition(plan_->slots);
  for (const auto& column : plan_->target.columns) text += column.name + column.sql;
  return to_hex(hash_bytes(text + dml_));
}

bool StepLedger::work_table_fits() {
  return own_table_exists(session(), plan_->tables.work, OwnTable::Work) &&
         session()
                 .run("SELECT col_description($1::regclass, 1)", {plan_->tables.work})
                 .front()
                 .text(0) == shape();
}

// A crash of the server empties an unlogged table, and leaves the ledger as it was.
bool StepLedger::work_table_is_whole(const std::vector<pg::LedgerEntry>& entries) {
  int64_t expected = 0;
  for (const auto& entry : entries) {
    if (entry.path == Path::Staged) expected += entry.counts.staged + entry.counts.rejected;
  }
  return work_table_fits() &&
         session().run("SELECT count(*) FROM " + plan_->tables.work).front().integer(0) == expected;
}

void StepLedger::discard_staged(uint32_t first_file) {
  const auto& tables = plan_->tables;
  const bool has_work_table = own_table_exists(session(), tables.work, OwnTable::Work);
  session().begin();
  session().run(
      fmt::format("DELETE FROM {} WHERE run = $1 AND step = $2 AND NOT direct", tables.ledger),
      {plan_->stamp.run, plan_->stamp.step});
  if (has_work_table) {
    session().run(first_file == 0 ? "DROP TABLE " + tables.work
                                  : fmt::format("DELETE FROM {} WHERE place >= {}", tables.work,
                                                pg::position_of(first_file, 0)));
  }
  session().commit();
}

StepLedger::Contents StepLedger::open(Path path, bool discards_staged) {
  const auto& tables = plan_->tables;
  if (!own_table_exists(session(), tables.ledger, OwnTable::Ledger)) {
    create_own_table(session(), tables.ledger, OwnTable::Ledger, pg::ledger_definition());
  }
  if (plan_->kind != TargetKind::Inserts &&
      session()
          .run("SELECT FROM pg_attribute WHERE attrelid = $1::regclass AND attname = 'changes'",
               {tables.ledger})
          .empty()) {
    session().run(fmt::format("ALTER TABLE {} ADD {}", tables.ledger, pg::changes_column));
  }
  clear_out_others();
  auto contents = read();
  const auto entries = pg::read_ledger(session(), tables.ledger);
  if (are_all_applied(entries)) return contents;
  if (!discards_staged && work_table_is_whole(entries)) return contents;

  discard_staged(contents.first_file);
  if (contents.has_paused_rows && !work_table_is_whole(pg::read_ledger(session(), tables.ledger))) {
    throw Failure(
        fmt::format(
            "the rows that PauseAcq left in {} were staged for another table or other DML, or "
            "some are gone",
            tables.work),
        fmt::format(
            "use the same DML and schema as the paused job, or give its rows up: DROP TABLE {}, {}",
            tables.ledger, tables.work));
  }
  if (!contents.has_paused_rows && path == Path::Staged && plan_->kind != TargetKind::Stream) {
    create_own_table(session(), tables.work, OwnTable::Work, pg::work_definition(plan_->slots));
    session().run(fmt::format("COMMENT ON COLUMN {}.place IS '{}'", tables.work, shape()));
  }
  return read();
}

void StepLedger::pause() {
  const auto& tables = plan_->tables;
  session().begin();
  session().run(fmt::format("ALTER TABLE {} SET LOGGED", tables.work));
  if (!work_table_is_whole(pg::read_ledger(session(), tables.ledger))) {
    throw Failure("a crash of the server has emptied the work table", "run the job again");
  }
  session().run(fmt::format("UPDATE {} SET paused = true", tables.ledger));
  session().commit();
}

void StepLedger::read_error_records(uint32_t first_file, uint32_t end_file,
                                    const std::function<void(std::string_view)>& take) {
  session().begin();
  session().run(fmt::format("DECLARE records CURSOR FOR SELECT error_records FROM {} WHERE run = "
                            "$1 AND step = $2 AND part > 0 "
                            "AND file >= $3 AND file < $4 ORDER BY file, byte_offset, part",
                            plan_->tables.ledger),
                {plan_->stamp.run, plan_->stamp.step, first_file, end_file});
  for (auto part = session().run("FETCH records"); !part.empty();
       part = session().run("FETCH records")) {
    take(part.front().bytes(0));
  }
  session().commit();
}

}  // namespace convoy::run
