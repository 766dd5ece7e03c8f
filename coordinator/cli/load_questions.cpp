#include "coordinator/cli/load_questions.h"

#include "coordinator/cli/load_options.h"
#include "coordinator/run/next_commands.h"

namespace convoy::cli {

using sniff::OpenQuestions;

one_line::LoadRequest load_request(const Options& options, const one_line::Inputs& inputs) {
  auto request = load_request(options);
  request.paths = inputs.paths();
  request.declared.store = inputs.store();
  request.declared.pipe_copies = inputs.pipe_copies();
  request.declared.full_names = inputs.full_names();
  return request;
}

OpenQuestions all_questions(const OpenQuestions& first, const Options& options,
                            const one_line::Inputs& inputs, pg::Connection& session) {
  std::vector<sniff::Question> questions;
  auto invocation = options.invocation();
  auto& arguments = invocation.arguments;
  for (std::optional open = first; open;) {
    for (const auto& question : open->questions) {
      const auto words = sniff::arguments_for(question.answers.at(0));
      arguments.insert(std::ranges::find(arguments, "--"), words.begin(), words.end());
      questions.push_back(question);
    }
    if (std::exchange(open, std::nullopt)->more == OpenQuestions::More::None) break;
    try {
      one_line::plan_load(session, load_request(Options::parse(invocation).value(), inputs));
    } catch (const OpenQuestions& later) {
      // One that has been answered may come again, for a file that is laid out in another way.
      const auto is_repeated = [&](const sniff::Question& one) {
        return one.answers == later.questions[0].answers;
      };
      if (std::ranges::none_of(questions, is_repeated)) open = later;
    } catch (const Failure& failure) {
      // It is about answers that the user has not given, and comes again if those are right.
      questions.back().problem += std::string("\n  With the first answer: ") + failure.what();
    }
  }
  run::JobOptions job;
  job.program = invocation.command;
  job.arguments = arguments;
  OpenQuestions all(std::move(questions), OpenQuestions::More::None,
                    run::command_without_secrets(job, {}));
  all.kind = first.kind;
  return all;
}

}  // namespace convoy::cli
