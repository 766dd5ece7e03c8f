#pragma once

#include "coordinator/journal/state_object.h"
#include "coordinator/run/context/context.h"

namespace convoy::run {

// The journal's copy in the job's home database. It outwaits a lost session as a step does.
class DatabaseStorage final : public journal::Storage {
 public:
  explicit DatabaseStorage(Context& context) : context_(&context) {}
  DatabaseStorage(const DatabaseStorage&) = delete;

  // From now on the journal writes to `object`, or to a new one if that has no oid. It holds
  // this version of the state, by this owner.
  void attach(journal::StateObject object, uint64_t version, uint64_t owner);
  // For a job that is failing anyway.
  void stop_retrying() { retries_ = false; }

  void write(const JobState& state) override;
  void remove() override;

 private:
  void with_session(const std::function<void(pg::Connection&)>& work);
  void check_still_ours();

  Context* context_;
  journal::StateObject object_;
  uint64_t version_ = 0;  // These two as the database is known to have them.
  uint64_t owner_ = 0;
  bool retries_ = true;
  bool is_removing_ = false;
};

}  // namespace convoy::run
