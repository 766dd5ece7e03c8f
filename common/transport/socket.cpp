#include "common/transport/socket.h"

#include <zmq.hpp>

#include <cerrno>

#include "common/failure.h"

namespace convoy {
namespace {

zmq::context_t& context() {
  static zmq::context_t instance;
  return instance;
}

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

void send_frame(zmq::socket_t& socket, zmq::message_t frame, bool more) {
  uninterrupted(
      [&] { return socket.send(frame, more ? zmq::send_flags::sndmore : zmq::send_flags::none); });
}

}  // namespace

Socket::Socket(bool listening)
    : socket_(std::make_unique<zmq::socket_t>(
          context(), listening ? zmq::socket_type::router : zmq::socket_type::dealer)),
      listening_(listening) {
  // Long enough for a last reply to leave, short enough that a dead peer holds nobody up.
  socket_->set(zmq::sockopt::linger, listening ? 200 : 0);
  socket_->set(zmq::sockopt::sndhwm, 0);
  socket_->set(zmq::sockopt::rcvhwm, 0);
}

Socket::Socket(Socket&&) noexcept = default;
Socket::~Socket() = default;

Socket Socket::listen(const std::string& endpoint) {
  Socket result(true);
  try {
    result.socket_->bind(endpoint);
  } catch (const zmq::error_t& error) {
    throw Failure("cannot listen on " + endpoint + ": " + error.what());
  }
  return result;
}

Socket Socket::connect(const std::string& endpoint, const std::string& own_name) {
  Socket result(false);
  if (!own_name.empty()) result.socket_->set(zmq::sockopt::routing_id, own_name);
  result.socket_->connect(endpoint);
  return result;
}

void Socket::send(std::string_view message, Buffer payload) {
  const bool has_payload = payload.size() > 0;
  send_frame(*socket_, zmq::message_t(message), has_payload);
  if (!has_payload) return;
  auto* owner = new Buffer(std::move(payload));
  const auto release = [](void*, void* buffer) { delete static_cast<Buffer*>(buffer); };
  send_frame(*socket_, zmq::message_t(owner->data(), owner->size(), release, owner), false);
}

void Socket::send_to(const std::string& peer, std::string_view message) {
  send_frame(*socket_, zmq::message_t(peer), true);
  send(message);
}

std::optional<Packet> Socket::receive() {
  Packet packet;
  for (int index = listening_ ? 0 : 1;; ++index) {
    auto frame = std::make_shared<zmq::message_t>();
    if (!uninterrupted([&] { return socket_->recv(*frame, zmq::recv_flags::dontwait); })) {
      return std::nullopt;
    }
    if (index == 0) packet.peer = frame->to_string();
    if (index == 1) packet.message = frame->to_string();
    if (index == 2) {
      packet.payload = frame->to_string_view();
      packet.payload_frame = frame;
    }
    if (!frame->more()) return packet;
  }
}

void Socket::wait(const std::vector<Socket*>& sockets, const std::vector<int>& descriptors,
                  Milliseconds timeout) {
  std::vector<zmq::pollitem_t> items;
  items.reserve(sockets.size() + descriptors.size());
  for (Socket* socket : sockets) items.push_back({socket->socket_->handle(), 0, ZMQ_POLLIN, 0});
  for (const int descriptor : descriptors) items.push_back({nullptr, descriptor, ZMQ_POLLIN, 0});
  try {
    zmq::poll(items, timeout);
  } catch (const zmq::error_t& error) {
    if (error.num() != EINTR) throw;
  }
}

}  // namespace convoy
