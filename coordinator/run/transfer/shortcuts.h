#pragma once

#include "coordinator/run/transfer/row_hashes.h"
#include "coordinator/run/transfer/sources.h"
#include "coordinator/run/transfer/tables.h"

namespace convoy::run {

// The ways in which a step may write straight into its table, though its rules would have the rows
// staged or its indexes kept up. Each holds only until the rows prove it wrong.
class Shortcuts {
 public:
  Shortcuts(Context& context, const plan::Transfer& transfer)
      : context_(&context), transfer_(&transfer) {}

  // Before the step's first attempt. It asks the server.
  void choose(const Sources& sources, Tables& tables);
  bool replaces_directly() const { return replaces_directly_; }
  bool rebuilds_indexes() const { return rebuilds_indexes_; }

  void begin_attempt(Path path);
  // False if some of these rows may be identical to earlier ones.
  bool has_new_rows(const Written& written);
  // Why the rows must be staged after all. Empty if they need not.
  std::string obstacle_to_commit(const schedule::Progress& total, bool has_input_ended);

 private:
  Context* context_;
  const plan::Transfer* transfer_;
  bool replaces_directly_ = false;
  bool rebuilds_indexes_ = false;
  std::optional<RowHashes> row_hashes_;  // Of the current attempt.
  bool is_direct_ = false;               // Likewise.
};

}  // namespace convoy::run
