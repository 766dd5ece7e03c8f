// A packet is the frames of its message, and then perhaps an empty frame and those of its payload.
#include "common/transport/socket.h"

#include "common/failure.h"
#include "common/transport/context.h"

namespace convoy {
namespace {

using transport::uninterrupted;

void send_frame(zmq::socket_t& socket, zmq::message_t frame, bool more) {
  const auto flags =
      zmq::send_flags::dontwait | (more ? zmq::send_flags::sndmore : zmq::send_flags::none);
  uninterrupted([&] { return socket.send(frame, flags); });
}

void set_payload(Packet& packet, std::vector<zmq::message_t> frames) {
  if (frames.size() == 1) {
    const auto frame = std::make_shared<zmq::message_t>(std::move(frames[0]));
    packet.payload = frame->to_string_view();
    packet.payload_owner = frame;
    return;
  }
  const auto bytes = std::make_shared<Buffer>();
  bytes->room(frames.size() * frames[0].size());
  for (auto& frame : frames) bytes->append(std::exchange(frame, {}).to_string_view());
  packet.payload = bytes->view();
  packet.payload_owner = bytes;
}

}  // namespace

Socket::Socket(bool listening)
    : socket_(std::make_unique<zmq::socket_t>(
          transport::context(), listening ? zmq::socket_type::router : zmq::socket_type::dealer)),
      listening_(listening) {
  // Long enough for a last reply to leave, short enough that a dead peer holds nobody up.
  socket_->set(zmq::sockopt::linger, listening ? 200 : 0);
  socket_->set(zmq::sockopt::sndhwm, 0);
  socket_->set(zmq::sockopt::rcvhwm, 0);
}

Socket::Socket(Socket&&) noexcept = default;

Socket::~Socket() {
  // An event that finds nobody listening would block ZeroMQ's own thread.
  if (events_) zmq_socket_monitor(socket_->handle(), nullptr, 0);
}

Socket Socket::listen(const std::string& address) {
  Socket result(true);
  result.also_listen(address);
  result.endpoint_.local = address;
  return result;
}

void Socket::also_listen(const std::string& address) {
  try {
    uninterrupted([&] { socket_->bind(address); });
  } catch (const zmq::error_t& error) {
    throw Failure("cannot listen on " + address + ": " + error.what());
  }
}

Socket Socket::connect(const std::string& address, const std::string& own_name) {
  Socket result(false);
  if (!own_name.empty()) result.socket_->set(zmq::sockopt::routing_id, own_name);
  uninterrupted([&] { result.socket_->connect(address); });
  return result;
}

void Socket::send(std::string_view message, Buffer payload) {
  const bool has_payload = payload.size() > 0;
  while (!message.empty()) {
    const auto part = message.substr(0, frame_bytes_);
    message.remove_prefix(part.size());
    send_frame(*socket_, zmq::message_t(part), has_payload || !message.empty());
  }
  if (!has_payload) return;
  send_frame(*socket_, zmq::message_t(), true);
  using Owner = std::shared_ptr<Buffer>;
  const auto owner = std::make_shared<Buffer>(std::move(payload));
  const auto release = [](void*, void* share) { delete static_cast<Owner*>(share); };
  for (size_t at = 0; at < owner->size();) {
    const size_t size = std::min(frame_bytes_, owner->size() - at);
    zmq::message_t frame(owner->data() + at, size, release, new Owner(owner));
    at += size;
    send_frame(*socket_, std::move(frame), at < owner->size());
  }
}

void Socket::send_to(const std::string& peer, std::string_view message) {
  send_frame(*socket_, zmq::message_t(peer), true);
  send(message);
}

std::optional<Packet> Socket::receive() {
  Packet packet;
  std::vector<zmq::message_t> payload;
  bool wants_peer = listening_;
  for (bool is_payload = false, more = true; more;) {
    zmq::message_t frame;
    if (!uninterrupted([&] { return socket_->recv(frame, zmq::recv_flags::dontwait); })) {
      return std::nullopt;
    }
    more = frame.more();
    if (std::exchange(wants_peer, false)) {
      packet.peer = frame.to_string();
    } else if (is_payload) {
      payload.push_back(std::move(frame));
    } else {
      packet.message += frame.to_string_view();
      is_payload = frame.empty();
    }
  }
  if (!payload.empty()) set_payload(packet, std::move(payload));
  return packet;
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
