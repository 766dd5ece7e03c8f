#include "common/formats/json/json_line.h"

#include <simdjson.h>

#include <deque>

#include "common/text.h"

namespace convoy {
namespace {

namespace json = simdjson::ondemand;
using Kind = JsonLine::Kind;

constexpr int deepest = 200;

// The parser would have to round a number to check it.
bool is_number(std::string_view text) {
  const auto take_digits = [&] {
    const size_t count = std::min(text.find_first_not_of("0123456789"), text.size());
    text.remove_prefix(count);
    return count > 0;
  };
  const auto take = [&](std::string_view any) {
    const bool is_next = !text.empty() && any.find(text[0]) != std::string_view::npos;
    if (is_next) text.remove_prefix(1);
    return is_next;
  };
  take("-");
  if (!take_digits() || (take(".") && !take_digits())) return false;
  if (!take("eE")) return text.empty();
  take("+-");
  return take_digits() && text.empty();
}

// Throws simdjson_error. The parser checks only what it is asked for, so this visits everything.
JsonLine::Member read_value(json::value value, int depth) {
  if (depth > deepest) throw simdjson::simdjson_error(simdjson::DEPTH_ERROR);
  const auto token = trim(value.raw_json_token());
  const auto up_to_here = [&](Kind kind) {
    auto text = trim({token.data(), value.current_location().value()});
    return JsonLine::Member{{}, kind, text, text};
  };
  if (token.starts_with('"')) return {{}, Kind::String, token, value.get_string().value()};
  if (token.starts_with('[')) {
    for (auto element : value.get_array()) read_value(element.value(), depth + 1);
    return up_to_here(Kind::Array);
  }
  if (token.starts_with('{')) {
    for (auto field : value.get_object()) {
      field.unescaped_key().value();
      read_value(field.value().value(), depth + 1);
    }
    return up_to_here(Kind::Object);
  }
  if (token == "null") return {{}, Kind::Null, token, token};
  if (token == "true" || token == "false") return {{}, Kind::Boolean, token, token};
  // Python writes these three, though JSON has no such numbers.
  if (!is_number(token) && token != "NaN" && token != "Infinity" && token != "-Infinity") {
    throw simdjson::simdjson_error(simdjson::TAPE_ERROR);
  }
  return {{}, Kind::Number, token, token};
}

void write_array(json::value value, int depth, std::string& plain) {
  plain += '{';
  for (auto element : value.get_array()) {
    if (plain.back() != '{') plain += ',';
    if (element.type() == json::json_type::array && depth < deepest) {
      write_array(element.value(), depth + 1, plain);
    } else if (const auto item = read_value(element.value(), depth); item.kind == Kind::Null) {
      plain += "NULL";
    } else {
      plain += '"' + replace_all(replace_all(item.text, "\\", "\\\\"), "\"", "\\\"") + '"';
    }
  }
  plain += '}';
}

}  // namespace

struct JsonLine::Parser {
  json::document start(std::string_view text) {
    padded.assign(text).append(simdjson::SIMDJSON_PADDING, ' ');
    return parser.iterate(padded.data(), text.size(), padded.size());
  }

  // Throws simdjson_error.
  void flatten(json::value value, std::string_view key, int depth, std::vector<Member>& members) {
    if (depth > deepest || !value.raw_json_token().starts_with('{')) {
      members.emplace_back(read_value(value, depth)).key = key;
      return;
    }
    const size_t before = members.size();
    for (auto field : value.get_object()) {
      const auto& inner = keys.emplace_back(key).append(".").append(field.unescaped_key().value());
      flatten(field.value().value(), inner, depth + 1, members);
    }
    if (members.size() == before) members.push_back({key, Kind::Null, "null", "null"});
  }

  json::parser parser;
  std::deque<std::string> keys;  // Those that flattening has made.
  std::string padded;
};

JsonLine::JsonLine() : parser_(std::make_unique<Parser>()) {}
JsonLine::~JsonLine() = default;

std::optional<std::string> JsonLine::parse(std::string_view line, bool flattens) {
  members_.clear();
  parser_->keys.clear();
  if (!trim(line).starts_with('{')) return "the line is not a JSON object";
  if (!trim(line).ends_with('}')) return "the line does not end with the } of its object";
  try {
    auto document = parser_->start(line);
    for (auto field : document.get_object()) {
      const std::string_view key = field.unescaped_key();
      if (flattens) {
        parser_->flatten(field.value().value(), key, 0, members_);
      } else {
        members_.emplace_back(read_value(field.value().value(), 0)).key = key;
      }
    }
    if (document.current_location().error() == simdjson::SUCCESS) return "text follows the object";
  } catch (const simdjson::simdjson_error& error) {
    return std::string("the line is not valid JSON: ") + error.what();
  }
  return std::nullopt;
}

bool JsonLine::as_array(std::string_view text, std::string& plain) {
  plain.clear();
  if (!text.starts_with('[') || !text.ends_with(']')) return false;
  try {
    auto document = parser_->start(text);
    write_array(document.get_value().value(), 0, plain);
    return document.current_location().error() != simdjson::SUCCESS;
  } catch (const simdjson::simdjson_error&) {
    return false;
  }
}

}  // namespace convoy
