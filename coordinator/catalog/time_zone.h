#pragma once

#include "common/messages/plan.h"
#include "common/pg/connection.h"

namespace convoy::catalog {

// Of the session's time zone from 1970 to 2037, by the server's own zone database.
ZoneOffsets read_zone_offsets(pg::Connection& session);

}  // namespace convoy::catalog
