#pragma once

// What all of a process's sockets share. Only the transport's own sources include it.

#include <zmq.hpp>

#include <cerrno>
#include <string>

namespace convoy::transport {

zmq::context_t& context();

// Lets the holder of this key through to the CURVE listeners, which admit nobody else.
void admit(const std::string& public_key);

// A signal fails any ZeroMQ call with EINTR, even one that does not block.
template <class Call>
auto uninterrupted(Call call) {
  while (true) {
    try {
      return call();
    } catch (const zmq::error_t& error) {
      if (error.num() != EINTR) throw;
    }
  }
}

}  // namespace convoy::transport
