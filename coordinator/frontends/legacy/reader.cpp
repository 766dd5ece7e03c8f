#include "coordinator/frontends/legacy/reader.h"

#include <fmt/core.h>

#include <algorithm>

#include "coordinator/frontends/legacy/cutter.h"

namespace convoy::legacy {
namespace {

constexpr size_t most_includes = 100;

script::SourcePtr source_of(std::string name, std::string text) {
  return std::make_shared<const script::Source>(script::Source{std::move(name), std::move(text)});
}

// In comments too, where old logons are often kept.
std::string with_stars_for_logons(std::string text) {
  for (size_t at = 0; at < text.size();) {
    const auto word = first_word(std::string_view(text).substr(at));
    at += std::max<size_t>(word.size(), 1);
    if (!is_one_of(word, {"LOGON", "LOGDATA", "AXSMOD"}) || at == text.size() ||
        !is_blank(text[at])) {
      continue;
    }
    const size_t start = std::min(text.find_first_not_of(" \t", at), text.size());
    at = start + line_bytes(std::string_view(text).substr(start));
    text.replace(start, at - start, at - start, '*');
  }
  return text;
}

}  // namespace

script::SourcePtr read_named_file(const Script& script, const std::string& path,
                                  const Statement& by) {
  try {
    return script.read_file(path);
  } catch (const Failure& failure) {
    throw by.error_at(0, failure.what(), {}, failure.kind);
  }
}

Reader::Open::Open(script::SourcePtr whole)
    : source(std::move(whole)),
      shown(source_of(source->name, with_stars_for_logons(source->text))) {}

Reader::Reader(const Script& script) : script_(&script), open_{Open(script.source)} {
  if (!script.first_commands.empty()) {
    open_.emplace_back(source_of("the command line", script.first_commands + ';'));
  }
}

void Reader::skip_to_statement(Open& open) const {
  for (size_t bytes = 1; bytes > 0 && !open.rest().empty(); open.at += bytes) {
    const auto rest = open.rest();
    bytes = is_blank(rest[0]) || rest[0] == ';' || rest[0] == '\x1A' ? 1
            : rest.starts_with(no_break_space)                       ? 2
            : rest[0] == '*' && script_->utility == Utility::Bteq
                ? line_bytes(rest)
                : comment_bytes(rest, open.here());
  }
}

Statement Reader::cut(Open& open) const {
  const size_t start = open.at;
  auto [statement, bytes] = cut_statement(script_->utility, open.rest(), open.here());
  open.at += bytes;
  statement.shown = trim(std::string_view(open.shown->text).substr(start, bytes));
  return std::move(statement);
}

// Takes lines until they hold only whole statements.
bool Reader::read_from_terminal() {
  std::string text;
  while (const auto line = script_->read_line(!text.empty())) {
    text += *line;
    open_ = {Open(source_of(script_->source->name, text))};
    try {
      auto trial = open_[0];
      for (skip_to_statement(trial); !trial.rest().empty(); skip_to_statement(trial)) {
        if (cut(trial).is_unended) throw Unfinished({}, "");
      }
      return true;
    } catch (const Unfinished&) {
      open_.clear();
    }
  }
  return false;
}

std::optional<Statement> Reader::next() {
  for (; !open_.empty() || (script_->read_line && read_from_terminal()); open_.pop_back()) {
    auto& open = open_.back();
    try {
      skip_to_statement(open);
      if (!open.rest().empty()) return cut(open);
    } catch (const Failure&) {
      open.at = open.source->text.size();
      throw;
    }
  }
  return std::nullopt;
}

void Reader::insert(std::string text) { open_.emplace_back(source_of({}, std::move(text))); }

bool Reader::include(const std::string& path, const Statement& by, uint64_t skipped_lines) {
  // BTEQ's files chain and do not nest, so a script may loop by running itself.
  const bool chains = script_->utility == Utility::Bteq;
  if (!chains && ++includes_ > most_includes) {
    throw by.error(fmt::format("a script may RUN at most {} files", most_includes));
  }
  Open open(read_named_file(*script_, path, by));
  for (; skipped_lines > 0 && !open.rest().empty(); --skipped_lines) {
    open.at += std::min(open.rest().find('\n'), open.rest().size() - 1) + 1;
  }
  const bool replaces = chains && open_.back().is_run_file;
  if (replaces) open_.pop_back();
  open.is_run_file = true;
  open_.push_back(std::move(open));
  return replaces;
}

}  // namespace convoy::legacy
