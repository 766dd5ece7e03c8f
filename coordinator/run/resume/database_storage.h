#pragma once

#include "coordinator/journal/state_object.h"
#include "coordinator/run/context/context.h"

namespace convoy::run {

// The journal's copy in the job's home database. It outwaits a lost session as a step does.
class DatabaseStorage final : public journal::Storage {
 public:
  explicit DatabaseStorage(Context& context) : context_(&context) {}
  DatabaseStorage(const DatabaseStorage&) = delete;

  // From now on the journal writes to `object`, or to a new one if that has no oid.
  void attach(journal::StateObject object);
  // For a job that is failing anyway.
  void stop_retrying() { retries_ = false; }

  void write(const JobState& state) override;
  void remove() override;

 private:
  void with_session(const std::function<void(pg::Connection&)>& work);
  void check_still_ours();

  Context* context_;
  journal::StateObject object_;
  bool retries_ = true;
  bool is_removing_ = false;
};

}  // namespace convoy::run
