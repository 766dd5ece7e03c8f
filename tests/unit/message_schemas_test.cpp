// The codec pairs members with fields by position, so a round trip succeeds even if two of one type
// have changed places. These tests compare the names at each position.
#include <gmock/gmock.h>

#include <set>

#include "common/messages/capnp.h"
#include "common/messages/control.h"
#include "common/messages/state.h"
#include "common/text.h"
#include "proto/control.capnp.h"
#include "proto/state.capnp.h"
#include "tests/support/source_names.h"

namespace convoy::test {
namespace {

using Names = std::vector<std::string_view>;
using testing::ElementsAre;
using testing::IsEmpty;

// Walks a C++ type and its schema together, down to the last struct, union and enum in them.
class Comparison {
 public:
  template <class T, class Schema>
  static std::vector<std::string> differences() {
    Comparison comparison;
    comparison.compare(std::type_identity<T>(), capnp::Schema::from<Schema>());
    return comparison.differences_;
  }

 private:
  template <class T>
  void compare(std::type_identity<std::vector<T>>, capnp::Type type) {
    compare(std::type_identity<T>(), type.asList().getElementType());
  }

  // A union's fields are named after the types of the variant.
  template <class... Ts>
  void compare(std::type_identity<std::variant<Ts...>>, capnp::Type type) {
    compare_fields<Ts...>({type_name<Ts>()...}, type.asStruct());
  }

  template <class T>
  void compare(std::type_identity<T>, capnp::Type type) {
    if constexpr (std::is_enum_v<T>) {
      compare_names(enumerator_names<T>(), type.asEnum().getEnumerants(), type.asEnum());
    } else if constexpr (std::is_aggregate_v<T> && !std::is_empty_v<T>) {
      // An Expression holds Expressions.
      if (!seen_.emplace(type_name<T>(), type.asStruct().getProto().getId()).second) return;
      using Members = decltype(members(std::declval<T&>()));
      [&]<size_t... Index>(std::index_sequence<Index...>) {
        compare_fields<std::remove_reference_t<std::tuple_element_t<Index, Members>>...>(
            {member_name<T, Index>()...}, type.asStruct());
      }
      (std::make_index_sequence<std::tuple_size_v<Members>>());
    }
  }

  template <class... Ts>
  void compare_fields(const Names& names, capnp::StructSchema schema) {
    const auto fields = schema.getFields();
    if (!compare_names(names, fields, schema)) return;
    unsigned i = 0;
    (compare(std::type_identity<Ts>(), fields[i++].getType()), ...);
  }

  // byte_offset and ByteOffset both agree with byteOffset.
  template <class List>
  bool compare_names(const Names& names, const List& in_schema, capnp::Schema schema) {
    const size_t before = differences_.size();
    for (unsigned i = 0; i < std::max<size_t>(names.size(), in_schema.size()); ++i) {
      const std::string ours(i < names.size() ? names[i] : "(nothing)");
      const std::string theirs =
          i < in_schema.size() ? in_schema[i].getProto().getName().cStr() : "(nothing)";
      if (same_word(replace_all(ours, "_", ""), theirs)) continue;
      differences_.push_back(schema.getShortDisplayName().cStr() + (" @" + std::to_string(i)) +
                             " is " + theirs + ", but " + ours + " in C++");
    }
    return differences_.size() == before;
  }

  std::set<std::pair<std::string_view, uint64_t>> seen_;
  std::vector<std::string> differences_;
};

TEST(MessageSchemas, HaveTheNamesOfTheStructsInTheSameOrder) {
  EXPECT_THAT((Comparison::differences<Bootstrap, proto::Bootstrap>()), IsEmpty());
  EXPECT_THAT((Comparison::differences<Greeting, proto::Greeting>()), IsEmpty());
  EXPECT_THAT((Comparison::differences<Order, proto::Order>()), IsEmpty());
  EXPECT_THAT((Comparison::differences<Report, proto::Report>()), IsEmpty());
  EXPECT_THAT((Comparison::differences<Request, proto::Request>()), IsEmpty());
  EXPECT_THAT((Comparison::differences<Reply, proto::Reply>()), IsEmpty());
  EXPECT_THAT((Comparison::differences<Downstream, proto::Downstream>()), IsEmpty());
  EXPECT_THAT((Comparison::differences<Upstream, proto::Upstream>()), IsEmpty());
  EXPECT_THAT((Comparison::differences<JobState, proto::JobState>()), IsEmpty());
  EXPECT_THAT((Comparison::differences<LedgerRecord, proto::LedgerRecord>()), IsEmpty());
}

struct SwappedStretch {
  uint64_t bytes;
  uint64_t byte_offset;
};
struct ShortStretch {
  uint64_t byte_offset;
};
enum class SwappedPath : uint16_t { Staged, Direct };
enum class LongPath : uint16_t { Direct, Staged, Third };

TEST(MessageSchemas, ASwappedOrMissingNameShows) {
  EXPECT_THAT((Comparison::differences<SwappedStretch, proto::Stretch>()),
              ElementsAre("Stretch @0 is byteOffset, but bytes in C++",
                          "Stretch @1 is bytes, but byte_offset in C++"));
  EXPECT_THAT((Comparison::differences<ShortStretch, proto::Stretch>()),
              ElementsAre("Stretch @1 is bytes, but (nothing) in C++"));
  EXPECT_THAT(
      (Comparison::differences<SwappedPath, proto::Path>()),
      ElementsAre("Path @0 is direct, but Staged in C++", "Path @1 is staged, but Direct in C++"));
  EXPECT_THAT((Comparison::differences<LongPath, proto::Path>()),
              ElementsAre("Path @2 is (nothing), but Third in C++"));
  EXPECT_THAT(
      (Comparison::differences<std::variant<Recall, Credit>, proto::Upstream::Body>()),
      ElementsAre("Body @0 is credit, but Recall in C++", "Body @1 is recall, but Credit in C++"));
}

struct Wide {
  int a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u, v, w, x, y, last;
};

TEST(MessageSchemas, AStructMayHaveManyMembers) {
  const Wide wide{.last = 7};
  EXPECT_EQ(std::get<25>(members(wide)), 7);
  EXPECT_EQ((member_name<Wide, 25>()), "last");
}

}  // namespace
}  // namespace convoy::test
