// The job and its steps.
#include "coordinator/script/parser.h"

#include <fmt/core.h>

#include "coordinator/script/grammar.h"

namespace convoy::script {
namespace {

void parse_checkpoint_interval(TokenStream& tokens, Job& job) {
  const auto location = tokens.peek().location;
  const int64_t count = tokens.integer("the interval");
  const bool minutes = tokens.accept("MINUTES") || tokens.accept("MINUTE");
  if (!minutes && !tokens.accept("SECONDS") && !tokens.accept("SECOND") && !tokens.accept("SEC")) {
    throw tokens.expected("SECONDS or MINUTES");
  }
  if (count > (minutes ? 1440 : 86400)) {
    throw error_at(location, "the interval is longer than a day");
  }
  job.checkpoint_interval = std::chrono::seconds(count * (minutes ? 60 : 1));
}

bool parse_set(TokenStream& tokens, Job& job) {
  if (!tokens.accept("SET")) return false;
  const auto name = tokens.name("a variable's name");
  if (same_word(name.value, "CHECKPOINT") && tokens.accept("INTERVAL")) {
    parse_checkpoint_interval(tokens, job);
  } else {
    tokens.expect("=");
    auto value = tokens.value_tokens();
    if (!value.empty()) tokens.environment().variables.set_default(name.value, std::move(value));
  }
  tokens.accept(";");
  return true;
}

void parse_declarations(TokenStream& tokens, Job& job, Definitions& definitions) {
  while (true) {
    if (tokens.accept("DEFINE")) {
      parse_definition(tokens, definitions);
    } else if (!parse_set(tokens, job) && !tokens.accept(";")) {
      return;
    }
  }
}

void parse_step(TokenStream& tokens, Job& job) {
  Step step{.name = tokens.peek().kind == Token::Kind::Number ? tokens.next().text
                                                              : tokens.name("the step's name")};
  for (const auto& earlier : job.steps) {
    if (earlier.name.value != step.name.value) continue;
    throw error_at(step.name.location(),
                   fmt::format("there are two steps named {}", step.name.value),
                   "a job is resumed by step name, so each needs its own");
  }
  skip_description(tokens);
  const auto open = tokens.expect("(");
  parse_declarations(tokens, job, step.definitions);
  parse_apply(tokens, step);
  parse_declarations(tokens, job, step.definitions);
  if (tokens.peek().is("APPLY")) {
    throw tokens.expected("')'",
                          "a step has one APPLY statement; put this one in a STEP of its own");
  }
  tokens.expect_close(open);
  job.steps.push_back(std::move(step));
}

void parse_body(TokenStream& tokens, Job& job) {
  parse_declarations(tokens, job, job.definitions);
  if (tokens.peek().is("APPLY")) {
    parse_apply(tokens,
                job.steps.emplace_back(Step{.name = Text("MAIN_STEP", tokens.peek().location)}));
    parse_declarations(tokens, job, job.definitions);
    if (tokens.peek().is("APPLY") || tokens.peek().is("STEP")) {
      throw tokens.expected("')'", "with several APPLY statements, put each in a STEP");
    }
    return;
  }
  if (!tokens.peek().is("STEP")) {
    throw tokens.expected(
        "DEFINE, SET, STEP or APPLY",
        suggest(tokens.peek().text.value, {"DEFINE", "SET", "STEP", "APPLY", "INCLUDE"}));
  }
  while (tokens.accept("STEP")) {
    parse_step(tokens, job);
    parse_declarations(tokens, job, job.definitions);
  }
}

// Written bare, a name such as UTF-8 is three tokens.
Text parse_character_set(TokenStream& tokens) {
  if (!tokens.accept("CHARACTER") && !tokens.accept("CHAR")) throw tokens.expected("CHARACTER SET");
  tokens.expect("SET");
  auto name = tokens.name("a character set");
  while (tokens.accept("-")) name.value += "-" + tokens.next().text.value;
  tokens.accept(";");
  return name;
}

// It counts only if the script names a Unicode character set.
void ignore_adjust_unicode(Job& job) {
  for (auto& definition : job.definitions.schemas) definition.schema.adjust_unicode = false;
  for (auto& step : job.steps) {
    for (auto& definition : step.definitions.schemas) definition.schema.adjust_unicode = false;
  }
}

}  // namespace

OperatorDefinition parse_template(const SourcePtr& source, Environment& environment,
                                  size_t version) {
  TokenStream tokens(tokenize(source), {source, source->text.size()}, environment);
  tokens.rewind_variables(version);
  Definitions definitions;
  while (tokens.accept("DEFINE")) parse_definition(tokens, definitions);
  if (definitions.operators.size() != 1 || !definitions.schemas.empty() ||
      tokens.peek().kind != Token::Kind::End) {
    throw error_at({source, 0}, "a template holds one DEFINE OPERATOR, and nothing else");
  }
  return std::move(definitions.operators[0]);
}

Job parse_job(const SourcePtr& source, Environment& environment) {
  const auto text = trim(source->text);
  TokenStream tokens(
      tokenize(source),
      {source, text.empty() ? 0 : static_cast<size_t>(text.end() - source->text.data())},
      environment);
  Job job;
  while (parse_set(tokens, job)) {
  }
  if (tokens.accept("USING")) job.character_set = parse_character_set(tokens);
  if (!tokens.accept({"DEFINE", "JOB"})) {
    throw tokens.expected("DEFINE JOB", "a script has the form DEFINE JOB name ( ... );");
  }
  job.name = tokens.name("the job's name");
  skip_description(tokens);
  const auto open = tokens.expect("(");
  parse_body(tokens, job);
  tokens.expect_close(open);
  if (!job.character_set) ignore_adjust_unicode(job);
  tokens.accept(";");
  if (tokens.peek().kind != Token::Kind::End) {
    throw tokens.expected("the end of the script",
                          "the ')' before this closed the job; is there one too many?");
  }
  return job;
}

}  // namespace convoy::script
