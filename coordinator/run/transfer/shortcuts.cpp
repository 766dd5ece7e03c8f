#include "coordinator/run/transfer/shortcuts.h"

#include "coordinator/run/transfer/session_sizing.h"

namespace convoy::run {

void Shortcuts::choose(const Sources& sources, Tables& tables) {
  // A pipe or a query could keep the table locked for any length of time.
  const bool reads_files = !sources.has_pipe() && !sources.has_query();
  replaces_directly_ = reads_files &&
                       is_worth_replacing_directly(*transfer_, sources.estimated_bytes(),
                                                   context_->workers.cluster()) &&
                       tables.choose_to_replace_directly();
  rebuilds_indexes_ = reads_files && !replaces_directly_ &&
                      is_worth_rebuilding_indexes(*transfer_, sources.estimated_bytes(),
                                                  context_->workers.cluster()) &&
                      tables.choose_to_rebuild_indexes();
}

void Shortcuts::begin_attempt(Path path) {
  row_hashes_.reset();
  is_direct_ = path == Path::Direct;
}

bool Shortcuts::has_new_rows(const Written& written) {
  if (!row_hashes_) row_hashes_.emplace(context_->state_file.scratch_folder());
  return row_hashes_->add(written.row_hashes);
}

std::string Shortcuts::obstacle_to_commit(const schedule::Progress& total, bool has_input_ended) {
  // A later row could not be told from one that a default or a trigger has changed in the table.
  if (row_hashes_ && !(has_input_ended && row_hashes_->are_distinct())) {
    return "some rows may be identical";
  }
  // The staged path has the rules for a replacement with no rows.
  const auto& counts = total.targets[0];
  if (!replaces_directly_ || !is_direct_ || (has_input_ended && counts.applied > 0)) return "";
  return has_input_ended ? "there are no rows" : "only a whole replacement can be committed";
}

}  // namespace convoy::run
