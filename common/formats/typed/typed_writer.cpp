#include "common/formats/typed/typed_writer.h"

#include "common/batch/exact.h"
#include "common/batch/typed_row.h"
#include "common/convert/converter.h"
#include "common/convert/fast_path.h"
#include "common/convert/numbers.h"
#include "common/formats/fields/codec.h"
#include "common/take.h"
#include "common/types/plain_types.h"

namespace convoy {
namespace {

using typed::Tag;
using Kind = Datum::Kind;

// False unless it is an Exact.
bool add_decimal(Datum value, Buffer& out) {
  if (!value.is(Kind::Exact)) return false;
  typed::add(out, Tag::Decimal,
             typed::Decimal{value.number(), static_cast<uint8_t>(value.scale())});
  return true;
}

// Whether it is a numeric that every format has a decimal type for. Others keep their text.
bool has_usual_size(const ValueType& type) {
  const DeclaredDigits digits(type.modifier);
  return type.kind == TypeKind::Numeric && type.modifier >= 0 && digits.scale >= 0 &&
         digits.whole_digits >= 0 && digits.whole_digits + digits.scale <= 38;
}

class ColumnWriter {
 public:
  ColumnWriter(const SchemaField& field, Conversions conversions)
      : field_(&field),
        type_(written_type(field)),
        is_array_(is_array(field)),
        is_json_(is_one_of(type_.name, {"json", "jsonb"})),
        has_usual_size_(has_usual_size(type_)),
        converter_(type_, conversions, false) {}

  // For a value that is known to be storable. False, with nothing appended, if it needs a closer
  // look.
  bool write_fast(Datum value, Buffer& out) const {
    using enum TypeKind;
    if (is_array_) return false;
    if (is_number(type_.kind) && value.is(Kind::Text)) value = exact::parse(value.text());
    int64_t number = value.number();
    const bool is_whole = value.is(Kind::Exact) && value.scale() == 0;
    bool fits = false;
    switch (type_.kind) {
      case Text:
        if (value.is(Kind::Text)) typed::add_text(out, Tag::Text, value.text());
        return value.is(Kind::Text);
      case Numeric: {
        const DeclaredDigits digits(type_.modifier);
        return has_usual_size_ && value.is(Kind::Exact) && value.scale() == digits.scale &&
               exact::has_whole_digits(value, digits.whole_digits) && add_decimal(value, out);
      }
      case Int2: fits = is_whole && std::in_range<int16_t>(number); break;
      case Int4: fits = is_whole && std::in_range<int32_t>(number); break;
      case Int8: fits = is_whole; break;
      case Date:
        fits = value.is(Kind::Text) ? fast_path::read_date(value.text(), number)
                                    : value.is(Kind::Date);
        break;
      case Bool: fits = value.is(Kind::Boolean); break;
      case Float8: fits = value.is(Kind::Double); break;
      case Timestamp: fits = value.is(Kind::Timestamp); break;
      case TimestampTz: fits = value.is(Kind::TimestampTz); break;
      default: break;
    }
    return fits && add_number(number, out);
  }

  std::optional<Cause> write(Value value, Buffer& out) {
    if (!is_array_ || !value) return write_plain(value, out);
    auto rest = *value;
    const size_t start = out.size();
    bool is_flat = take(rest, "{") && !rest.starts_with('{');
    std::optional<Cause> cause;
    typed::add_nested(out, Tag::List, [&] {
      for (bool has_more = is_flat && rest != "}"; has_more && !cause; has_more = take(rest, ",")) {
        cause = write_plain(take_element(rest), out);
      }
    });
    if (cause || (is_flat && rest == "}")) return cause;
    out.truncate(start);
    typed::add_text(out, Tag::Text, *value);
    return std::nullopt;
  }

 private:
  // Of an array as the server writes it.
  Value take_element(std::string_view& rest) {
    if (!take(rest, "\"")) {
      const auto text = rest.substr(0, rest.find_first_of(",}"));
      rest.remove_prefix(text.size());
      return text == "NULL" ? Value() : text;
    }
    element_.clear();
    for (; !rest.empty() && !take(rest, "\""); rest.remove_prefix(1)) {
      if (rest.size() > 1) take(rest, "\\");
      element_ += rest[0];
    }
    return {element_};
  }

  std::optional<Cause> write_plain(Value value, Buffer& out) {
    value = converter_.prepare(value);
    if (!value) {
      typed::add_null(out);
      return std::nullopt;
    }
    auto text = *value;
    if (type_.kind == TypeKind::Text || type_.kind == TypeKind::Other) {
      if (!is_storable(text)) {
        return refusal(*field_, "22021", show_value(text) + " is not valid text");
      }
      typed::add_text(out, is_json_ ? Tag::Json : Tag::Text, text);
      return std::nullopt;
    }
    std::span<char> bytes;
    const auto verdict = converter_.encode(text, scratch_, bytes);
    if (verdict == Verdict::Ok && add_binary(text, {bytes.data(), bytes.size()}, out)) {
      return std::nullopt;
    }
    if (verdict == Verdict::Ok || verdict == Verdict::AskServer) {
      typed::add_text(out, Tag::Text, text);
      return std::nullopt;
    }
    auto cause = converter_.explain(verdict, *value);
    cause.field = field_->name;
    return cause;
  }

  // `bytes` is the value in the form of binary COPY.
  bool add_binary(std::string_view text, std::string_view bytes, Buffer& out) const {
    using enum TypeKind;
    if (type_.kind == Bytea) {
      typed::add_text(out, Tag::Bytes, bytes);
      return true;
    }
    if (type_.kind == Uuid) {
      typed::add(out, Tag::Uuid, typed::load<std::array<char, 16>>(bytes.data()));
      return true;
    }
    if (type_.kind == Numeric) {
      if (has_usual_size_ && add_decimal(exact::parse(text), out)) return true;
      typed::add_text(out, std::ranges::any_of(text, is_digit) ? Tag::Number : Tag::Text, text);
      return true;
    }
    return add_number(read_big_endian(bytes), out);
  }

  // Of a type that PostgreSQL stores in up to 64 bits, which are those of `number`.
  bool add_number(int64_t number, Buffer& out) const {
    using enum TypeKind;
    const auto add = [&](Tag tag, auto data) {
      typed::add(out, tag, data);
      return true;
    };
    constexpr int64_t to_2000 = typed::days_to_2000 * typed::microseconds_a_day;
    switch (type_.kind) {
      case Bool: return add(Tag::Bool, number != 0);
      case Float4: return add(Tag::Real, static_cast<int32_t>(number));
      case Float8: return add(Tag::Double, number);
      case Date:
        return number != INT32_MIN && number != INT32_MAX &&
               add(Tag::Date, static_cast<int32_t>(number + typed::days_to_2000));
      case Time:
        return number < typed::microseconds_a_day && add(Tag::Time, typed::Moment{number, 0});
      case Timestamp:
      case TimestampTz:
        return number != INT64_MIN && number <= INT64_MAX - to_2000 &&
               add(type_.kind == Timestamp ? Tag::Timestamp : Tag::TimestampTz,
                   typed::Moment{number + to_2000, 0});
      default: return add(Tag::Integer, number);
    }
  }

  const SchemaField* field_;
  ValueType type_;
  bool is_array_;
  bool is_json_;
  bool has_usual_size_;
  Converter converter_;
  Buffer scratch_;
  std::string element_;
};

class TypedWriter final : public FormatWriter {
 public:
  TypedWriter(const WriterPlan& plan, Conversions conversions) {
    for (const auto& field : plan.fields) {
      columns_.push_back(std::make_unique<ColumnWriter>(field, conversions));
    }
  }

  bool write_fast(ColumnViews values, RowNumber row, Buffer& out) override {
    const size_t start = out.size();
    bool is_done = true;
    typed::add_row(out, 0, 0, [&] {
      for (size_t i = 0; i < values.size() && is_done; ++i) {
        const auto value = values[i][row];
        if (columns_[i]->write_fast(value, out)) continue;
        is_done = !columns_[i]->write(value.is_value() ? printed_.text_of(value) : Value(), out);
      }
    });
    printed_.clear();
    if (!is_done) out.truncate(start);
    return is_done;
  }

  std::optional<Cause> write(std::span<const Value> values, Buffer& out) override {
    std::optional<Cause> cause;
    typed::add_row(out, 0, 0, [&] {
      for (size_t i = 0; i < values.size() && !cause; ++i) {
        cause = columns_[i]->write(values[i], out);
      }
    });
    return cause;
  }

 private:
  // They cannot move, since each converter points into its own.
  std::vector<std::unique_ptr<ColumnWriter>> columns_;
  Arena printed_;
};

}  // namespace

ValueType written_type(const SchemaField& field) {
  const auto& name = field.type.name;
  // These are text by the time that they are written.
  if (!field.format_out.empty() || is_by_name(field.layout.kind)) return type_called("text");
  return is_array(field) ? type_called(name.substr(0, name.size() - 2)) : field.type;
}

std::unique_ptr<FormatWriter> make_typed_writer(const WriterPlan& plan, Conversions conversions) {
  return std::make_unique<TypedWriter>(plan, conversions);
}

}  // namespace convoy
