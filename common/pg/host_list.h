#pragma once

#include <string_view>
#include <vector>

#include "common/messages/plan.h"

namespace convoy::pg {

// Takes one server out of the lists in libpq's host, hostaddr and port. False, with nothing
// changed, if they do not have it or have no other.
bool remove_host(std::vector<Setting>& parameters, std::string_view host, std::string_view port);

}  // namespace convoy::pg
