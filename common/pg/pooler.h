#pragma once

#include <functional>

#include "common/pg/connection.h"

namespace convoy::pg {

// Whether a proxy lends its server sessions out for a transaction or a statement at a time, so that
// locks and settings would pass from one client to another. It finds out with a second client, from
// `connect`, and neither leaves anything behind in a server session.
bool is_transaction_pooled(Connection& first,
                           const std::function<Connection(Connection::WhileWaiting)>& connect);

}  // namespace convoy::pg
