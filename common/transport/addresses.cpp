#include "common/transport/addresses.h"

#include <fmt/core.h>
#include <ifaddrs.h>
#include <net/if.h>
#include <netdb.h>

#include <algorithm>
#include <array>
#include <memory>

#include "common/file.h"
#include "common/text.h"

namespace convoy {
namespace {

std::string text_of(const sockaddr* address) {
  std::array<char, NI_MAXHOST> text{};
  ::getnameinfo(address, address->sa_family == AF_INET ? sizeof(sockaddr_in) : sizeof(sockaddr_in6),
                text.data(), text.size(), nullptr, 0, NI_NUMERICHOST);
  return text.data();
}

std::shared_ptr<addrinfo> look_up(const std::string& name) {
  const addrinfo hints{.ai_socktype = SOCK_DGRAM};
  addrinfo* found = nullptr;
  if (const int status = ::getaddrinfo(name.c_str(), "9", &hints, &found); status != 0) {
    throw Failure(fmt::format("{}: {}", printable(name), ::gai_strerror(status)));
  }
  return {found, ::freeaddrinfo};
}

}  // namespace

std::vector<std::string> own_addresses() {
  ifaddrs* first = nullptr;
  if (::getifaddrs(&first) != 0) throw file_failure("the network interfaces", "list");
  std::vector<std::string> addresses;
  for (const int family : {AF_INET, AF_INET6}) {
    for (const auto* each = first; each != nullptr; each = each->ifa_next) {
      if (each->ifa_addr == nullptr || each->ifa_addr->sa_family != family ||
          (each->ifa_flags & (IFF_RUNNING | IFF_LOOPBACK)) != IFF_RUNNING) {
        continue;
      }
      // A link-local one is tied to the name of an interface here.
      if (auto text = text_of(each->ifa_addr); text.find('%') == std::string::npos) {
        addresses.push_back(std::move(text));
      }
    }
  }
  ::freeifaddrs(first);
  addresses.emplace_back("127.0.0.1");
  return addresses;
}

// Connecting a datagram socket chooses a route and sends nothing.
std::string own_address_towards(const std::string& peer) {
  const auto found = look_up(peer);
  const Descriptor probe(::socket(found->ai_family, SOCK_DGRAM | SOCK_CLOEXEC, 0));
  sockaddr_storage storage{};
  auto* own = reinterpret_cast<sockaddr*>(&storage);
  socklen_t size = sizeof storage;
  const bool has_route = ::connect(probe.get(), found->ai_addr, found->ai_addrlen) == 0 &&
                         ::getsockname(probe.get(), own, &size) == 0;
  return has_route ? text_of(own) : "";
}

std::string resolve_address(const std::string& name) { return text_of(look_up(name)->ai_addr); }

void prefer_address(std::vector<std::string>& addresses, const std::string& address) {
  std::stable_partition(addresses.begin(), addresses.end(),
                        [&](const std::string& each) { return each == address; });
}

}  // namespace convoy
