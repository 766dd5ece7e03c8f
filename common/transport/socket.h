#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "common/buffer.h"
#include "common/clock.h"
#include "common/messages/endpoint.h"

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
  std::shared_ptr<const void> payload_owner;
};

KeyPair make_keys();

// A ZeroMQ socket that never blocks and never drops for lack of room: senders bound their own
// queues, by credits or by asking. One thread uses each at a time.
class Socket {
 public:
  // On this machine, at an ipc:// or inproc:// address.
  static Socket listen(const std::string& address);
  static Socket connect(const std::string& address, const std::string& own_name = {});
  // On TCP with CURVE, for the holder of `client_key` alone. Throws Failure.
  static Socket listen(const Listening& where, const std::string& client_key);
  // Tries a TCP endpoint's addresses in turn until one proves to have its key. Nothing if none does
  // in time. `while_waiting` may throw.
  static std::optional<Socket> dial(const Endpoint& endpoint, const KeyPair& keys,
                                    const std::string& own_name,
                                    const std::function<void()>& while_waiting);
  Socket(Socket&&) noexcept;
  ~Socket();

  void also_listen(const std::string& address);
  // Where it listens, or the one address that it has dialled.
  const Endpoint& endpoint() const { return endpoint_; }
  // Puts one of the endpoint's addresses first.
  void prefer(const std::string& address);
  // Whether a dialled link has been lost. It is never mended.
  bool is_broken();

  // On a connecting socket. The payload is not copied.
  void send(std::string_view message, Buffer payload = {});
  // On a listening socket. A message to a peer that has gone is dropped.
  void send_to(const std::string& peer, std::string_view message);
  std::optional<Packet> receive();

  // Returns when a socket or descriptor has input, a signal arrives or the time is up.
  static void wait(const std::vector<Socket*>& sockets, const std::vector<int>& descriptors,
                   Milliseconds timeout);

 private:
  // Longer frames end their link, so that a stranger cannot have memory set aside for one.
  static constexpr size_t tcp_frame_bytes = size_t{1} << 20;

  explicit Socket(bool listening);
  void use_tcp();
  bool shakes_hands(const std::string& address, Milliseconds patience,
                    const std::function<void()>& while_waiting);
  std::optional<uint16_t> next_event(Milliseconds timeout);

  std::unique_ptr<zmq::socket_t> events_;
  std::unique_ptr<zmq::socket_t> socket_;
  Endpoint endpoint_;
  bool listening_;
  bool is_broken_ = false;
  size_t frame_bytes_ = SIZE_MAX;
};

}  // namespace convoy
