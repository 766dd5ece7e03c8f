#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <zmq.hpp>

#include "common/transport/socket.h"
#include "coordinator/launch/placement.h"

namespace convoy::test {
namespace {

struct GivenUp {};

class Tcp : public testing::Test {
 protected:
  // Nothing if the listener has turned it away several times.
  static std::optional<Socket> dial(const Endpoint& endpoint, const KeyPair& with) {
    try {
      return Socket::dial(endpoint, with, "", [pace = Pace(Milliseconds(700))]() mutable {
        if (pace.due()) throw GivenUp();
      });
    } catch (const GivenUp&) {
      return std::nullopt;
    }
  }

  std::optional<Packet> next_packet() {
    Socket::wait({&listener}, {}, Seconds(20));
    return listener.receive();
  }

  Socket member() {
    return Socket::dial(listener.endpoint(), keys, "", [] {}).value();
  }

  KeyPair keys = make_keys();
  Socket listener = Socket::listen({.address = "127.0.0.1"}, keys.public_key);
};

TEST_F(Tcp, CarriesMessagesOfManyFrames) {
  std::string text;
  for (int i = 0; text.size() < size_t{3} << 20; ++i) text += std::to_string(i);
  Buffer payload;
  payload.append("payload" + text);
  auto socket = member();
  socket.send(text, std::move(payload));
  const auto packet = next_packet().value();
  EXPECT_TRUE(packet.message == text);
  EXPECT_TRUE(packet.payload == "payload" + text);
}

TEST_F(Tcp, AdmitsOnlyTheJobsKeyAndOnlyToTheListenerThatIsMeant) {
  EXPECT_FALSE(dial(listener.endpoint(), make_keys()));
  auto other = listener.endpoint();
  other.key = make_keys().public_key;
  EXPECT_FALSE(dial(other, keys));
  EXPECT_FALSE(member().is_broken());
}

TEST_F(Tcp, AnOversizedFrameCostsItsOwnLinkAlone) {
  auto other = member();
  zmq::context_t context;
  zmq::socket_t rogue(context, zmq::socket_type::dealer);
  rogue.set(zmq::sockopt::linger, 0);
  rogue.set(zmq::sockopt::curve_serverkey, listener.endpoint().key);
  rogue.set(zmq::sockopt::curve_publickey, keys.public_key);
  rogue.set(zmq::sockopt::curve_secretkey, keys.secret_key);
  rogue.connect("tcp://127.0.0.1:" + std::to_string(listener.endpoint().port));
  rogue.send(zmq::str_buffer("fits"));
  EXPECT_EQ(next_packet().value().message, "fits");
  rogue.send(zmq::message_t(size_t{2} << 20), zmq::send_flags::none);
  Socket::wait({&listener}, {}, Milliseconds(500));
  other.send("goes on");
  EXPECT_TRUE(next_packet().value().message == "goes on");
}

TEST(Placement, SpreadsByShareAndMovesOnlyTheWorkersOfALostHost) {
  std::vector<launch::Host> hosts;
  launch::add_hosts("a, b:3\n# c\nme@[::1]:2", hosts);
  EXPECT_EQ(hosts.at(2).name, "me@::1");
  launch::Placement placement(hosts);
  const auto places = [&] {
    std::vector<schedule::HostId> all;
    for (schedule::WorkerId worker = 0; worker < 6; ++worker) {
      all.push_back(placement.host_of(worker).value_or(0));
    }
    return all;
  };
  EXPECT_THAT(places(), testing::ElementsAre(1, 2, 3, 2, 3, 2));
  placement.give_up(2);
  EXPECT_THAT(places(), testing::ElementsAre(1, 1, 3, 3, 3, 3));
  placement.give_up(1);
  placement.give_up(3);
  EXPECT_THAT(places(), testing::Each(0));
}

}  // namespace
}  // namespace convoy::test
