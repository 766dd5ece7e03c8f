#include "worker/sinks/table/narrow.h"

#include <algorithm>
#include <cmath>

#include "common/pg/ledger.h"
#include "common/text.h"

namespace convoy {
namespace {

// What follows `label` in a context such as: COPY t, line 3, column qty: "x".
std::string_view copy_context(const pg::Error& error, std::string_view label) {
  const std::string_view context = error.fields.context;
  const size_t at = context.find(label, context.starts_with("COPY ") ? 0 : context.find("\nCOPY "));
  if (at == std::string_view::npos) return {};
  const auto rest = context.substr(at + label.size());
  return rest.substr(0, rest.find_first_of(",:\n"));
}

// A bad row wastes half of its COPY on average, and each COPY costs as much as about a hundred
// rows.
size_t stretch_for(size_t gap) {
  return std::min(gap, static_cast<size_t>(std::sqrt(200.0 * static_cast<double>(gap))));
}

std::optional<pg::Error> undo_if_refused(pg::Connection& session,
                                         const std::function<void()>& write) {
  try {
    write();
    return std::nullopt;
  } catch (const pg::Error& error) {
    if (!error.refuses_row()) throw;
    session.run("ROLLBACK TO stretch; RELEASE stretch");
    return error;
  }
}

}  // namespace

std::optional<pg::Error> try_writing(pg::Connection& session, const std::function<void()>& write) {
  return undo_if_refused(session, [&] {
    session.run("SAVEPOINT stretch");
    write();
    session.run("RELEASE stretch");
  });
}

std::optional<pg::Error> try_copying(pg::Connection& session, const std::string& sql,
                                     const std::vector<std::string_view>& data, int64_t& stored) {
  return undo_if_refused(session, [&] {
    stored = session.copy_in("SAVEPOINT stretch; " + sql + "; RELEASE stretch", data);
  });
}

bool narrow(size_t count, const Narrowing& narrowing) {
  size_t stretch = count;
  size_t good_since = 0;
  size_t refusals = 0;
  size_t gap = 0;  // Between bad rows, on average.
  // A bad row lies before `suspect_end`; if the server has named it, it is the last one there.
  // That is only a hint: a row is refused only when it has failed alone.
  size_t suspect_end = 0;
  bool named = false;
  for (size_t at = 0; at < count;) {
    size_t end = std::min(count, at + stretch);
    if (at < suspect_end) end = std::max(at + 1, named ? suspect_end - 1 : (at + suspect_end) / 2);
    const auto error = narrowing.write(at, end);
    if (!error) {
      if (at >= suspect_end) {
        stretch =
            std::min(count, named ? stretch_for(std::max(gap, end - good_since)) : stretch * 2);
      }
      at = end;
    } else if (end - at > 1) {
      const auto line =
          static_cast<size_t>(parse_integer(copy_context(*error, ", line ")).value_or(0));
      named = line >= 1 && line <= end - at;
      suspect_end = named ? at + line : end;
    } else {
      if (!narrowing.refuse(at, *error)) return false;
      gap = end / ++refusals;
      stretch = named ? stretch_for(gap) : end - good_since;
      at = good_since = suspect_end = end;
    }
  }
  return true;
}

Cause cause_of(const pg::Error& error, const TargetPlan& plan) {
  Cause cause{.sqlstate = error.fields.sqlstate,
              .code = error.fields.code,
              .message = error.fields.message};
  const auto name =
      error.fields.column.empty() ? copy_context(error, ", column ") : error.fields.column;
  for (size_t i = 0; i < plan.slots.size(); ++i) {
    if (plan.path == Path::Staged && pg::slot_column(i) == name) cause.field = plan.slots[i].field;
  }
  for (const auto& column : plan.target.columns) {
    if (column.name == name) cause.field = column.field;
  }
  return cause;
}

}  // namespace convoy
