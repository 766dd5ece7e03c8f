#pragma once

#include "coordinator/cli/options.h"
#include "coordinator/launch/cluster.h"

namespace convoy::cli {

// `options`, and those that say where workers run.
std::vector<Option> with_cluster_options(std::vector<Option> options);
// From those and from Slurm's environment. Throws Failure.
launch::Cluster cluster_of(const Options& options);

}  // namespace convoy::cli
