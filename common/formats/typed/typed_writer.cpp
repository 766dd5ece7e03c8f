#include "common/formats/typed/typed_writer.h"

#include <charconv>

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

// For plain digits, with perhaps a sign and a point.
bool add_decimal(std::string_view text, Buffer& out) {
  const bool is_negative = take(text, "-");
  typed::Decimal decimal{0, 0};
  if (text.empty() || text.size() > typed::Decimal::most_digits) return false;
  for (size_t i = 0; i < text.size(); ++i) {
    if (is_digit(text[i])) {
      decimal.unscaled = decimal.unscaled * 10 + (text[i] - '0');
    } else if (text[i] == '.' && decimal.scale == 0 && i + 1 < text.size()) {
      decimal.scale = static_cast<uint8_t>(text.size() - i - 1);
    } else {
      return false;
    }
  }
  if (is_negative) decimal.unscaled = -decimal.unscaled;
  typed::add(out, Tag::Decimal, decimal);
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

  // For a value that is known to be storable. False, with nothing appended, if it is not a usual
  // one.
  bool write_fast(std::string_view text, Buffer& out) const {
    if (is_array_) return false;
    if (type_.kind == TypeKind::Text) {
      typed::add_text(out, Tag::Text, text);
      return true;
    }
    int64_t number = 0;
    if (type_.kind == TypeKind::Date) {
      if (!fast_path::read_date(text, number)) return false;
      typed::add(out, Tag::Date, static_cast<int32_t>(number + typed::days_to_2000));
      return true;
    }
    if (!is_integer(type_.kind)) {
      const DeclaredDigits digits(type_.modifier);
      const size_t point = text.size() - digits.scale - 1;
      return has_usual_size_ && digits.scale > 0 &&
             point <= static_cast<size_t>(digits.whole_digits) && text[point] == '.' &&
             add_decimal(text, out);
    }
    const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
    if (end != text.end() || error != std::errc() ||
        (type_.kind == TypeKind::Int4 && !std::in_range<int32_t>(number)) ||
        (type_.kind == TypeKind::Int2 && !std::in_range<int16_t>(number))) {
      return false;
    }
    typed::add(out, Tag::Integer, number);
    return true;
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
    const auto add = [&](Tag tag, auto data) {
      typed::add(out, tag, data);
      return true;
    };
    if (type_.kind == Bytea) {
      typed::add_text(out, Tag::Bytes, bytes);
      return true;
    }
    if (type_.kind == Uuid) return add(Tag::Uuid, typed::load<std::array<char, 16>>(bytes.data()));
    if (type_.kind == Numeric) {
      if (has_usual_size_ && add_decimal(text, out)) return true;
      typed::add_text(out, std::ranges::any_of(text, is_digit) ? Tag::Number : Tag::Text, text);
      return true;
    }
    const int64_t number = read_big_endian(bytes);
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

  void look_ahead(std::string_view split) override { split_ = split; }

  std::optional<Cause> write(std::span<const Value> values, Buffer& out) override {
    std::optional<Cause> cause;
    typed::add_row(out, 0, 0, [&] {
      for (size_t i = 0; i < values.size() && !cause; ++i) {
        const auto text = *values[i];
        const bool is_in_split =
            reinterpret_cast<uintptr_t>(text.data()) - reinterpret_cast<uintptr_t>(split_.data()) <
            split_.size();
        if (!is_in_split || !columns_[i]->write_fast(text, out)) {
          cause = columns_[i]->write(values[i], out);
        }
      }
    });
    return cause;
  }

 private:
  // They cannot move, since each converter points into its own.
  std::vector<std::unique_ptr<ColumnWriter>> columns_;
  std::string_view split_;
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
