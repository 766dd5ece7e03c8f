#pragma once

#include <deque>
#include <map>
#include <set>

#include "worker/changes/outcomes.h"

namespace convoy::changes {

// Runs lists of operations against the table itself, so that the server judges every one.
class Runner {
 public:
  Runner(Scene& scene, Outcomes& outcomes) : scene_(&scene), outcomes_(&outcomes) {}

  // Has the effect of running the operations of `turns`, a query with the columns convoy_id,
  // convoy_place, convoy_change and convoy_turn, turn by turn. Those of turn 0 run in input order,
  // in pipeline mode; those of another turn must all have different keys, and run as sets. Returns
  // false, with nothing done, if the server refuses the query.
  bool run_turns(const std::string& turns);
  // The same for a query with no turns, all in input order. It lists only the first operation of a
  // request.
  void run_in_order(const std::string& operations);

 private:
  // The ctids of the stored rows that each row of the input finds.
  using Pins = std::multimap<std::string, std::string>;

  void drain(pg::Result page);
  void run_set(size_t change_index, const std::vector<std::string>& rows);
  std::optional<Pins> pin(size_t change_index, const std::vector<std::string>& rows);
  void run_queue();
  void run_request(const std::string& row, const std::vector<size_t>& change_indexes);
  pg::Call call_for(const Operation& operation);
  std::vector<pg::Call> next_calls(size_t most);
  bool needs_insert(size_t change_index, const pg::Result& result) const;
  void settle(const Operation& operation, const pg::Result& result);
  void refuse(Operation operation, const pg::Error& error, const std::string& tids = {});

  Scene* scene_;
  Outcomes* outcomes_;
  std::deque<Operation> queue_;  // For the pipeline.
  std::set<size_t> prepared_;
};

}  // namespace convoy::changes
