#include "common/formats/arrow/program/builders.h"

#include <arrow/extension/json.h>
#include <arrow/extension/uuid.h>
#include <arrow/util/decimal.h>

#include "common/messages/value_type.h"

namespace convoy::arrow_program {
namespace {

using Id = arrow::Type;
using TypePointer = std::shared_ptr<arrow::DataType>;

TypePointer arrow_type(TypeKind kind, std::string_view name, int32_t digits, int32_t scale) {
  constexpr auto unit = arrow::TimeUnit::MICRO;
  switch (kind) {
    case TypeKind::Bool: return arrow::boolean();
    case TypeKind::Int2: return arrow::int16();
    case TypeKind::Int4: return arrow::int32();
    case TypeKind::Int8: return arrow::int64();
    case TypeKind::Float4: return arrow::float32();
    case TypeKind::Float8: return arrow::float64();
    case TypeKind::Numeric:
      // No decimal type holds every value of a numeric that has no declared size.
      if (digits == 0 || digits > arrow::Decimal256Type::kMaxPrecision || scale < 0 ||
          scale > digits) {
        break;
      }
      return digits > arrow::Decimal128Type::kMaxPrecision ? arrow::decimal256(digits, scale)
                                                           : arrow::decimal128(digits, scale);
    case TypeKind::Date: return arrow::date32();
    case TypeKind::Time: return arrow::time64(unit);
    case TypeKind::Timestamp: return arrow::timestamp(unit);
    case TypeKind::TimestampTz: return arrow::timestamp(unit, "UTC");
    case TypeKind::Uuid: return arrow::extension::uuid();
    case TypeKind::Bytea: return arrow::binary();
    case TypeKind::Text:
    case TypeKind::Other: break;
  }
  return name == "json" || name == "jsonb" ? arrow::extension::json() : arrow::utf8();
}

// Builders know nothing of extension types.
TypePointer stored(const TypePointer& type) {
  if (type->id() == Id::LIST) return arrow::list(stored(type->field(0)->type()));
  const auto* extension = dynamic_cast<const arrow::ExtensionType*>(type.get());
  return extension != nullptr ? extension->storage_type() : type;
}

// The builder's class is known from its type, and a dynamic_cast for each value would be slow.
template <class Builder, class Data>
arrow::Status append(arrow::ArrayBuilder& builder, Data data) {
  return arrow::internal::checked_cast<Builder&>(builder).Append(data);
}

}  // namespace

std::shared_ptr<arrow::Field> take_field(std::string_view& schema) {
  const std::string name(typed::take(schema).data);
  const auto kind = typed::take(schema).as<TypeKind>();
  const auto type_name = typed::take(schema).data;
  const auto digits = typed::take(schema).as<int32_t>();
  const auto type = arrow_type(kind, type_name, digits, typed::take(schema).as<int32_t>());
  auto field = arrow::field(name, typed::take(schema).as<bool>() ? arrow::list(type) : type);
  if (type->id() != Id::STRING || kind == TypeKind::Text) return field;
  const std::string plain_name(type_name.substr(0, type_name.find('(')));
  return field->WithMetadata(arrow::key_value_metadata({type_key}, {plain_name}));
}

ColumnBuilder::ColumnBuilder(std::shared_ptr<arrow::Field> field)
    : field_(std::move(field)),
      builder_(checked(arrow::MakeBuilder(stored(field_->type()), memory()))) {
  const auto whole = builder_->type();
  is_list_ = whole->id() == Id::LIST;
  const auto type = is_list_ ? whole->field(0)->type() : whole;
  value_type_ = type->id();
  if (const auto* decimal = dynamic_cast<const arrow::DecimalType*>(type.get())) {
    scale_ = decimal->scale();
  }
}

template <class Builder, class Decimal>
arrow::Status ColumnBuilder::add_decimal(arrow::ArrayBuilder& builder, typed::Value value) const {
  Decimal number;
  int32_t scale = 0;
  if (value.tag == Tag::Decimal) {
    const auto decimal = value.as<typed::Decimal>();
    number = Decimal(int64_t{decimal.unscaled});
    scale = decimal.scale;
  } else {
    ARROW_RETURN_NOT_OK(Decimal::FromString(value.data, &number, nullptr, &scale));
  }
  if (scale != scale_) {
    ARROW_ASSIGN_OR_RAISE(number, number.Rescale(scale, scale_));
  }
  return append<Builder>(builder, number);
}

void ColumnBuilder::add(arrow::ArrayBuilder& builder, typed::Value value) const {
  if (value.tag == Tag::Null) return check(builder.AppendNull());
  if (value.tag == Tag::List) {
    auto& list = dynamic_cast<arrow::ListBuilder&>(builder);
    check(list.Append());
    for (auto rest = value.data; !rest.empty();) add(*list.value_builder(), typed::take(rest));
    return;
  }
  const bool wants_list = is_list_ && &builder == builder_.get();
  if (value.tag == Tag::Text && (wants_list || value_type_ != Id::STRING)) {
    throw Failure("column " + field_->name() + ": the format's " + field_->type()->name() +
                      " cannot hold \"" + std::string(value.data.substr(0, 60)) + '"',
                  "export a query that casts the column to text");
  }
  const auto microseconds = [&]() -> int64_t { return value.as<typed::Moment>().microseconds; };
  const auto status = [&] {
    switch (value_type_) {
      case Id::BOOL: return append<arrow::BooleanBuilder>(builder, value.as<bool>());
      case Id::INT16: return append<arrow::Int16Builder>(builder, value.as<int16_t>());
      case Id::INT32: return append<arrow::Int32Builder>(builder, value.as<int32_t>());
      case Id::INT64: return append<arrow::Int64Builder>(builder, value.as<int64_t>());
      case Id::FLOAT: return append<arrow::FloatBuilder>(builder, value.as<float>());
      case Id::DOUBLE: return append<arrow::DoubleBuilder>(builder, value.as<double>());
      case Id::DECIMAL128:
        return add_decimal<arrow::Decimal128Builder, arrow::Decimal128>(builder, value);
      case Id::DECIMAL256:
        return add_decimal<arrow::Decimal256Builder, arrow::Decimal256>(builder, value);
      case Id::DATE32: return append<arrow::Date32Builder>(builder, value.as<int32_t>());
      case Id::TIME64: return append<arrow::Time64Builder>(builder, microseconds());
      case Id::TIMESTAMP: return append<arrow::TimestampBuilder>(builder, microseconds());
      case Id::FIXED_SIZE_BINARY: return append<arrow::FixedSizeBinaryBuilder>(builder, value.data);
      default: return append<arrow::BinaryBuilder>(builder, value.data);
    }
  }();
  if (!status.ok()) throw Failure("column " + field_->name() + ": " + status.message());
}

void ColumnBuilder::add(std::span<std::string_view> rows) {
  check(builder_->Reserve(std::ssize(rows)));
  // `add_fast` may decline a value with that tag.
  const auto each = [&]<class Builder>(Tag tag, auto add_fast) {
    auto& own = arrow::internal::checked_cast<Builder&>(*builder_);
    for (auto& row : rows) {
      const auto value = typed::take(row);
      if (value.tag != tag || !add_fast(own, value)) add(own, value);
    }
  };
  const auto plain = [&]<class Builder>(Tag tag) {
    each.operator()<Builder>(tag, [](Builder& own, typed::Value value) {
      own.UnsafeAppend(value.as<typename Builder::value_type>());
      return true;
    });
  };
  switch (is_list_ ? Id::LIST : value_type_) {
    case Id::INT32: return plain.operator()<arrow::Int32Builder>(Tag::Integer);
    case Id::INT64: return plain.operator()<arrow::Int64Builder>(Tag::Integer);
    case Id::DOUBLE: return plain.operator()<arrow::DoubleBuilder>(Tag::Double);
    case Id::DATE32: return plain.operator()<arrow::Date32Builder>(Tag::Date);
    case Id::DECIMAL128:
      return each.operator()<arrow::Decimal128Builder>(
          Tag::Decimal, [&](auto& own, typed::Value value) {
            const auto decimal = value.as<typed::Decimal>();
            if (decimal.scale == scale_) {
              own.UnsafeAppend(arrow::Decimal128(int64_t{decimal.unscaled}));
            }
            return decimal.scale == scale_;
          });
    case Id::STRING:
      return each.operator()<arrow::BinaryBuilder>(
          Tag::Text, [](auto& own, typed::Value value) { return own.Append(value.data).ok(); });
    default:
      for (auto& row : rows) add(*builder_, typed::take(row));
  }
}

std::shared_ptr<arrow::Array> ColumnBuilder::finish() {
  const auto array = checked(builder_->Finish());
  // The next batch is likely to be as long.
  check(builder_->Reserve(array->length() + array->length() / 8));
  return checked(array->View(field_->type()));
}

}  // namespace convoy::arrow_program
