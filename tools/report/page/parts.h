// The parts of the page, each in the file that its comment names.
#pragma once

#include "tools/report/inspection.h"
#include "tools/report/page/html.h"

namespace wavegate::page {

/// stages.cpp: the program's grids, and the stages that the compiler added.
[[nodiscard]] Html gridSection(const report::Inspected &job, const plan::Figures &figures);
[[nodiscard]] Html stageSection(const report::Inspected &job, const plan::Figures &figures);

/// grid_map.cpp: where a stage's `classes` lie. The first takes colour 0, and lies lowest.
[[nodiscard]] Html drawGrid(const plan::Stage &stage, std::span<const int64_t> sizes,
                            std::span<const size_t> classes);

/// dependences.cpp
[[nodiscard]] Html drawDependences(const plan::Stage &stage, const plan::StageFigures &figures);

/// lines.cpp: the program's text, with the AND gates of each line.
[[nodiscard]] Html lineSection(const report::Inspected &job);

} // namespace wavegate::page
