#include "coordinator/catalog/time_zone.h"

namespace convoy::catalog {

// The server lists no changes of offset. So it is asked for the offset on every third day, and then
// halves each stretch that has a change down to the second. No zone has changed twice within three
// days.
//
// A local time that the change skips has the old offset, and one that it repeats has the new one.
// So the new offset starts at the local time that it gives to the moment of the change.
ZoneOffsets read_zone_offsets(pg::Connection& session) {
  constexpr int64_t seconds_to_2000 = 946'684'800;
  constexpr int64_t late_in_2037 = 2'144'000'000;
  ZoneOffsets zone;
  for (const auto& row : session.run(R"(
      WITH RECURSIVE samples AS (
        SELECT moment, date_part('timezone', to_timestamp(moment)) AS east FROM generate_series(0, $1::bigint + 259200, 259200) AS moment),
      halved(low, high, east) AS (
        SELECT moment - 259200, moment, east FROM (SELECT *, lag(east) OVER (ORDER BY moment) AS before FROM samples) AS pairs
          WHERE east <> before
        UNION ALL SELECT CASE WHEN is_new THEN low ELSE middle END, CASE WHEN is_new THEN middle ELSE high END, east
          FROM halved, LATERAL (SELECT (low + high) / 2 AS middle) AS m,
            LATERAL (SELECT date_part('timezone', to_timestamp(middle)) = east AS is_new) AS n WHERE high - low > 1)
      SELECT high, east::integer FROM halved WHERE high - low = 1 AND high BETWEEN 259201 AND $1
      UNION ALL SELECT moment, east::integer FROM samples WHERE moment = 259200
      UNION ALL SELECT $1, 0 ORDER BY 1)",
                                     {late_in_2037})) {
    zone.local_starts.push_back(row.integer(0) + row.integer(1) - seconds_to_2000);
    zone.offsets.push_back(static_cast<int32_t>(row.integer(1)));
  }
  return zone;
}

}  // namespace convoy::catalog
