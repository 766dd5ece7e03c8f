#pragma once

#include <map>
#include "coordinator/plan/rows.h"
#include "coordinator/run/context/context.h"

namespace convoy::run {

// All the targets of a data step that are files, from the coordinator's side. They have no ledger:
// each attempt writes them anew.
class Files {
 public:
  // Throws Failure if an output cannot be written.
  Files(Context& context, const plan::Step& step);

  bool empty() const { return plans_.empty(); }
  // By the target's number.
  const std::map<uint32_t, TargetPlan>& plans() const { return plans_; }

  void bind(const plan::Rows& rows);
  // Clears away what earlier attempts have written.
  void prepare();
  // Where the first target has kept a source's malformed records.
  std::string error_records(uint32_t source) const;
  // Safe to repeat. `save` makes the result durable.
  void publish(StepResult& result, const std::function<void()>& save);
  void release_readers() const;
  void remove_staging() const;

 private:
  void stage(const plan::FileOutput& output, WriterPlan& writer, const std::string& name) const;

  Context* context_;
  const plan::Transfer* transfer_;
  std::map<uint32_t, TargetPlan> plans_;
};

// For a file that the step itself will read, in the job's scratch folder.
TargetPlan scratch_file_plan(Context& context, const std::string& name);
// Tells one step's, and one job's, folders and scratch files from another's.
std::string scratch_name(const Context& context, std::string_view kind, uint32_t number);

}  // namespace convoy::run
