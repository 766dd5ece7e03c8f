#include "coordinator/journal/state_object.h"

#include <fmt/core.h>

#include <sstream>

#include "common/messages/codec.h"
#include "common/pg/large_object.h"
#include "coordinator/journal/state_format.h"

namespace convoy::journal {
namespace {

constexpr std::string_view comment_start = "Made by Convoy: job state of ";
constexpr uint32_t largest_state = 500'000'000;

std::vector<uint32_t> half_loaded_tables(const JobState& state) {
  std::vector<uint32_t> oids;
  for (const auto& step : state.steps) {
    for (const auto& table : step.tables) {
      if (step.is_half_done() && step.watched == 0 && table.is_with_journal) {
        oids.insert(oids.end(), table.oids.begin(), table.oids.end());
      }
    }
  }
  return oids;
}

// Such as "Made by Convoy: job state of run-00c0ffee00c0ffee loading 16384 16390".
std::string comment_of(const StateObject& object) {
  auto comment = std::string(comment_start) + run_name(object.run);
  if (!object.half_loaded.empty()) comment += " loading";
  for (const uint32_t table : object.half_loaded) comment += fmt::format(" {}", table);
  return comment;
}

}  // namespace

std::vector<StateObject> list_state_objects(pg::Connection& session) {
  std::vector<StateObject> objects;
  for (const auto& row :
       session.run("SELECT oid, description, pg_get_userbyid(lomowner), pg_has_role(lomowner, "
                   "'USAGE') FROM "
                   "pg_description JOIN pg_largeobject_metadata ON oid = objoid WHERE classoid = "
                   "'pg_largeobject'::regclass AND starts_with(description, $1) ORDER BY oid DESC",
                   {std::string(comment_start)})) {
    std::istringstream words(row.text(1).substr(comment_start.size()));
    std::string word;
    words >> word;
    const auto run = run_named(word);
    if (!run) continue;
    words >> word;
    objects.push_back({static_cast<uint32_t>(row.integer(0)),
                       *run,
                       {std::istream_iterator<uint32_t>(words), {}},
                       row.text(2),
                       row.flag(3)});
  }
  return objects;
}

std::optional<StateObject> find_state_object(pg::Connection& session, uint64_t run) {
  const auto objects = list_state_objects(session);
  const auto found = std::ranges::find(objects, run, &StateObject::run);
  return found == objects.end() ? std::nullopt : std::optional(*found);
}

std::optional<JobState> read_state_object(pg::Connection& session, const StateObject& object) {
  const auto rows =
      session.run("SELECT lo_get(oid, 0, $2) FROM pg_largeobject_metadata WHERE oid = $1",
                  {object.oid, largest_state});
  if (rows.empty()) return std::nullopt;
  try {
    return decode_state(rows.front().bytes(0));
  } catch (const Failure& failure) {
    throw Failure(
        fmt::format("the state of {} in the database cannot be read: {}", run_name(object.run),
                    failure.what()),
        failure.hint.empty()
            ? fmt::format("check what its targets hold, then SELECT lo_unlink({})", object.oid)
            : failure.hint);
  }
}

StateObject write_state_object(pg::Connection& session, StateObject object, const JobState& state) {
  object.run = state.run;
  const auto before = std::exchange(object.half_loaded, half_loaded_tables(state));
  // The session would keep a buffer as large as the largest statement that it has sent.
  constexpr size_t piece_bytes = size_t{1} << 20;
  const auto bytes = encode(state);
  if (object.oid != 0 && before == object.half_loaded && bytes.size() <= piece_bytes) {
    pg::replace_object(session, object.oid, bytes);
    return object;
  }
  session.begin();
  if (object.oid == 0) {
    object.oid = pg::create_object(session, comment_of(object));
  } else if (before != object.half_loaded) {
    pg::comment_on_object(session, object.oid, comment_of(object));
  }
  pg::replace_object(session, object.oid, bytes.substr(0, piece_bytes));
  for (size_t at = piece_bytes; at < bytes.size(); at += piece_bytes) {
    pg::append_to_object(session, object.oid, bytes.substr(at, piece_bytes));
  }
  session.commit();
  return object;
}

}  // namespace convoy::journal
