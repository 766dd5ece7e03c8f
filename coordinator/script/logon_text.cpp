#include "coordinator/script/logon_text.h"

#include <algorithm>
#include <optional>
#include <vector>

#include "common/stores/store.h"
#include "common/text.h"

namespace convoy::script {
namespace {

constexpr size_t none = std::string_view::npos;
constexpr std::string_view blanks = " \t\r\n";

// In running text a blank ends a URI, and a lone `password = x` is more likely SQL than a logon.
enum class Extent : bool { RunningText, OneLogon };

struct Span {
  size_t begin;
  size_t end;
};

struct Password {
  Span value;
  Span entry;  // With its name, and the mark that joins it to the rest.
};

bool is_key_character(char c) { return is_letter(c) || is_digit(c) || c == '_' || c == '%'; }

size_t end_of_run(std::string_view text, size_t at, bool (*belongs)(char)) {
  while (at < text.size() && belongs(text[at])) ++at;
  return at;
}

size_t start_of_run(std::string_view text, size_t end, bool (*belongs)(char)) {
  while (end > 0 && belongs(text[end - 1])) --end;
  return end;
}

size_t end_of_uri(std::string_view text, size_t at, Extent extent) {
  return std::min(extent == Extent::OneLogon ? none : text.find_first_of(blanks, at), text.size());
}

// libpq decodes a parameter's name too, so pass%77ord is the password.
bool is_secret_key(std::string_view key) {
  std::string name;
  for (size_t i = 0; i < key.size(); ++i) {
    const bool is_escape = key[i] == '%' && i + 2 < key.size() && hex_value(key[i + 1]) >= 0 &&
                           hex_value(key[i + 2]) >= 0;
    name +=
        is_escape ? static_cast<char>(hex_value(key[i + 1]) * 16 + hex_value(key[i + 2])) : key[i];
    if (is_escape) i += 2;
  }
  return is_one_of(name, {"password", "sslpassword", "oauth_client_secret", "scram_client_key",
                          "scram_server_key"});
}

// The password of "user:password@host". People forget to escape / ? and @ in it, so it is taken to
// reach as far as it may.
std::optional<Span> find_in_authority(std::string_view uri, bool is_database) {
  const size_t colon = uri.find_first_of(":/[?");
  if (colon == none || uri[colon] != ':') return std::nullopt;
  const size_t first_at = uri.find('@', colon);
  if (first_at == none) return std::nullopt;
  // In host:5432/db?user=a@b and in host:9000/a@b.csv, what follows the colon is a port.
  const size_t after_digits = end_of_run(uri, colon + 1, is_digit);
  const bool may_be_port = std::string_view("/?,").find(uri[after_digits]) != none;
  if (may_be_port && (!is_database || uri.find('=', uri.find('?', colon)) < first_at)) {
    return std::nullopt;
  }
  return Span{colon + 1, uri.rfind('@', uri.find('=', uri.find('?', first_at)))};
}

size_t end_of_pair_value(std::string_view text, size_t at) {
  bool is_quoted = at < text.size() && text[at] == '\'';
  for (at += is_quoted ? 1 : 0; at < text.size() && (is_quoted || !is_blank(text[at])); ++at) {
    if (text[at] == '\\') {
      ++at;
    } else if (text[at] == '\'') {
      is_quoted = false;
    }
  }
  return std::min(at, text.size());
}

bool starts_with_pair(std::string_view text) {
  const size_t key = end_of_run(text, 0, is_blank);
  const size_t key_end = end_of_run(text, key, is_key_character);
  return key_end > key && text.substr(end_of_run(text, key_end, is_blank)).starts_with('=');
}

bool ends_with_pair(std::string_view text) {
  if (text.empty() || !is_blank(text.back())) return false;
  text = trim(text);
  const bool is_quoted = text.size() > 1 && text.ends_with('\'');
  const size_t before = is_quoted ? text.rfind('\'', text.size() - 2) : text.find_last_of(blanks);
  return text.find('=', before + 1) != none ||
         (before != none && trim(text.substr(0, before)).ends_with('='));
}

// The password that the = at `equals` assigns, if it does.
std::optional<Password> find_at_equals(std::string_view text, size_t equals, Extent extent) {
  const size_t key_end = start_of_run(text, equals, is_blank);
  const size_t key = start_of_run(text, key_end, is_key_character);
  if (!is_secret_key(text.substr(key, key_end - key))) return std::nullopt;
  if (key > 0 && (text[key - 1] == '?' || text[key - 1] == '&')) {
    const size_t end = std::min(text.find('&', equals), end_of_uri(text, equals, extent));
    return Password{{equals + 1, end},
                    text.substr(end).starts_with('&') ? Span{key, end + 1} : Span{key - 1, end}};
  }
  const size_t value = end_of_run(text, equals + 1, is_blank);
  const size_t end = end_of_pair_value(text, value);
  if (extent == Extent::RunningText && !ends_with_pair(text.substr(0, key)) &&
      !starts_with_pair(text.substr(end))) {
    return std::nullopt;
  }
  return Password{{value, end}, {key, end}};
}

// In order, and with values that do not overlap.
std::vector<Password> find_passwords(std::string_view text, Extent extent) {
  std::vector<Password> found;
  for (size_t at = text.find_first_of(":="); at != none; at = text.find_first_of(":=", at + 1)) {
    std::optional<Password> password;
    if (text[at] == '=') {
      password = find_at_equals(text, at, extent);
    } else if (text.substr(at).starts_with("://")) {
      const size_t start = at + 3;
      const auto scheme = text.substr(start_of_run(text, at, is_letter));
      if (const auto span =
              find_in_authority(text.substr(start, end_of_uri(text, start, extent) - start),
                                starts_with_word(scheme, "postgres"))) {
        password = {{start + span->begin, start + span->end},
                    {start + span->begin - 1, start + span->end}};
      }
    }
    if (!password) continue;
    found.push_back(*password);
    at = password->value.end - 1;
  }
  return found;
}

}  // namespace

std::string mask_passwords(std::string_view text) {
  std::string masked;
  size_t done = 0;
  for (const auto& [value, entry] : find_passwords(text, Extent::RunningText)) {
    // An excerpt of a script has its stars already, and a caret below that points into it.
    if (text.find_first_not_of('*', value.begin) >= value.end) continue;
    masked.append(text.substr(done, value.begin - done)).append("********");
    done = value.end;
  }
  return masked.append(text.substr(done));
}

std::string blank_passwords(std::string text) {
  for (const auto& [value, entry] : find_passwords(text, Extent::RunningText)) {
    for (size_t i = value.begin; i < value.end; ++i) {
      if (text[i] != '\n' && text[i] != '\r') text[i] = '*';
    }
  }
  return text;
}

std::string without_password(std::string_view logon) {
  std::string rest;
  size_t done = 0;
  for (const auto& [value, entry] : find_passwords(logon, Extent::OneLogon)) {
    // Of two parameters in a row, the first has taken the & between them.
    if (entry.begin < done && (rest.ends_with('?') || rest.ends_with('&'))) rest.pop_back();
    if (entry.begin > done) rest += logon.substr(done, entry.begin - done);
    done = entry.end;
  }
  return rest.append(logon.substr(done));
}

bool is_logon_with_password(std::string_view text) {
  text = trim(text);
  const size_t scheme_end = end_of_run(
      text, 0, [](char c) { return is_letter(c) || is_digit(c) || c == '+' || c == ':'; });
  const bool is_uri = scheme_end > 0 && text.substr(scheme_end - 1).starts_with("://");
  return (is_uri || starts_with_pair(text)) && !find_passwords(text, Extent::OneLogon).empty();
}

bool is_misplaced_logon(const std::string& text) {
  return is_logon_with_password(text) && store_of(text).secrets_in(text).empty();
}

}  // namespace convoy::script
