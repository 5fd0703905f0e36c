#include "compiler/program_source.h"

#include <gtest/gtest.h>

namespace wavegate::compiler {
namespace {

TEST(PlanCache, ServesOnlyTheSameTextSizesAndGoal) {
  const Surroundings surroundings;
  const auto planOf = [&](const char *operation, int64_t size, plan::Goal goal = plan::Goal::Size) {
    const std::string text = fmt::format(R"(program P {{
      const N;
      type Input = struct {{UInt<N> alice, UInt<N> bob}};
      type Output = struct {{UInt<N> bob}};
      function Output output(Input input) {{ output.bob = input.alice {} input.bob; }}
    }})",
                                         operation);
    ProgramSource source("p.sfdl", text, {.defines = {{"N", size}}}, surroundings);
    return source.compile(source.givenSizes(), goal).plan;
  };
  const auto first = planOf("&", 4);
  EXPECT_NE(planOf("|", 4), first);
  EXPECT_NE(planOf("&", 5), first);
  EXPECT_NE(planOf("&", 4, plan::Goal::Depth), first);
  EXPECT_EQ(planOf("&", 4), first);
}

} // namespace
} // namespace wavegate::compiler
