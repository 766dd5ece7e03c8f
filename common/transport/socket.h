#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "common/buffer.h"
#include "common/clock.h"

namespace zmq {
class message_t;
class socket_t;
}  // namespace zmq

namespace convoy {

constexpr Milliseconds ping_interval{1000};

struct Packet {
  std::string peer;  // On a listening socket: who sent it.
  std::string message;
  std::string_view payload;  // Lives as long as the packet.
  std::shared_ptr<zmq::message_t> payload_frame;
};

// A ZeroMQ socket that never blocks and never drops for lack of room: senders bound their own
// queues, by credits or by asking. One thread uses each.
class Socket {
 public:
  static Socket listen(const std::string& endpoint);
  static Socket connect(const std::string& endpoint, const std::string& own_name = {});
  Socket(Socket&&) noexcept;
  ~Socket();

  // On a connecting socket. The payload is not copied.
  void send(std::string_view message, Buffer payload = {});
  // On a listening socket. A message to a peer that has gone is dropped.
  void send_to(const std::string& peer, std::string_view message);
  std::optional<Packet> receive();

  // Returns when a socket or descriptor has input, a signal arrives or the time is up.
  static void wait(const std::vector<Socket*>& sockets, const std::vector<int>& descriptors,
                   Milliseconds timeout);

 private:
  explicit Socket(bool listening);

  std::unique_ptr<zmq::socket_t> socket_;
  bool listening_;
};

}  // namespace convoy
