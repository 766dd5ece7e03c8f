#include "common/formats/query_rows/copy_binary.h"

#include <fmt/format.h>

#include "common/batch/exact.h"
#include "common/convert/encoder.h"
#include "common/failure.h"
#include "common/formats/query_rows/binary_rows.h"

namespace convoy {
namespace {

using Kind = Datum::Kind;

[[noreturn]] void throw_cut_off() { throw Failure("the server has sent a row that is cut off"); }

[[gnu::always_inline]] inline std::string_view take_bytes(std::string_view& rest, size_t count) {
  if (count > rest.size()) throw_cut_off();
  const std::string_view bytes(rest.data(), count);
  rest.remove_prefix(count);
  return bytes;
}

template <class Integer>
[[gnu::always_inline]] inline Integer take(std::string_view& rest) {
  Integer value = 0;
  std::memcpy(&value, take_bytes(rest, sizeof value).data(), sizeof value);
  return byte_swapped(value);
}

// A count, a weight, a sign and a scale, then digits in base 10000.
class Numeric {
 public:
  explicit Numeric(std::string_view bytes)
      : count_(take<uint16_t>(bytes)),
        weight_(take<int16_t>(bytes)),
        sign_(take<uint16_t>(bytes)),
        scale_(take<uint16_t>(bytes)),
        groups_(take_bytes(bytes, size_t{2} * count_)) {}

  // NULL if it has too many digits, or none.
  Datum exact() const {
    const int last = -(scale_ + 3) / 4;
    if (sign_ > minus || weight_ - last >= 4 || scale_ > Datum::most_scale) return {};
    int64_t digits = 0;
    for (int power = weight_; power >= last; --power) digits = digits * 10'000 + group(power);
    // A division by a constant is many times quicker.
    switch (-scale_ & 3) {
      case 1: digits /= 10; break;
      case 2: digits /= 100; break;
      case 3: digits /= 1000; break;
      default: break;
    }
    return Datum::exact(sign_ == minus ? -digits : digits, scale_);
  }

  [[gnu::noinline]] std::string text() const {
    if (sign_ > minus) return sign_ == 0xC000 ? "NaN" : sign_ == 0xD000 ? "Infinity" : "-Infinity";
    auto text = fmt::format("{}{}", sign_ == minus ? "-" : "", group(std::max(weight_, 0)));
    for (int power = weight_ - 1; power >= 0; --power) text += fmt::format("{:04}", group(power));
    if (scale_ == 0) return text;
    const size_t size = text.size() + 1 + scale_;
    text += '.';
    for (int power = -1; text.size() < size; --power) text += fmt::format("{:04}", group(power));
    return text.substr(0, size);
  }

 private:
  static constexpr int minus = 0x4000;

  int group(int power) const {
    const int place = weight_ - power;
    if (place < 0 || place >= count_) return 0;
    const size_t at = size_t{2} * place;
    return (groups_[at] & 0xFF) << 8 | (groups_[at + 1] & 0xFF);
  }

  int count_;
  int weight_;
  int sign_;
  int scale_;
  std::string_view groups_;
};

Datum datum_of(TypeKind type, std::string_view bytes, ColumnBatch& batch) {
  switch (type) {
    case TypeKind::Bool: return Datum::boolean(take<int8_t>(bytes) != 0);
    case TypeKind::Int2: return Datum::exact(take<int16_t>(bytes));
    case TypeKind::Int4: return Datum::exact(take<int32_t>(bytes));
    case TypeKind::Int8: return Datum::exact(take<int64_t>(bytes));
    case TypeKind::Float4:
      return Datum::of_float(std::bit_cast<float>(take<int32_t>(bytes)), Kind::Real);
    case TypeKind::Float8: return {Kind::Double, take<int64_t>(bytes)};
    case TypeKind::Numeric: {
      const Numeric number(bytes);
      const auto value = number.exact();
      if (value.is_value()) [[likely]] {
        return value;
      }
      return Datum::of_text(batch.keep(number.text()));
    }
    case TypeKind::Date: return {Kind::Date, take<int32_t>(bytes)};
    case TypeKind::Time: return {Kind::Time, take<int64_t>(bytes)};
    case TypeKind::Timestamp: return {Kind::Timestamp, take<int64_t>(bytes)};
    case TypeKind::TimestampTz: return {Kind::TimestampTz, take<int64_t>(bytes)};
    case TypeKind::Uuid: return {Kind::Uuid, batch.keep(bytes)};
    case TypeKind::Bytea: return {Kind::Bytes, batch.keep(bytes)};
    default: return Datum::of_text(batch.keep(bytes));
  }
}

// The server has checked that its text is UTF-8.
class CopyBinaryReader final : public BinaryRowReader {
 public:
  explicit CopyBinaryReader(const ReaderPlan& plan)
      : BinaryRowReader(plan.binary_types.size()), types_(plan.binary_types) {}

  bool next_row(Record& record, ColumnBatch& batch, RowNumber row) override {
    auto rest = unread();
    if (rest.empty()) return false;
    if (take<uint16_t>(rest) != types_.size()) throw Failure("the query's columns have changed");
    size_t column = 0;
    for (const auto type : types_) {
      const auto size = take<int32_t>(rest);
      batch.set(row, column++, size < 0 ? Datum() : datum_of(type, take_bytes(rest, size), batch));
    }
    end_row(record, unread().size() - rest.size());
    return true;
  }

  bool storable() const override { return true; }

 private:
  std::span<const TypeKind> types_;
};

}  // namespace

std::unique_ptr<RecordReader> make_copy_binary_reader(const ReaderPlan& plan) {
  return std::make_unique<CopyBinaryReader>(plan);
}

std::unique_ptr<RecordPrinter> make_copy_binary_printer(const ReaderPlan& plan) {
  return make_row_printer(make_copy_binary_reader(plan));
}

}  // namespace convoy
