#include "common/formats/arrow/program/columns.h"

#include <arrow/extension_type.h>
#include <arrow/util/decimal.h>
#include <arrow/util/float16.h>
#include <arrow/util/ree_util.h>
#include <arrow/util/utf8.h>

namespace convoy::arrow_program {
namespace {

using ArrayPointer = std::shared_ptr<arrow::Array>;
using Id = arrow::Type;

std::string extension_of(const arrow::DataType& type) {
  return type.id() == Id::EXTENSION
             ? dynamic_cast<const arrow::ExtensionType&>(type).extension_name()
             : "";
}

// The type of the values, however they are stored.
const arrow::DataType& plain(const arrow::DataType& type) {
  switch (type.id()) {
    case Id::EXTENSION:
      return plain(*dynamic_cast<const arrow::ExtensionType&>(type).storage_type());
    case Id::DICTIONARY:
      return plain(*dynamic_cast<const arrow::DictionaryType&>(type).value_type());
    case Id::RUN_END_ENCODED: return plain(*type.field(1)->type());
    default: return type;
  }
}

bool is_list(const arrow::DataType& type) {
  return arrow::is_list(type.id()) || arrow::is_list_view(type.id());
}

arrow::TimeUnit::type unit_of(const arrow::DataType& type) {
  if (const auto* time = dynamic_cast<const arrow::TimeType*>(&type)) return time->unit();
  if (const auto* span = dynamic_cast<const arrow::DurationType*>(&type)) return span->unit();
  if (const auto* moment = dynamic_cast<const arrow::TimestampType*>(&type)) return moment->unit();
  return type.id() == Id::INTERVAL_MONTH_DAY_NANO ? arrow::TimeUnit::NANO : arrow::TimeUnit::MILLI;
}

std::string postgres_type(const arrow::DataType& given) {
  const auto extension = extension_of(given);
  if (extension == "arrow.uuid") return "uuid";
  if (extension == "arrow.json") return "jsonb";
  const auto& type = plain(given);
  if (const auto* decimal = dynamic_cast<const arrow::DecimalType*>(&type)) {
    if (decimal->scale() < 0 || decimal->scale() > decimal->precision()) return "numeric";
    return "numeric(" + std::to_string(decimal->precision()) + ',' +
           std::to_string(decimal->scale()) + ')';
  }
  if (is_list(type) && !arrow::is_nested(plain(*type.field(0)->type()).id())) {
    const auto element = postgres_type(*type.field(0)->type());
    return (element == "unknown" ? "text" : element) + "[]";
  }
  if (arrow::is_nested(type.id())) return "jsonb";
  switch (type.id()) {
    case Id::NA: return "unknown";
    case Id::BOOL: return "boolean";
    case Id::INT8:
    case Id::UINT8:
    case Id::INT16: return "smallint";
    case Id::UINT16:
    case Id::INT32: return "integer";
    case Id::UINT32:
    case Id::INT64: return "bigint";
    case Id::UINT64: return "numeric(20,0)";
    case Id::HALF_FLOAT:
    case Id::FLOAT: return "real";
    case Id::DOUBLE: return "double precision";
    case Id::DATE32:
    case Id::DATE64: return "date";
    case Id::TIME32:
    case Id::TIME64: return "time without time zone";
    case Id::TIMESTAMP:
      return dynamic_cast<const arrow::TimestampType&>(type).timezone().empty()
                 ? "timestamp without time zone"
                 : "timestamp with time zone";
    case Id::DURATION:
    case Id::INTERVAL_MONTHS:
    case Id::INTERVAL_DAY_TIME:
    case Id::INTERVAL_MONTH_DAY_NANO: return "interval";
    case Id::BINARY:
    case Id::LARGE_BINARY:
    case Id::BINARY_VIEW:
    case Id::FIXED_SIZE_BINARY: return "bytea";
    default: return "text";
  }
}

// `add` is called for the places that are not NULL.
template <class Array, class Add>
AppendValue each(const ArrayPointer& untyped, Add add) {
  return [array = std::static_pointer_cast<Array>(untyped), has_nulls = untyped->null_count() != 0,
          add = std::move(add)](int64_t place, Buffer& out) {
    has_nulls && array->IsNull(place) ? typed::add_null(out) : add(*array, place, out);
  };
}

template <class Array, class Data>
AppendValue numbers(const ArrayPointer& array, Tag tag) {
  return each<Array>(array, [tag](const Array& all, int64_t place, Buffer& out) {
    typed::add(out, tag, static_cast<Data>(all.Value(place)));
  });
}

bool is_plain_ascii(std::string_view text) {
  // A NUL wraps around, and so sets the high bit too.
  uint8_t bits = 0;
  for (const char c : text) bits |= static_cast<uint8_t>(c | (c - 1));
  return bits < 0x80;
}

template <class Array>
AppendValue texts(const ArrayPointer& array, Tag tag) {
  bool is_sound = tag == Tag::Bytes;
  if constexpr (std::is_base_of_v<arrow::BinaryArray, Array>) {
    const auto& all = dynamic_cast<const Array&>(*array);
    is_sound =
        is_sound || all.length() == 0 ||
        is_plain_ascii({all.GetView(0).data(), static_cast<size_t>(all.total_values_length())});
  }
  return each<Array>(array, [tag, is_sound](const Array& all, int64_t place, Buffer& out) {
    const auto text = all.GetView(place);
    const bool is_storable =
        is_sound || (text.find('\0') == std::string_view::npos && arrow::util::ValidateUTF8(text));
    typed::add_text(out, is_storable ? tag : Tag::RawText, text);
  });
}

template <class Array, class Decimal>
AppendValue decimals(const ArrayPointer& array) {
  const int32_t scale = dynamic_cast<const arrow::DecimalType&>(*array->type()).scale();
  const bool has_usual_scale = scale >= 0 && scale <= typed::Decimal::most_digits;
  const auto add_short = [scale](int64_t unscaled, Buffer& out) {
    typed::add(out, Tag::Decimal, typed::Decimal{unscaled, static_cast<uint8_t>(scale)});
  };
  return each<Array>(array, [=](const Array& all, int64_t place, Buffer& out) {
    const Decimal value(all.GetValue(place));
    if constexpr (sizeof value <= sizeof(int64_t)) {
      if (has_usual_scale) return add_short(value.value(), out);
    } else if (const auto low = static_cast<int64_t>(value.low_bits());
               has_usual_scale && value == Decimal(low)) {
      return add_short(low, out);
    }
    typed::add_text(out, Tag::Number, value.ToString(scale));
  });
}

void add_too_large(Buffer& out) {
  typed::add_text(out, Tag::Unreadable, "the time is out of range");
}

// DuckDB writes the infinite dates and timestamps as the largest numbers that their columns hold.
template <class Count>
bool add_if_infinite(Count count, Buffer& out) {
  constexpr auto most = std::numeric_limits<Count>::max();
  if (count != most && count != -most) return false;
  typed::add_text(out, Tag::Text, count > 0 ? "infinity" : "-infinity");
  return true;
}

// Nothing if it is too large.
std::optional<typed::Moment> moment_of(int64_t count, arrow::TimeUnit::type unit) {
  if (unit == arrow::TimeUnit::NANO) {
    const int64_t rest = count % 1000;
    return typed::Moment{count / 1000 - (rest < 0 ? 1 : 0),
                         static_cast<uint16_t>(rest < 0 ? rest + 1000 : rest)};
  }
  const int64_t factor = unit == arrow::TimeUnit::SECOND  ? 1'000'000
                         : unit == arrow::TimeUnit::MILLI ? 1000
                                                          : 1;
  if (__builtin_mul_overflow(count, factor, &count)) return std::nullopt;
  return typed::Moment{count, 0};
}

template <class Array>
AppendValue moments(const ArrayPointer& array, Tag tag) {
  return each<Array>(
      array, [tag, unit = unit_of(*array->type())](const Array& all, int64_t place, Buffer& out) {
        if ((tag == Tag::Timestamp || tag == Tag::TimestampTz) &&
            add_if_infinite(all.Value(place), out)) {
          return;
        }
        const auto moment = moment_of(all.Value(place), unit);
        if (!moment) return add_too_large(out);
        tag == Tag::Interval ? typed::add(out, tag, typed::Interval{0, 0, *moment})
                             : typed::add(out, tag, *moment);
      });
}

AppendValue timestamps(const ArrayPointer& array, const ArrayPointer& coarse) {
  using Array = arrow::TimestampArray;
  const auto& type = dynamic_cast<const arrow::TimestampType&>(*array->type());
  const auto tag = type.timezone().empty() ? Tag::Timestamp : Tag::TimestampTz;
  if (!coarse || unit_of(*coarse->type()) == type.unit()) return moments<Array>(array, tag);
  return each<Array>(array, [tag, milliseconds = std::static_pointer_cast<Array>(coarse)](
                                const Array& all, int64_t place, Buffer& out) {
    const int64_t whole = milliseconds->Value(place);
    const uint64_t rest =
        static_cast<uint64_t>(all.Value(place)) - static_cast<uint64_t>(whole) * 1'000'000;
    if (rest >= 1'000'000 || whole >= INT64_MAX / 1000 || whole <= INT64_MIN / 1000) {
      return add_too_large(out);
    }
    typed::add(out, tag,
               typed::Moment{whole * 1000 + static_cast<int64_t>(rest / 1000),
                             static_cast<uint16_t>(rest % 1000)});
  });
}

// The part of both arrays that `part` picks.
template <class Array, class Part>
AppendValue part_of(const ArrayPointer& array, const ArrayPointer& coarse, Part part) {
  return appender_of(part(dynamic_cast<const Array&>(*array)),
                     coarse ? part(dynamic_cast<const Array&>(*coarse)) : nullptr);
}

// A list of dictionary entries may be far larger than the memory that Arrow has for it.
void check_size(const Buffer& out) {
  if (out.size() > most_memory) throw Failure("a row is larger than 1 GB");
}

template <class Array>
AppendValue lists(const ArrayPointer& array, const ArrayPointer& coarse) {
  return each<Array>(array, [element = part_of<Array>(array, coarse, std::mem_fn(&Array::values))](
                                const Array& all, int64_t place, Buffer& out) {
    typed::add_nested(out, Tag::List, [&] {
      for (int64_t i = 0; i < all.value_length(place); ++i, check_size(out)) {
        element(all.value_offset(place) + i, out);
      }
    });
  });
}

AppendValue maps(const ArrayPointer& array, const ArrayPointer& coarse) {
  using Array = arrow::MapArray;
  return each<Array>(array, [key = part_of<Array>(array, coarse, std::mem_fn(&Array::keys)),
                             item = part_of<Array>(array, coarse, std::mem_fn(&Array::items))](
                                const Array& all, int64_t place, Buffer& out) {
    typed::add_nested(out, Tag::Object, [&] {
      for (int64_t i = all.value_offset(place); i < all.value_offset(place + 1);
           ++i, check_size(out)) {
        key(i, out);
        item(i, out);
      }
    });
  });
}

template <class Array>
std::vector<AppendValue> fields_of(const ArrayPointer& array, const ArrayPointer& coarse) {
  std::vector<AppendValue> fields;
  fields.reserve(array->num_fields());
  for (int i = 0; i < array->num_fields(); ++i) {
    fields.push_back(part_of<Array>(array, coarse, [i](const Array& all) { return all.field(i); }));
  }
  return fields;
}

AppendValue structs(const ArrayPointer& array, const ArrayPointer& coarse) {
  using Array = arrow::StructArray;
  return each<Array>(array, [members = fields_of<Array>(array, coarse)](
                                const Array& all, int64_t place, Buffer& out) {
    typed::add_nested(out, Tag::Object, [&] {
      for (int i = 0; i < all.num_fields(); ++i) {
        typed::add_text(out, Tag::RawText, all.type()->field(i)->name());
        members[i](place, out);
      }
    });
  });
}

// The column is jsonb, where a bare string would be read as JSON. So each value is an object with
// the name of its kind.
AppendValue unions(const ArrayPointer& array) {
  return [all = std::static_pointer_cast<arrow::UnionArray>(array),
          kinds = fields_of<arrow::UnionArray>(array, nullptr)](int64_t place, Buffer& out) {
    if (all->IsNull(place)) return typed::add_null(out);
    const auto* dense = dynamic_cast<const arrow::DenseUnionArray*>(all.get());
    const int kind = all->child_id(place);
    typed::add_nested(out, Tag::Object, [&] {
      typed::add_text(out, Tag::RawText, all->type()->field(kind)->name());
      kinds[kind](dense != nullptr ? dense->value_offset(place) : place, out);
    });
  };
}

AppendValue extensions(const ArrayPointer& array, const ArrayPointer& coarse) {
  using Array = arrow::ExtensionArray;
  const auto name = extension_of(*array->type());
  if (name == "arrow.uuid") {
    return each<arrow::FixedSizeBinaryArray>(
        dynamic_cast<const Array&>(*array).storage(),
        [](const auto& all, int64_t place, Buffer& out) {
          typed::add(out, Tag::Uuid, typed::load<std::array<char, 16>>(all.GetView(place).data()));
        });
  }
  auto stored = part_of<Array>(array, coarse, std::mem_fn(&Array::storage));
  if (name != "arrow.json") return stored;
  return [stored](int64_t place, Buffer& out) {
    const size_t start = out.size();
    stored(place, out);
    if (out.data()[start] == static_cast<char>(Tag::Text)) {
      out.data()[start] = static_cast<char>(Tag::Json);
    }
  };
}

}  // namespace

std::string postgres_type(const arrow::Field& field) {
  const auto stated = field.metadata() ? field.metadata()->Get(type_key).ValueOr("") : "";
  auto type = postgres_type(*field.type());
  for (const std::string name : {"numeric", "interval"}) {
    if (stated == name && type.starts_with("text")) return name + type.substr(4);
  }
  return type;
}

bool may_have_nanoseconds(const arrow::DataType& type) {
  const auto& values = plain(type);
  return unit_of(is_list(values) ? plain(*values.field(0)->type()) : values) ==
         arrow::TimeUnit::NANO;
}

AppendValue appender_of(const ArrayPointer& array, const ArrayPointer& coarse) {
  switch (array->type_id()) {
    case Id::NA: return [](int64_t /*place*/, Buffer& out) { typed::add_null(out); };
    case Id::BOOL: return numbers<arrow::BooleanArray, bool>(array, Tag::Bool);
    case Id::INT8: return numbers<arrow::Int8Array, int64_t>(array, Tag::Integer);
    case Id::INT16: return numbers<arrow::Int16Array, int64_t>(array, Tag::Integer);
    case Id::INT32: return numbers<arrow::Int32Array, int64_t>(array, Tag::Integer);
    case Id::INT64: return numbers<arrow::Int64Array, int64_t>(array, Tag::Integer);
    case Id::UINT8: return numbers<arrow::UInt8Array, int64_t>(array, Tag::Integer);
    case Id::UINT16: return numbers<arrow::UInt16Array, int64_t>(array, Tag::Integer);
    case Id::UINT32: return numbers<arrow::UInt32Array, int64_t>(array, Tag::Integer);
    case Id::UINT64:
      return each<arrow::UInt64Array>(array, [](const auto& all, int64_t place, Buffer& out) {
        const uint64_t value = all.Value(place);
        value <= INT64_MAX ? typed::add(out, Tag::Integer, value)
                           : typed::add_text(out, Tag::Number, std::to_string(value));
      });
    case Id::HALF_FLOAT:
      return each<arrow::HalfFloatArray>(array, [](const auto& all, int64_t place, Buffer& out) {
        typed::add(out, Tag::Real, arrow::util::Float16::FromBits(all.Value(place)).ToFloat());
      });
    case Id::FLOAT: return numbers<arrow::FloatArray, float>(array, Tag::Real);
    case Id::DOUBLE: return numbers<arrow::DoubleArray, double>(array, Tag::Double);
    case Id::DECIMAL32: return decimals<arrow::Decimal32Array, arrow::Decimal32>(array);
    case Id::DECIMAL64: return decimals<arrow::Decimal64Array, arrow::Decimal64>(array);
    case Id::DECIMAL128: return decimals<arrow::Decimal128Array, arrow::Decimal128>(array);
    case Id::DECIMAL256: return decimals<arrow::Decimal256Array, arrow::Decimal256>(array);
    case Id::STRING: return texts<arrow::StringArray>(array, Tag::Text);
    case Id::LARGE_STRING: return texts<arrow::LargeStringArray>(array, Tag::Text);
    case Id::STRING_VIEW: return texts<arrow::StringViewArray>(array, Tag::Text);
    case Id::BINARY: return texts<arrow::BinaryArray>(array, Tag::Bytes);
    case Id::LARGE_BINARY: return texts<arrow::LargeBinaryArray>(array, Tag::Bytes);
    case Id::BINARY_VIEW: return texts<arrow::BinaryViewArray>(array, Tag::Bytes);
    case Id::FIXED_SIZE_BINARY: return texts<arrow::FixedSizeBinaryArray>(array, Tag::Bytes);
    case Id::DATE32:
      return each<arrow::Date32Array>(array, [](const auto& all, int64_t place, Buffer& out) {
        if (!add_if_infinite(all.Value(place), out)) typed::add(out, Tag::Date, all.Value(place));
      });
    case Id::DATE64:
      return each<arrow::Date64Array>(array, [](const auto& all, int64_t place, Buffer& out) {
        const int64_t days = all.Value(place) / (typed::microseconds_a_day / 1000);
        std::in_range<int32_t>(days) ? typed::add(out, Tag::Date, static_cast<int32_t>(days))
                                     : add_too_large(out);
      });
    case Id::TIME32: return moments<arrow::Time32Array>(array, Tag::Time);
    case Id::TIME64: return moments<arrow::Time64Array>(array, Tag::Time);
    case Id::TIMESTAMP: return timestamps(array, coarse);
    case Id::DURATION: return moments<arrow::DurationArray>(array, Tag::Interval);
    case Id::INTERVAL_MONTHS:
      return each<arrow::MonthIntervalArray>(
          array, [](const auto& all, int64_t place, Buffer& out) {
            typed::add(out, Tag::Interval, typed::Interval{all.Value(place), 0, {}});
          });
    case Id::INTERVAL_DAY_TIME:
      return each<arrow::DayTimeIntervalArray>(
          array, [](const auto& all, int64_t place, Buffer& out) {
            const auto value = all.Value(place);
            typed::add(out, Tag::Interval,
                       typed::Interval{0, value.days, {int64_t{value.milliseconds} * 1000, 0}});
          });
    case Id::INTERVAL_MONTH_DAY_NANO:
      return each<arrow::MonthDayNanoIntervalArray>(array, [](const auto& all, int64_t place,
                                                              Buffer& out) {
        const auto value = all.Value(place);
        typed::add(out, Tag::Interval,
                   typed::Interval{value.months, value.days,
                                   moment_of(value.nanoseconds, arrow::TimeUnit::NANO).value()});
      });
    case Id::LIST: return lists<arrow::ListArray>(array, coarse);
    case Id::LARGE_LIST: return lists<arrow::LargeListArray>(array, coarse);
    case Id::LIST_VIEW: return lists<arrow::ListViewArray>(array, coarse);
    case Id::LARGE_LIST_VIEW: return lists<arrow::LargeListViewArray>(array, coarse);
    case Id::FIXED_SIZE_LIST: return lists<arrow::FixedSizeListArray>(array, coarse);
    case Id::MAP: return maps(array, coarse);
    case Id::STRUCT: return structs(array, coarse);
    case Id::SPARSE_UNION:
    case Id::DENSE_UNION: return unions(array);
    case Id::EXTENSION: return extensions(array, coarse);
    case Id::DICTIONARY: {
      using Array = arrow::DictionaryArray;
      return each<Array>(array,
                         [entry = part_of<Array>(array, nullptr, std::mem_fn(&Array::dictionary))](
                             const Array& all, int64_t place, Buffer& out) {
                           entry(all.GetValueIndex(place), out);
                         });
    }
    case Id::RUN_END_ENCODED: {
      using Array = arrow::RunEndEncodedArray;
      return [array, span = arrow::ArraySpan(*array->data()),
              run = part_of<Array>(array, nullptr, std::mem_fn(&Array::values))](int64_t place,
                                                                                 Buffer& out) {
        run(arrow::ree_util::FindPhysicalIndex(span, place, span.offset), out);
      };
    }
    default:
      throw Failure("a column has the type " + array->type()->name() +
                    ", which Convoy cannot read");
  }
}

}  // namespace convoy::arrow_program
