#pragma once

// For the few functions that see every value. They are compiled twice, and a processor that has the
// newer instructions for bits gets the version that uses them.
#if defined(__x86_64__) && !defined(__clang__)
#define CONVOY_HOT [[gnu::target_clones("arch=x86-64-v3", "default"), gnu::flatten]]
#else
#define CONVOY_HOT
#endif
