#pragma once

// Numeric IPv4 and IPv6 addresses.

#include <string>
#include <vector>

namespace convoy {

// Those of this machine that others could reach, and loopback last.
std::vector<std::string> own_addresses();
// The one from which this machine would reach `peer`. Empty if it has no route.
std::string own_address_towards(const std::string& peer);
// Throws Failure.
std::string resolve_address(const std::string& name);
// Moves `address` to the front, if it is there.
void prefer_address(std::vector<std::string>& addresses, const std::string& address);

}  // namespace convoy
