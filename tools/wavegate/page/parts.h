// The parts of the page, each in the file that its comment names.
#pragma once

#include "runtime/plan/files/figures.h"
#include "tools/wavegate/driver/job.h"
#include "tools/wavegate/page/html.h"

namespace wavegate::page {

/// The classes of style.css, from c0 on.
constexpr size_t kColours = 12;

/// stages.cpp: the program's grids, and the stages that the compiler added.
[[nodiscard]] Html gridSection(const driver::Job &job, const plan::Figures &figures);
[[nodiscard]] Html stageSection(const driver::Job &job, const plan::Figures &figures);

/// grid_map.cpp: where a stage's `classes` lie. The first takes colour 0, and lies lowest.
[[nodiscard]] Html drawGrid(const plan::Stage &stage, std::span<const int64_t> sizes,
                            std::span<const size_t> classes);

/// dependences.cpp
[[nodiscard]] Html drawDependences(const plan::Stage &stage, const plan::StageFigures &figures);

/// parallelism.cpp: the slots of each slice of a stage.
[[nodiscard]] Html drawParallelism(const schedule::Schedule &schedule, size_t stage);

/// lines.cpp: the program's text, with the AND gates of each line.
[[nodiscard]] Html lineSection(driver::Source &source, const driver::Sizes &sizes,
                               const driver::Job &job);

/// memory.cpp
[[nodiscard]] Html memorySection(const plan::Figures &figures, uint64_t allocatedBytes);

} // namespace wavegate::page
