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
  const bool is_local = !bootstrap_.socket_folder.empty();
  auto socket = is_local ? Socket::listen(fmt::format("ipc://{}/{}.{}", bootstrap_.socket_folder,
                                                      bootstrap_.name, attempt))
                         : Socket::listen(bootstrap_.listening, bootstrap_.keys.public_key);
  if (!is_local) socket.prefer(own_address_);
  // Its own producer's batches need no copying and no encryption.
  socket.also_listen("inproc://" + name_of(socket.endpoint()));
  const std::lock_guard lock(mutex_);
  own_name_ = name_of(socket.endpoint());
  return socket;
}

std::optional<Socket> Links::connect(Endpoint consumer,
                                     const std::function<void()>& while_waiting) const {
  std::unique_lock lock(mutex_);
  if (name_of(consumer) == own_name_) return Socket::connect("inproc://" + own_name_);
  if (!consumer.local.empty()) return Socket::connect(consumer.local);
  std::stable_partition(consumer.addresses.begin(), consumer.addresses.end(),
                        [&](const auto& address) { return reachable_.contains(address); });
  lock.unlock();
  auto socket = Socket::dial(consumer, bootstrap_.keys, "", while_waiting);
  lock.lock();
  if (socket) reachable_.insert(socket->endpoint().addresses[0]);
  return socket;
}

}  // namespace convoy
