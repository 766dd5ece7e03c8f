#pragma once

// The account of a call. An operation that simply applies leaves no trace; anything else leaves a
// note in a temporary table, from which the counts and the error tables are made at the end.

#include "common/messages/control.h"
#include "worker/changes/applier.h"
#include "worker/changes/scene.h"
#include "worker/sinks/table/reject_text.h"

namespace convoy::changes {

// What can happen to a statement, short of an error.
enum class Event : uint8_t { Missing, Extra, Duplicate, SetAside };

// A row none of whose operations applied counts as the first of these that it has.
enum class Fate : uint8_t { Rejected = 1, Violation, Duplicate, Filtered };

struct Note {
  Fate fate = Fate::Filtered;
  bool goes_on = false;  // The operation applies, or another note says why not.
  Cause cause;

  // The table's columns that follow the row and the change.
  std::string sql() const;
};

// Nothing if the event is of no consequence.
std::optional<Note> note_for(const Scene& scene, size_t change_index, Event event);
// Of a row that breaks a unique key.
Fate conflict_fate(const Scene& scene, size_t change_index);
std::string outcomes_table(const Scene& scene);

class Outcomes {
 public:
  explicit Outcomes(Scene& scene) : scene_(&scene), server_text_(*scene.session) {}

  void create_table();
  // These two must not be called under a savepoint that may be rolled back.
  void add(const Operation& operation, Event event);
  void refuse(const Operation& operation, const pg::Error& error);

  // Adds the rows that did not apply to `written`, and fills the error tables. Those also get the
  // rows that a producer refused.
  void settle(bool has_refused_rows, const FilePaths& paths, Written& written);

 private:
  void add(const Operation& operation, const Note& note);
  void flush();
  void count(Counts& counts);
  void add_refused_rows();
  std::string entries(const FilePaths& paths, const std::string& filter) const;
  std::vector<std::string> account(const std::string& code) const;
  void write_violations(size_t change_index, const std::string& from,
                        std::vector<std::string> account);

  Scene* scene_;
  ServerText server_text_;
  std::vector<std::string> pending_;  // Rows for VALUES.
};

}  // namespace convoy::changes
