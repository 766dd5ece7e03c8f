#pragma once

// Where sockets are found, and the keys that open them. Members correspond by position to the
// fields of proto/control.capnp.

#include <cstdint>
#include <string>
#include <vector>

namespace convoy {

// CURVE keys, in Z85. Never print or store the secret one.
struct KeyPair {
  std::string public_key;
  std::string secret_key;
};

struct Endpoint {
  std::string local;  // An ipc:// address, if the job is on one machine. Else the rest applies.
  std::vector<std::string> addresses;  // Numeric, the likeliest first.
  uint16_t port = 0;
  std::string key;  // The listener's public key, which no other has.

  bool operator==(const Endpoint&) const = default;
};

struct Listening {
  std::string address;      // Numeric. Empty for all of the machine's.
  uint16_t first_port = 0;  // 0 for any that is free.
  uint16_t last_port = 0;
};

}  // namespace convoy
