// One walk over a struct and its schema together serves every message: members match fields by
// position, and the alternatives of a variant match those of a union. The test in
// tests/unit/message_schemas_test.cpp checks that the names at each position agree.
#include "common/messages/codec.h"

#include <cstring>

#include "common/failure.h"
#include "common/messages/capnp.h"
#include "common/messages/control.h"
#include "common/messages/members.h"
#include "common/messages/state.h"
#include "proto/control.capnp.h"
#include "proto/state.capnp.h"

namespace convoy {
namespace {

using capnp::DynamicList;
using capnp::DynamicStruct;
using capnp::DynamicValue;

template <class T>
constexpr bool is_list = false;
template <class T>
constexpr bool is_list<std::vector<T>> = true;
template <class T>
constexpr bool is_union = false;
template <class... Ts>
constexpr bool is_union<std::variant<Ts...>> = true;

// A field of a struct, or an element of a list.
struct FieldPlace {
  DynamicStruct::Builder parent;
  capnp::StructSchema::Field key;
  capnp::Type type() const { return key.getType(); }
  DynamicValue::Builder open() { return parent.init(key); }
};
struct ElementPlace {
  DynamicList::Builder parent;
  unsigned key;
  capnp::Type type() const { return parent.getSchema().getElementType(); }
  DynamicValue::Builder open() { return parent[key]; }
};

template <class T>
void write_struct(DynamicStruct::Builder to, const T& value);

template <class Place, class T>
void write(Place to, const T& value) {
  if constexpr (std::is_enum_v<T>) {
    to.parent.set(to.key, capnp::DynamicEnum(to.type().asEnum(), static_cast<uint16_t>(value)));
  } else if constexpr (std::is_arithmetic_v<T>) {
    to.parent.set(to.key, value);
  } else if constexpr (std::is_empty_v<T>) {
    if (to.type().isVoid()) to.parent.set(to.key, capnp::VOID);
  } else if constexpr (std::is_same_v<T, std::string>) {
    const capnp::Text::Reader text(value.c_str(), value.size());
    if (to.type().isData()) {
      to.parent.set(to.key, capnp::Data::Reader(text.asBytes()));
    } else {
      to.parent.set(to.key, text);
    }
  } else if constexpr (is_list<T>) {
    const auto size = static_cast<unsigned>(value.size());
    const auto list = to.parent.init(to.key, size).template as<DynamicList>();
    for (unsigned i = 0; i < size; ++i) write(ElementPlace{list, i}, value[i]);
  } else {
    write_struct(to.open().template as<DynamicStruct>(), value);
  }
}

template <class T>
void write_struct(DynamicStruct::Builder to, const T& value) {
  const auto fields = to.getSchema().getFields();
  if constexpr (is_union<T>) {
    KJ_REQUIRE(fields.size() == std::variant_size_v<T>);
    const FieldPlace place{to, fields[static_cast<unsigned>(value.index())]};
    std::visit([&](const auto& chosen) { write(place, chosen); }, value);
  } else {
    KJ_REQUIRE(fields.size() == std::tuple_size_v<decltype(members(value))>);
    unsigned i = 0;
    std::apply(
        [&](const auto&... each) {
          (write(FieldPlace{to, fields[i++]}, each), ...);
        },
        members(value));
  }
}

template <class T>
void read(const DynamicValue::Reader& from, T& value);

template <size_t Index = 0, class T>
void read_union(DynamicStruct::Reader from, T& value) {
  if constexpr (Index == std::variant_size_v<T>) {
    KJ_FAIL_REQUIRE("unknown kind of message");
  } else if (const auto field = from.getSchema().getFields()[Index]; from.has(field)) {
    read(from.get(field), value.template emplace<Index>());
  } else {
    read_union<Index + 1>(from, value);
  }
}

template <class T>
void read(const DynamicValue::Reader& from, T& value) {
  if constexpr (std::is_enum_v<T>) {
    const auto number = from.as<capnp::DynamicEnum>();
    KJ_REQUIRE(number.getRaw() < number.getSchema().getEnumerants().size());
    value = static_cast<T>(number.getRaw());
  } else if constexpr (std::is_arithmetic_v<T>) {
    value = from.as<T>();
  } else if constexpr (std::is_same_v<T, std::string>) {
    const auto bytes = from.as<capnp::Data>().asChars();
    value.assign(bytes.begin(), bytes.size());
  } else if constexpr (is_list<T>) {
    for (const auto element : from.as<DynamicList>()) read(element, value.emplace_back());
  } else if constexpr (is_union<T>) {
    read_union(from.as<DynamicStruct>(), value);
  } else if constexpr (!std::is_empty_v<T>) {
    const auto reader = from.as<DynamicStruct>();
    const auto fields = reader.getSchema().getFields();
    unsigned i = 0;
    std::apply([&](auto&... each) { (read(reader.get(fields[i++]), each), ...); }, members(value));
  }
}

}  // namespace

template <class Message>
struct SchemaOf;

template <class Message>
std::string encode(const Message& message) {
  capnp::MallocMessageBuilder builder;
  write_struct(builder.initRoot<DynamicStruct>(SchemaOf<Message>::get()), message);
  std::string bytes(capnp::computeSerializedSizeInWords(builder) * sizeof(capnp::word), '\0');
  kj::ArrayOutputStream out(kj::arrayPtr(bytes.data(), bytes.size()).asBytes());
  capnp::writeMessage(out, builder);
  return bytes;
}

template <class Message>
Message decode(std::string_view bytes) {
  if (bytes.empty() || bytes.size() % sizeof(capnp::word) != 0) {
    throw Failure("malformed message: it is cut short");
  }
  // A copy, because received frames are often misaligned.
  auto words = kj::heapArray<capnp::word>(bytes.size() / sizeof(capnp::word));
  std::memcpy(words.asBytes().begin(), bytes.data(), bytes.size());
  try {
    capnp::FlatArrayMessageReader reader(
        words, {.traversalLimitInWords = words.size() * 4 + 64, .nestingLimit = 512});
    Message message;
    read(reader.getRoot<DynamicStruct>(SchemaOf<Message>::get()), message);
    return message;
  } catch (const kj::Exception& error) {
    throw Failure(std::string("malformed message: ") + error.getDescription().cStr());
  }
}

size_t message_bytes(std::string_view start) {
  auto words = kj::heapArray<capnp::word>(start.size() / sizeof(capnp::word));
  std::copy_n(start.data(), words.asBytes().size(), words.asChars().begin());
  return capnp::expectedSizeInWordsFromPrefix(words) * sizeof(capnp::word);
}

#define CONVOY_MESSAGE(Name)                                                        \
  template <>                                                                       \
  struct SchemaOf<Name> {                                                           \
    static capnp::StructSchema get() { return capnp::Schema::from<proto::Name>(); } \
  };                                                                                \
  template std::string encode(const Name&);                                         \
  template Name decode(std::string_view)

CONVOY_MESSAGE(Bootstrap);
CONVOY_MESSAGE(Greeting);
CONVOY_MESSAGE(Order);
CONVOY_MESSAGE(Report);
CONVOY_MESSAGE(Request);
CONVOY_MESSAGE(Reply);
CONVOY_MESSAGE(Downstream);
CONVOY_MESSAGE(Upstream);
CONVOY_MESSAGE(JobState);
CONVOY_MESSAGE(LedgerRecord);

}  // namespace convoy
