#include "worker/operators/links.h"

#include <fmt/core.h>

#include <algorithm>

#include "common/transport/addresses.h"

namespace convoy {

Links::Links(const Bootstrap& bootstrap, const Endpoint& coordinator) : bootstrap_(bootstrap) {
  if (coordinator.addresses.empty()) return;
  own_address_ = own_address_towards(coordinator.addresses[0]);
  if (!bootstrap.listening.address.empty()) bootstrap_.listening.address = own_address_;
}

Socket Links::listen(uint64_t attempt) const {
  if (!bootstrap_.socket_folder.empty()) {
    return Socket::listen(
        fmt::format("ipc://{}/{}.{}", bootstrap_.socket_folder, bootstrap_.name, attempt));
  }
  auto socket = Socket::listen(bootstrap_.listening, bootstrap_.keys.public_key);
  socket.prefer(own_address_);
  // Its own producer's batches need no encryption.
  socket.also_listen("inproc://" + socket.endpoint().key);
  const std::lock_guard lock(mutex_);
  own_key_ = socket.endpoint().key;
  return socket;
}

std::optional<Socket> Links::connect(Endpoint consumer,
                                     const std::function<void()>& while_waiting) const {
  if (!consumer.local.empty()) return Socket::connect(consumer.local);
  std::unique_lock lock(mutex_);
  if (consumer.key == own_key_) return Socket::connect("inproc://" + own_key_);
  std::stable_partition(consumer.addresses.begin(), consumer.addresses.end(),
                        [&](const auto& address) { return reachable_.contains(address); });
  lock.unlock();
  auto socket = Socket::dial(consumer, bootstrap_.keys, "", while_waiting);
  lock.lock();
  if (socket) reachable_.insert(socket->endpoint().addresses[0]);
  return socket;
}

}  // namespace convoy
