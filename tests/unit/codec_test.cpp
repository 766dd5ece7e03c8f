#include "common/messages/codec.h"

#include <gtest/gtest.h>

#include "common/hash.h"
#include "common/messages/control.h"
#include "common/messages/members.h"
#include "common/messages/state.h"
#include "coordinator/journal/state_format.h"

namespace convoy::test {
namespace {

// Gives every member a value of its own, so that a lost field shows.
struct Filler {
  size_t alternative;
  int next = 0;
  int depth = 0;

  void operator()(bool& value) { value = ++next % 2 == 0; }
  void operator()(std::string& value) { value = "text " + std::to_string(++next); }
  template <class T>
  void operator()(std::vector<T>& list) {
    list.resize(++depth < 4 ? 2 : 0);
    for (auto& element : list) (*this)(element);
    --depth;
  }
  template <class... Ts>
  void operator()(std::variant<Ts...>& choice) {
    choice = std::array{std::variant<Ts...>(Ts())...}[alternative % sizeof...(Ts)];
    std::visit(*this, choice);
  }
  template <class T>
  void operator()(T& value) {
    if constexpr (std::is_enum_v<T>) {
      value = static_cast<T>(1);
    } else if constexpr (std::is_arithmetic_v<T>) {
      value = static_cast<T>(++next % 100 + 1);
    } else if constexpr (!std::is_empty_v<T>) {
      std::apply([&](auto&... each) { ((*this)(each), ...); }, members(value));
    }
  }
};

template <class Message>
void expect_round_trip() {
  for (size_t alternative = 0; alternative < 44; ++alternative) {
    Message message;
    Filler{alternative}(message);
    const auto bytes = encode(message);
    EXPECT_NE(bytes, encode(Message()));
    // Received frames may start at any address.
    EXPECT_EQ(encode(decode<Message>(std::string_view(" " + bytes).substr(1))), bytes);
  }
}

TEST(Codec, EveryMessageFitsItsSchema) {
  expect_round_trip<Bootstrap>();
  expect_round_trip<Order>();
  expect_round_trip<Report>();
  expect_round_trip<Request>();
  expect_round_trip<Reply>();
  expect_round_trip<Downstream>();
  expect_round_trip<Upstream>();
  expect_round_trip<JobState>();
  expect_round_trip<LedgerRecord>();
}

TEST(Codec, ReadsJobStateOfFormat1) {
  const auto state = decode<JobState>(read_file("tests/stored/format-1/night.state"));
  EXPECT_EQ(state.format, 1);
  EXPECT_EQ(state.first_job_id, "night-1");
  ASSERT_EQ(state.steps.size(), 4);
  EXPECT_EQ(state.steps[0].status, StepStatus::Done);
  EXPECT_EQ(state.steps[0].exit_code, 4);
  EXPECT_EQ(state.steps[0].counts,
            (Counts{.read = 3, .applied = 1, .rejected = 1, .violations = 1}));
  EXPECT_EQ(state.steps[0].inputs.at(0).size, 12);
  EXPECT_EQ(state.steps[3].status, StepStatus::Started);
  EXPECT_EQ(state.steps[3].groups_done, 1);
  EXPECT_EQ(state.steps[3].fingerprints.at(1),
            (Fingerprint{"statement group 1", hash_bytes("SELECT 1\n")}));
}

TEST(Codec, JobStateOfFormat1StillNamesItsLedger) {
  const auto state =
      journal::decode_state(read_file("tests/stored/format-1/half-done/night.state"), "night");
  EXPECT_EQ(state.format, state_format);
  EXPECT_EQ(state.ledger_mark, "5d85d443");
  EXPECT_EQ(state.first_key, "night");
  EXPECT_TRUE(state.steps.at(0).is_half_done());
}

TEST(Codec, RefusesWhatIsCutShort) {
  const auto bytes = encode(Reply{true, "some text"});
  for (size_t size = 0; size < bytes.size(); ++size) {
    EXPECT_THROW(decode<Reply>(bytes.substr(0, size)), Failure) << size;
  }
}

}  // namespace
}  // namespace convoy::test
