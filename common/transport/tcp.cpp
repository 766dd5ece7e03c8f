// The links between hosts. Each is encrypted, and both of its ends prove who they are.
#include <fmt/core.h>

#include <array>
#include <cstring>
#include <thread>

#include "common/failure.h"
#include "common/hash.h"
#include "common/text.h"
#include "common/transport/addresses.h"
#include "common/transport/context.h"
#include "common/transport/socket.h"

namespace convoy {
namespace {

using transport::uninterrupted;

constexpr Seconds dial_patience{12};
constexpr Seconds handshake_patience{3};
constexpr Milliseconds wait_slice{50};
// Longer than the coordinator bears a worker's silence, so that a lost host is reported as such.
constexpr Milliseconds unacknowledged_limit{15'000};
constexpr int64_t curve_overhead_bytes = 64;

std::string tcp_address(const std::string& address, const std::string& port) {
  return address.find(':') == std::string::npos ? fmt::format("tcp://{}:{}", address, port)
                                                : fmt::format("tcp://[{}]:{}", address, port);
}

}  // namespace

KeyPair make_keys() {
  std::array<char, 41> public_key{};
  std::array<char, 41> secret_key{};
  if (zmq_curve_keypair(public_key.data(), secret_key.data()) != 0) {
    throw Failure("this ZeroMQ was built without CURVE, which links between hosts need");
  }
  return {public_key.data(), secret_key.data()};
}

void Socket::use_tcp() {
  frame_bytes_ = tcp_frame_bytes;
  socket_->set(zmq::sockopt::maxmsgsize, int64_t{tcp_frame_bytes} + curve_overhead_bytes);
  socket_->set(zmq::sockopt::ipv6, true);
  socket_->set(zmq::sockopt::tcp_maxrt, static_cast<int>(unacknowledged_limit.count()));
}

Socket Socket::listen(const Listening& where, const std::string& client_key) {
  transport::admit(client_key);
  const auto keys = make_keys();
  Socket result(true);
  result.use_tcp();
  auto& socket = *result.socket_;
  socket.set(zmq::sockopt::curve_server, true);
  socket.set(zmq::sockopt::curve_secretkey, keys.secret_key);
  socket.set(zmq::sockopt::zap_domain, "convoy");
  socket.set(zmq::sockopt::backlog, 1024);
  // A handshake that its dialler gave up on must not keep the name from the next.
  socket.set(zmq::sockopt::router_handover, true);
  for (uint32_t port = where.first_port;; ++port) {
    try {
      result.also_listen(tcp_address(where.address.empty() ? "*" : where.address,
                                     port == 0 ? "*" : std::to_string(port)));
      break;
    } catch (const Failure& failure) {
      if (port < where.last_port) continue;
      throw Failure(failure.what(),
                    "--listen takes an address of this machine, and --ports needs a free port for "
                    "the coordinator and for each worker on a host");
    }
  }
  const auto bound = socket.get(zmq::sockopt::last_endpoint);
  result.endpoint_ = {
      .addresses = where.address.empty() ? own_addresses() : std::vector{where.address},
      .port = static_cast<uint16_t>(parse_integer(bound.substr(bound.rfind(':') + 1)).value_or(0)),
      .key = keys.public_key};
  return result;
}

void Socket::prefer(const std::string& address) { prefer_address(endpoint_.addresses, address); }

std::optional<uint16_t> Socket::next_event(Milliseconds timeout) {
  events_->set(zmq::sockopt::rcvtimeo, static_cast<int>(timeout.count()));
  zmq::message_t frame;
  if (!uninterrupted([&] { return events_->recv(frame); })) return std::nullopt;
  uint16_t event = 0;
  std::memcpy(&event, frame.data(), sizeof event);
  while (frame.more()) uninterrupted([&] { return events_->recv(frame); });
  return event;
}

bool Socket::shakes_hands(const std::string& address, Milliseconds patience,
                          const std::function<void()>& while_waiting) {
  const auto name = "inproc://events-" + to_hex(random_number());
  events_ = std::make_unique<zmq::socket_t>(transport::context(), zmq::socket_type::pair);
  zmq_socket_monitor(socket_->handle(), name.c_str(),
                     ZMQ_EVENT_HANDSHAKE_SUCCEEDED | ZMQ_EVENT_DISCONNECTED | ZMQ_EVENT_CLOSED);
  uninterrupted([&] { events_->connect(name); });
  uninterrupted([&] { socket_->connect(address); });
  for (const auto end = steady_now() + patience; steady_now() < end; while_waiting()) {
    if (const auto event = next_event(wait_slice)) return event == ZMQ_EVENT_HANDSHAKE_SUCCEEDED;
  }
  return false;
}

std::optional<Socket> Socket::dial(const Endpoint& endpoint, const KeyPair& keys,
                                   const std::string& own_name,
                                   const std::function<void()>& while_waiting) {
  const auto end = steady_now() + dial_patience;
  // Each gets its turn, and one more.
  const auto patience = std::min<Milliseconds>(
      handshake_patience, Milliseconds(dial_patience) / (endpoint.addresses.size() + 1));
  for (size_t tried = 0; steady_now() < end; while_waiting()) {
    const auto& address = endpoint.addresses.at(tried++ % endpoint.addresses.size());
    Socket result(false);
    result.use_tcp();
    result.endpoint_ = {.addresses = {address}, .port = endpoint.port, .key = endpoint.key};
    auto& socket = *result.socket_;
    socket.set(zmq::sockopt::curve_serverkey, endpoint.key);
    socket.set(zmq::sockopt::curve_publickey, keys.public_key);
    socket.set(zmq::sockopt::curve_secretkey, keys.secret_key);
    socket.set(zmq::sockopt::reconnect_ivl, -1);
    if (!own_name.empty()) socket.set(zmq::sockopt::routing_id, own_name);
    if (result.shakes_hands(tcp_address(address, std::to_string(endpoint.port)), patience,
                            while_waiting)) {
      return result;
    }
    if (tried >= endpoint.addresses.size()) std::this_thread::sleep_for(wait_slice);
  }
  return std::nullopt;
}

bool Socket::is_broken() {
  return is_broken_ = is_broken_ || (events_ && next_event(Milliseconds(0)));
}

}  // namespace convoy
