#pragma once

#include "coordinator/cli/options.h"
#include "coordinator/frontends/one_line/inputs.h"
#include "coordinator/frontends/one_line/load/load.h"
#include "coordinator/sniff/question.h"

namespace convoy::cli {

// The request of these options, for these inputs.
one_line::LoadRequest load_request(const Options& options, const one_line::Inputs& inputs);

// `first`, the questions that come up once it is answered, and a command that answers them all.
// What a file's values leave open shows only when its layout is settled, so each question is given
// its likeliest answer, and the files are read again.
sniff::OpenQuestions all_questions(const sniff::OpenQuestions& first, const Options& options,
                                   const one_line::Inputs& inputs, pg::Connection& session);

}  // namespace convoy::cli
